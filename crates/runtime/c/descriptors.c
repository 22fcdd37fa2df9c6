/* Restores the table of descriptors, and the offsets of those that the set-up left open. */

/* The runtime's own descriptors are out of the program's way: one for each stream's file, and then
   a copy of each that is kept. After those come the ones that exec.c holds. */
enum {
  FILE_DESCRIPTOR = 63,
  FIRST_OWN_DESCRIPTOR = PROGRAMS_DESCRIPTORS,
  FIRST_COPY = FIRST_OWN_DESCRIPTOR + SLALOM_STREAMS,
  MAX_DESCRIPTOR = 255
};

_Static_assert(FIRST_COPY + MAX_KEPT_DESCRIPTORS <= HELD_SHARED, "they must not overlap");

/* Takes note that a descriptor is new, gone, or no longer as it was. */
static void change_descriptor(long number) {
  if (number < 0) return;
  if (number >= FIRST_OWN_DESCRIPTOR) return make_dirty();
  RUN.changed |= CHANGED_DESCRIPTORS;
  PROCESS.changed_descriptors[number / 64] |= (uint64_t)1 << number % 64;
}

/* Takes note that a descriptor's offset may move. Only those that the set-up opened matter: the
   others are closed, or have no offset, or are put in place for each run. */
static inline void move_descriptor(long number) {
  if (number > STDERR_FILENO || !(number || HAS_STREAM(SLALOM_STDIN))) change_descriptor(number);
}

/* Returns false if there are too many to restore. */
static bool snapshot_descriptors(void) {
  clear(PROCESS.changed_descriptors, sizeof PROCESS.changed_descriptors);
  for (int number = 0; number < FIRST_OWN_DESCRIPTOR; number++) {
    long flags = SYS(fcntl64, number, F_GETFD);
    if (flags < 0) continue;
    uint32_t index = FIXED.descriptor_count;
    if (index == MAX_KEPT_DESCRIPTORS || SYS(dup3, number, FIRST_COPY + index, O_CLOEXEC) < 0)
      return false;
    bool has_offset = number > STDERR_FILENO || (!number && !HAS_STREAM(SLALOM_STDIN));
    int64_t offset = has_offset ? seek(number, 0, SEEK_CUR) : -1;
    FIXED.descriptors[FIXED.descriptor_count++] =
        (struct kept_descriptor){number, flags & FD_CLOEXEC ? O_CLOEXEC : 0, offset};
  }
  return true;
}

/* A fork shares its offsets with the server, and so with the workers before it. */
static void rewind_descriptors(void) {
  for (uint32_t i = 0; i < FIXED.descriptor_count; i++)
    if (FIXED.descriptors[i].offset >= 0)
      seek(FIRST_COPY + i, FIXED.descriptors[i].offset, SEEK_SET);
}

static void restore_descriptors(void) {
  uint64_t *changed = PROCESS.changed_descriptors;
  for (uint32_t i = 0; i < FIXED.descriptor_count; i++) {
    const struct kept_descriptor *kept = &FIXED.descriptors[i];
    uint64_t bit = (uint64_t)1 << kept->number % 64;
    if (changed[kept->number / 64] & bit) SYS(dup3, FIRST_COPY + i, kept->number, kept->flags);
    changed[kept->number / 64] &= ~bit;
  }
  for (int word = 0; word <= MAX_DESCRIPTOR / 64; word++)
    for (; changed[word]; changed[word] &= changed[word] - 1)
      SYS(close, 64 * word + __builtin_ctzll(changed[word]));
  rewind_descriptors();
}
