/* Walks the tables that stand for the plain conditions of large functions. */

static inline uint32_t value_of(const struct slalom_row *row, const uint32_t *const *globals,
                                const uint32_t *const *locals) {
  uint32_t index = row->variable & ~(SLALOM_IS_LOCAL | SLALOM_IS_SWAPPED);
  return *(row->variable & SLALOM_IS_LOCAL ? locals : globals)[index];
}

/* The exits of earlier walks, under the hashes of what they depend on. The events build has no
   other use for this memory, which outlasts resets. A collision can only mislead the search. */
struct known_exit {
  uint32_t tag, exit;
};
#define KNOWN_EXITS ((struct known_exit *)SHARED(HITS_OFFSET))
enum { KNOWN_EXIT_COUNT = (ORDERS_OFFSET - HITS_OFFSET) / sizeof(struct known_exit) };
enum { LOOK_UP_STEPS = 8 };

static inline uint64_t hash_values(uint64_t hash, const uint32_t *const *variables) {
  for (; *variables; variables++) hash = (hash ^ hash >> 32 ^ **variables) * 0x9e3779b97f4a7c15;
  return hash;
}

/* Logs nothing. Runs that share their start repeat its walks, and get those for a look-up. */
static uint32_t skim(const struct slalom_row *rows, const uint32_t *const *globals,
                     const uint32_t *const *locals, uint32_t at) {
  uint64_t start = (uintptr_t)&rows[at] * 0xd6e8feb86659fd93;
  uint64_t hash = hash_values(hash_values(start, globals), locals);
  struct known_exit *known = &KNOWN_EXITS[(hash >> 40) % KNOWN_EXIT_COUNT];
  uint32_t tag = (uint32_t)(hash >> 8) | 1, steps = LOOK_UP_STEPS;
  if (known->tag != tag) {
    for (; !(at & SLALOM_IS_EXIT); steps++) {
      const struct slalom_row *row = &rows[at];
      __builtin_prefetch(&rows[row->ahead]);
      at = row->next[value_of(row, globals, locals) - row->low <= row->span];
    }
    *known = (struct known_exit){tag, at & ~SLALOM_IS_EXIT};
  }
  charge(steps);
  return known->exit;
}

uint32_t __slalom_walk(const struct slalom_row *rows, const uint32_t *const *globals,
                       const uint32_t *const *locals, uint32_t at, uint32_t context) {
  if (UNLIKELY(ORDERS.skims)) return skim(rows, globals, locals, at);
  while (!(at & SLALOM_IS_EXIT)) {
    const struct slalom_row *row = &rows[at];
    uint32_t value = value_of(row, globals, locals), holds = value - row->low <= row->span;
    __builtin_prefetch(&rows[row->ahead]);
    __builtin_prefetch(&rows[row->ahead + 2]);
    bool is_swapped = row->variable & SLALOM_IS_SWAPPED;
    record(row->outcome + holds, context, is_swapped ? row->constant : value,
           is_swapped ? value : row->constant);
    at = row->next[holds];
  }
  return at & ~SLALOM_IS_EXIT;
}

uint32_t __slalom_walk_and_mark(const struct slalom_row *rows, const uint32_t *const *globals,
                                const uint32_t *const *locals, uint32_t at) {
  while (!(at & SLALOM_IS_EXIT)) {
    const struct slalom_row *row = &rows[at];
    uint32_t holds = value_of(row, globals, locals) - row->low <= row->span;
    if (row->segment != SLALOM_NO_SEGMENT) __slalom_hits[row->segment] = 1;
    __slalom_mark(row->outcome + holds);
    at = row->next[holds];
  }
  return at & ~SLALOM_IS_EXIT;
}
