/* How the counters build judges its own runs.

   What it has seen is kept in the shared file, and so outlasts a reset, a fork and a restart. The
   program can overwrite it, which may hide a run from the search but cannot give a wrong result. */

#include <emmintrin.h>

/* One class for each count up to 8, and one for each doubling after that, as in the engine. */
enum { CLASSES = 13, BLOCK = 64, STOP_SLOTS = 1 << 15 };
static const uint8_t CLASS_OF[256] = {
    0, 0, 1, 2, 3, 4, 5, 6, 7, [9 ... 15] = 8, [16 ... 31] = 9, [32 ... 63] = 10,
    [64 ... 127] = 11, [128 ... 255] = 12};

#define HITS ((uint8_t *)SHARED(HITS_OFFSET))
/* For each place that burns fuel, how many runs have run out there. */
#define STOPS ((uint32_t *)SHARED(HITS_OFFSET + 0x60000))
#define DISTANCES ((uint64_t *)SHARED(HITS_OFFSET + 0x80000))
/* For each class and counter, the highest cheapness of a run that had it, or 0. */
#define CHEAPEST ((uint8_t *)SHARED(HITS_OFFSET + 0x200000))

/* A price is in events: a round of a loop has a few, and the engine holds a byte against 16. */
enum { ROUND_PRICE = 3, BYTE_PRICE = 16, FAILURE_FACTOR = 16 };

static inline int32_t full_tank(void) {
  return ORDERS.max_steps < INT32_MAX ? (int32_t)ORDERS.max_steps : INT32_MAX;
}

/* Such a run may hang, and its counters need not show that. Most would have ended soon, so a place
   that has stopped many is only sampled. */
_Noreturn void __slalom_out_of_fuel(uint32_t place) {
  uint32_t stops = STOPS[place % STOP_SLOTS]++;
  if (stops < 64 || stops % 16 == 0) RUN.flags |= RESULT_NOVEL;
  finish(END_STEP_LIMIT, 0);
}

/* From 255 down, in eight steps for each doubling of the price. */
static inline uint8_t cheapness_of(uint64_t price) {
  uint32_t bounded = 8 + (price < 1 << 30 ? (uint32_t)price : 1 << 30);
  int shift = 28 - __builtin_clz(bounded);
  return (uint8_t)(255 - 8 * shift - (bounded >> shift & 7));
}

static bool has_seen(uint32_t counter) {
  for (uint32_t class = 0; class < CLASSES; class++)
    if (CHEAPEST[class * __slalom_settings.segments + counter]) return true;
  return false;
}

/* A comparison is watched from its first outcome until its second. */
static COLD void note_new_class(uint32_t counter) {
  if (!has_seen(counter)) DISTANCES[counter / 2] = has_seen(counter ^ 1) ? 0 : UINT64_MAX;
}

static inline uint64_t zero_bytes(__m128i bytes) {
  return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
}

/* Clears the counters and charges for the run. Says whether it showed something new. */
static bool take_counters(enum ending ending) {
  uint32_t rounds = (uint32_t)full_tank() - (uint32_t)RUN.fuel, count = __slalom_settings.segments;
  uint64_t price =
      (uint64_t)ROUND_PRICE * rounds + RUN.extra_steps + (uint64_t)BYTE_PRICE * RUN.consumed;
  if (RUN.flags & RESULT_FAILED_CALL) price *= FAILURE_FACTOR;
  /* A run that did not end well gives way to any that does. */
  uint8_t cheapness = ending < END_ABORTED ? cheapness_of(price) : 1;
  bool is_novel = RUN.is_closer;
  uint32_t work = 0, listed = ORDERS.lists_hits ? most_outcomes() : 0;
  for (uint32_t first = 0; first < count; first += BLOCK) {
    __m128i *block = (__m128i *)(HITS + first);
    if (LIKELY(zero_bytes(block[0] | block[1] | block[2] | block[3]) == 0xffff)) continue;
    uint64_t taken = ~(zero_bytes(block[0]) | zero_bytes(block[1]) << 16 |
                       zero_bytes(block[2]) << 32 | zero_bytes(block[3]) << 48);
    for (; taken; taken &= taken - 1) {
      uint32_t counter = first + (uint32_t)__builtin_ctzll(taken), hits = HITS[counter];
      uint8_t *best = &CHEAPEST[CLASS_OF[hits] * count + counter];
      work += hits + 4;
      if (UNLIKELY(counter < listed)) record(counter, 0, hits, 0);
      if (LIKELY(cheapness <= *best)) continue;
      if (!*best) note_new_class(counter);
      *best = cheapness, is_novel = true;
    }
    block[0] = block[1] = block[2] = block[3] = _mm_setzero_si128();
  }
  /* An edge takes an eighth of the time that an event does. */
  RUN.extra_steps += work / 8 + rounds / 4 + count / 512 + RUN.consumed / BYTES_PER_STEP;
  return is_novel;
}
