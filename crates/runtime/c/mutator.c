/* Runs in which the harness's custom mutator makes an input, and `LLVMFuzzerMutate`.

   The request is a `struct mutation`, the hints, the input and a second input to cross it with. The
   mutant goes back in notes. The entry is not called, so what the mutator does is no part of a test. */

/* Some bytes to put into an input, in place of others if it has those. */
struct hint {
  uint8_t old_size, new_size, old[8], new[38];
};

/* The twin of `Request` in crates/engine/src/stages/custom.rs. */
struct mutation {
  uint32_t seed, room, crosses, size, second_size, hint_count;
  struct hint hints[];
};

static struct {
  uint64_t state;
  const struct hint *hints;
  uint32_t hint_count;
} mutating;

/* A number below `bound`, or 0. */
static size_t random_below(size_t bound) {
  uint64_t state = mutating.state += 0x9e3779b97f4a7c15;
  state = (state ^ state >> 32) * 0xd6e8feb86659fd93;
  return (size_t)((state >> 32) * (uint32_t)bound >> 32);
}

/* A length from 1 to `most`, which is mostly short. */
static size_t random_length(size_t most) {
  return 1 + random_below(least(most, (size_t)1 << random_below(8)));
}

/* Makes the `old` bytes at `at` into `new` ones, if there is room. */
static bool resize_piece(struct bytes *data, size_t room, size_t at, size_t old, size_t new) {
  if (data->size - old + new > room) return false;
  memmove(data->start + at + new, data->start + at + old, data->size - at - old);
  data->size += new - old;
  return true;
}

static bool use_hint(struct bytes *data, size_t room, size_t at) {
  if (!mutating.hint_count) return false;
  const struct hint *hint = &mutating.hints[random_below(mutating.hint_count)];
  uint8_t *found = NULL;
  if (hint->old_size) found = memmem(data->start + at, data->size - at, hint->old, hint->old_size);
  if (hint->old_size && !found) found = memmem(data->start, data->size, hint->old, hint->old_size);
  if (found) at = (size_t)(found - data->start);
  size_t old = found ? hint->old_size : random_below(2) * least(hint->new_size, data->size - at);
  if (!resize_piece(data, room, at, old, hint->new_size)) return false;
  copy(data->start + at, hint->new, hint->new_size);
  return true;
}

/* Makes one random edit, unless the one that is drawn does not fit. */
static bool edit(struct bytes *data, size_t room) {
  enum { FLIP_BIT, SET_BYTE, ADD, REMOVE, INSERT, INSERT_RUN, COPY, FIRST_HINT, EDITS = 11 };
  size_t kind = random_below(EDITS), at = random_below(data->size + 1), rest = data->size - at;
  uint8_t *place = data->start + at;
  if (kind >= FIRST_HINT) return use_hint(data, room, at);
  if (kind == INSERT || kind == INSERT_RUN) {
    size_t count = kind == INSERT ? 1 : random_length(room - data->size);
    if (!resize_piece(data, room, at, 0, count)) return false;
    return memset(place, (int)random_below(256), count);
  }
  if (!rest) return false;
  size_t count = random_length(rest);
  if (kind == REMOVE) return count < data->size && resize_piece(data, room, at, count, 0);
  if (kind == COPY) memmove(place, data->start + random_below(data->size - count + 1), count);
  if (kind == FLIP_BIT) *place ^= (uint8_t)(1 << random_below(8));
  if (kind == SET_BYTE) *place = (uint8_t)random_below(256);
  if (kind == ADD) *place += (uint8_t)(random_below(21) - 10);
  return true;
}

size_t HOOK(LLVMFuzzerMutate)(uint8_t *start, size_t size, size_t room) {
  enum { TRIES = 32 };
  struct bytes data = {start, least(size, room)};
  for (int tries = 0; room && tries < TRIES && !edit(&data, room); tries++) continue;
  return data.size;
}

/* For a mutator in an object from another compiler. */
WEAK size_t LLVMFuzzerMutate(uint8_t *start, size_t size, size_t room) {
  return HOOK(LLVMFuzzerMutate)(start, size, room);
}

static void note_mutant(enum note kind, uint64_t first, uint64_t second) {
  record(UINT32_MAX, kind, first, second);
  if (REPORT.cursor >= REPORT.limit) __slalom_flush();
}

static COLD _Noreturn void run_mutator(void) {
  const struct mutation *asked = (const void *)RUN.input;
  /* The limit on input may have cut the request short. */
  uint64_t given = REQUESTS[RUN.index].size;
  if (given < sizeof *asked || given < sizeof *asked + asked->hint_count * sizeof(struct hint) +
                                           (uint64_t)asked->size + asked->second_size)
    finish(END_INPUT_LIMIT, 0);
  if (ORDERS.setup_repeats) make_arguments((struct bytes){0}), set_up();

  const uint8_t *first = (const uint8_t *)(asked->hints + asked->hint_count);
  mutating.state = asked->seed, mutating.hints = asked->hints;
  mutating.hint_count = asked->hint_count;
  /* Every run starts from one snapshot, so `rand` would always give the same numbers. */
  srand(asked->seed);
  size_t room = asked->room, size = least(asked->size, room);
  uint8_t *mutant = allocate_for_input(room + 1);
  if (asked->crosses && __slalom_cross_over) {
    size = __slalom_cross_over(first, size, first + asked->size, asked->second_size, mutant, room,
                               asked->seed);
  } else if (__slalom_mutate) {
    copy(mutant, first, size);
    size = __slalom_mutate(mutant, size, room, asked->seed);
  }
  if (size > room) finish(END_REJECTED, 0);
  note_mutant(NOTE_MUTANT, size, 0);
  for (size_t done = 0; done < size; done += 16) {
    uint64_t words[2] = {0, 0};
    copy(words, mutant + done, least(sizeof words, size - done));
    note_mutant(NOTE_MUTANT_DATA, words[0], words[1]);
  }
  finish(END_RETURNED, 0);
}
