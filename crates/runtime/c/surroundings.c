/* What a generated harness uses to stand in for the code's surroundings: its stubs and its hardware. */

/* Hardware does not change during a call, so one that has polled this much is waiting for ever. */
enum { MAX_POLLS = 1 << 17, STUB_POLLS = 8 };

void __slalom_poll(uint32_t weight) {
  if (CALLS.is_in_call && (CALLS.polls += weight) > MAX_POLLS) finish(END_REJECTED, 0);
}

/* The values that are read from here on are for what has this key. */
void __slalom_input(unsigned key) { note(NOTE_INPUT, key, RUN.consumed); }

static int32_t *turn_of(unsigned stub) {
  while (CALLS.stubs <= stub % MAX_STUBS) PROCESS.turns[CALLS.stubs++] = 0;
  return &PROCESS.turns[stub % MAX_STUBS];
}

/* A stub has this many replies for the call that is about to be made. */
void __slalom_prepare(unsigned stub, int count) { *turn_of(stub) = -count; }

/* Begins a call of a stub that has room for `count` prepared replies. Gives the index of its reply,
   which is `count` or more if that has yet to be read, or -1 outside the harness's calls. */
int __slalom_stub(unsigned stub, int count) {
  if (!CALLS.is_in_call) return -1;
  __slalom_poll(STUB_POLLS);
  note(NOTE_STUB, stub, 0);
  return count + (*turn_of(stub))++;
}

/* The next argument or reply of that stub: some bytes, or a string if there is no `size`. */
void __slalom_field(const void *start, size_t size, int is_text) {
  if (!takes_notes()) return;
  describe_blocks();
  if (start && is_text) size = fetch(start, 0), start = size ? PROCESS.output : NULL;
  note(NOTE_FIELD, size, start != NULL);
  if (start) note_data(start, size);
}

/* A callback of a single call has read its result. */
double __slalom_answer(double value) {
  uint64_t bits;
  copy(&bits, &value, sizeof bits);
  note(NOTE_ANSWER, bits, 0);
  return value;
}

/* A stub that does not return has been called, and no other call is to follow. */
void __slalom_halt(void) { CALLS.is_halted = true; }

/* Says whether the call's allocation with this number can be made to fail. */
int __slalom_refuse(unsigned number) {
  if (!CALLS.is_in_call) return 0;
  note(NOTE_REFUSAL, number, 0);
  return errno = ENOMEM, 1;
}

/* A single call gets an argument that no block stands for, and that may name the file of its input. */
void *__slalom_constant(unsigned index, const void *value, int is_file) {
  struct bytes file = PROCESS.streams[SLALOM_FILE];
  void *block = is_file && takes_notes() ? __slalom_block(file.size) : NULL;
  if (block) copy(block, file.start, file.size);
  __slalom_made(index, (uintptr_t)value, 0, block);
  return (void *)value;
}

/* Gives an environment variable a zeroed value of `size` bytes with its terminator, for the harness
   to fill in. With a size of 0 it is unset. */
char *__slalom_variable(const char *name, size_t size) {
  if (!size) return unsetenv(name), NULL;
  size_t start = length_of(name) + 1;
  PROCESS.leaks_ignored++;
  char *text = calloc(start + size, 1);
  if (text) copy(text, name, start), text[start - 1] = '=';
  if (!text || putenv(text)) finish(END_MEMORY_LIMIT, 0);
  PROCESS.leaks_ignored--;
  return text + start;
}

/* Notes a variable, with the value that the function above has given it. */
void __slalom_note_variable(const char *name, const char *value) {
  if (!takes_notes()) return;
  const char *text = value ? value - length_of(name) - 1 : name;
  note(NOTE_VARIABLE, 0, 0);
  note_data((const uint8_t *)text, length_of(text));
}
