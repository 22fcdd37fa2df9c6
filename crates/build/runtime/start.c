/* The streams and the arguments that a run starts with. They are on the private heap. */

static void *allocate_or_end(size_t size) {
  void *block = HOOK(malloc)(size);
  if (!block) finish(END_MEMORY_LIMIT, 0);
  return block;
}

void *__slalom_stream(uint32_t stream, size_t size) {
  uint8_t *start = allocate_or_end(size + (stream == SLALOM_ARGV));
  RUN.streams[stream] = (struct bytes){start, size};
  return start;
}

void __slalom_start(const char *words, size_t size, int *argc, char ***argv) {
  if (RUN.streams[SLALOM_FILE].start || RUN.streams[SLALOM_STDIN].start) use_files();
  *argv = make_arguments(words, size, RUN.streams, allocate_or_end, argc);
}
