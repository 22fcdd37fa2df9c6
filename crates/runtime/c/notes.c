/* Notes: events with no site, in which a generated harness tells what it has called. */

/* The twin of `Note` in crates/harness/src/transcript.rs. */
enum note {
  NOTE_CALL, NOTE_BLOCK, NOTE_ARGUMENT, NOTE_DATA, NOTE_MADE, NOTE_REPLY, NOTE_ENTER, NOTE_RESULT,
  NOTE_JUMP, NOTE_OBJECT, NOTE_FREED, NOTE_CLOSE, NOTE_ESCAPE, NOTE_INPUT, NOTE_STUB, NOTE_FIELD,
  NOTE_STATE, NOTE_CHANGED, NOTE_SEEN, NOTE_ANSWER, NOTE_REFUSAL, NOTE_VARIABLE,
  /* The twins of these are in crates/model/src/test.rs. */
  NOTE_OUTPUT = 64, NOTE_OUTPUT_DATA, NOTE_TASK,
  /* And of these, in crates/engine/src/stages/custom.rs. */
  NOTE_MUTANT = 96, NOTE_MUTANT_DATA
};

#define CALLS (RUN.calls)

static inline bool takes_notes(void) {
  return !IS(FAST) && !IS(STANDALONE) && RUN.detail != DETAIL_SAMPLED;
}

static void note(enum note kind, uint64_t first, uint64_t second) {
  if (!takes_notes()) return;
  record(UINT32_MAX, kind, first, second);
  if (REPORT.cursor >= REPORT.limit) __slalom_flush();
}

static size_t size_without_zeroes(const uint8_t *start, size_t size) {
  typedef uint64_t __attribute__((aligned(1), may_alias)) word;
  while (size >= sizeof(word) && !*(const word *)(start + size - sizeof(word))) size -= sizeof(word);
  while (size && !start[size - 1]) size--;
  return size;
}

static void note_bytes(enum note kind, const uint8_t *start, size_t size) {
  for (size_t done = 0; done < size; done += 16) {
    uint64_t words[2] = {0, 0};
    copy(words, start + done, least(16, size - done));
    note(kind, words[0], words[1]);
  }
}

static void note_data(const uint8_t *start, size_t size) {
  note_bytes(NOTE_DATA, start, size_without_zeroes(start, size));
}
