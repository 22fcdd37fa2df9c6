/* Notes of what a call has left in memory, from which a unit test gets its assertions. */

WEAK void *__asan_region_is_poisoned(const void *start, size_t size);

/* The most bytes of one block or string that are noted, and the most pieces behind one pointer. */
enum { MAX_SEEN = 1024, MAX_PIECES = 48, RECENT_BLOCKS = 64, MAX_PRINTED = 16 << 10 };

static inline bool observes(void) { return UNLIKELY(ORDERS.observes) && takes_notes(); }

/* Notes the variables that have changed since the last look. */
static void note_variables(bool is_first) {
  uint8_t *known = PROCESS.state;
  for (uint32_t i = 0; takes_notes() && i < CALLS.variable_count; i++) {
    struct variable one = CALLS.variables[i];
    if (one.size > (size_t)(PROCESS.state + MAX_STATE - known)) return;
    bool is_changed = is_first;
    for (size_t at = 0; at < one.size; at++) {
      uint8_t byte = ((const volatile uint8_t *)one.address)[at];
      is_changed |= known[at] != byte, known[at] = byte;
    }
    if (is_changed) note(NOTE_STATE, i, 0), note_data(known, one.size);
    known += one.size;
  }
}

void __slalom_watch_state(const struct variable *variables, unsigned count) {
  CALLS.variables = variables, CALLS.variable_count = count;
  note_variables(true);
}

static uint32_t digest_of(struct bytes block) {
  uint32_t hash = 0;
  for (size_t i = 0; i < least(block.size, MAX_SEEN); i++) hash = (hash + block.start[i]) * 0x01000193u;
  return hash;
}

/* Notes the blocks of arguments that a call has changed. */
static void note_changed_blocks(void) {
  uint32_t end = (uint32_t)least(CALLS.described, MAX_ARGUMENTS);
  for (uint32_t i = end - (uint32_t)least(end, RECENT_BLOCKS); observes() && i < end; i++) {
    struct bytes block = PROCESS.arguments[i];
    uint32_t digest = digest_of(block);
    if (!block.start || digest == PROCESS.digests[i]) continue;
    PROCESS.digests[i] = digest;
    note(NOTE_CHANGED, i, 0), note_data(block.start, least(block.size, MAX_SEEN));
  }
}

/* Copies a string, or `size` bytes, to PROCESS.output. Returns how many, or 0 if they are not valid. */
static size_t fetch(const void *start, size_t size) {
  char *to = (char *)PROCESS.output;
  if (!(size ? try_copy(to, start, size) : try_copy_text(to, MAX_SEEN, start))) return 0;
  size = size ? size : length_of(to) + 1;
  return __asan_region_is_poisoned && __asan_region_is_poisoned(start, size) ? 0 : size;
}

/* Notes what a pointer leads to. A shape is an index of `shapes`, where there are its size, or 0 for
   a string, how many pointers it has, and the offset and the shape of each. */
void __slalom_see(const unsigned *shapes, unsigned shape, const void *start) {
  if (!observes() || !start) return;
  struct { const void *start; unsigned shape; } pieces[MAX_PIECES];
  pieces[0].start = start, pieces[0].shape = shape;
  for (size_t next = 0, count = 1; next < count; next++) {
    const unsigned *own = shapes + pieces[next].shape;
    size_t size = fetch(pieces[next].start, least(own[0], MAX_SEEN));
    if (!size) continue;
    note(NOTE_SEEN, (uintptr_t)pieces[next].start, size), note_data(PROCESS.output, size);
    for (const unsigned *link = own + 2; link < own + 2 + 2 * own[1]; link += 2) {
      const void *target = NULL;
      if (link[0] + sizeof target <= size) copy(&target, PROCESS.output + link[0], sizeof target);
      for (size_t i = 0; i < count; i++) target = pieces[i].start == target ? NULL : target;
      if (target && count < MAX_PIECES) pieces[count].start = target, pieces[count++].shape = link[1];
    }
  }
}

/* Notes what a program without a generated harness writes to its standard output. */
static void note_printed(long descriptor, const void *start, size_t size) {
  if (descriptor != STDOUT_FILENO || !observes() || CALLS.id) return;
  for (size_t done = 0, count; done < size && CALLS.written < MAX_PRINTED; done += count) {
    count = least(size - done, MAX_OUTPUT);
    if (!try_copy(PROCESS.output, (const char *)start + done, count)) return;
    note(NOTE_OUTPUT, count, 0), note_bytes(NOTE_OUTPUT_DATA, PROCESS.output, count);
    CALLS.written += (uint32_t)count;
  }
}
