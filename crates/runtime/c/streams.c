/* The streams and the arguments that a run starts with. Stdin and the file are real files. */

WEAK void *__interceptor_malloc(size_t size);

/* A block whose ends a sanitizer can see, and that is no leak. */
static void *allocate_for_input(size_t size) {
  PROCESS.leaks_ignored++;
  void *block = __interceptor_malloc ? __interceptor_malloc(size) : allocate(size, ALIGNMENT);
  PROCESS.leaks_ignored--;
  if (!block) finish(END_MEMORY_LIMIT, 0);
  mark_initialised(block, size);
  return block;
}

/* Whether the fuzzer entry's buffer is write-protected, so that a write to it has a stack. */
static bool watches_data(void) { return RUN.detail == DETAIL_THOROUGH && !IS(SANITIZED); }

void *__slalom_stream(uint32_t stream, size_t size) {
  /* A sanitizer lets a program read one byte of an empty block, so that is the end of another. */
  bool is_data = stream == SLALOM_DATA, is_exact = is_data && size;
  uint8_t *start = is_exact && watches_data() ? allocate(round_up(size, PAGE), PAGE)
                                              : allocate_for_input(size + !is_exact);
  if (!start) finish(END_MEMORY_LIMIT, 0);
  if (!is_exact) start[size] = 0;
  PROCESS.streams[stream] = (struct bytes){start, size};
  return is_data && !size ? start + 1 : start;
}

/* ---- The fuzzer entry's buffer ---- */

static void remember_data(void) {
  struct bytes data = PROCESS.streams[SLALOM_DATA];
  PROCESS.unchanged_data = IS(SANITIZED) ? NULL : allocate(data.size, ALIGNMENT);
  if (!PROCESS.unchanged_data) return;
  copy(PROCESS.unchanged_data, data.start, data.size);
  PROCESS.is_data_protected =
      data.size && watches_data() && !SYS(mprotect, data.start, data.size, PROT_READ);
  if (RUN.detail != DETAIL_NONE) start_fault(&PROCESS.data_write, CAUSE_CHANGED_INPUT);
}

/* Lets a write that has faulted go ahead, if it is the first to the buffer. */
static bool open_data(const void *address) {
  struct bytes data = PROCESS.streams[SLALOM_DATA];
  bool is_inside = (uintptr_t)address - (uintptr_t)data.start < round_up(data.size, PAGE);
  if (!PROCESS.is_data_protected || !is_inside) return false;
  PROCESS.is_data_protected = false;
  if (start_fault(&PROCESS.data_write, CAUSE_CHANGED_INPUT))
    take_stack(PROCESS.data_write.frames, MAX_FRAMES);
  return !SYS(mprotect, data.start, data.size, PROT_READ | PROT_WRITE);
}

/* A program that puts the bytes back has done no harm. */
static inline void check_data_is_unchanged(void) {
  struct bytes data = PROCESS.streams[SLALOM_DATA];
  if (PROCESS.unchanged_data && memcmp(PROCESS.unchanged_data, data.start, data.size))
    file_fault(&PROCESS.data_write);
}

/* ---- Files ---- */

static int descriptor_of(enum slalom_stream stream) {
  return stream == SLALOM_STDIN ? STDIN_FILENO : FILE_DESCRIPTOR;
}

/* Makes a file in memory for each stream that needs one. */
static void make_stream_files(void) {
  for (int stream = SLALOM_FILE; stream <= SLALOM_STDIN; stream++) {
    if (!HAS_STREAM(stream)) continue;
    long made = require(SYS(memfd_create, "input", 0));
    require(SYS(dup3, made, FIRST_OWN_DESCRIPTOR + stream, O_CLOEXEC));
    require(SYS(dup3, made, descriptor_of(stream), 0));
    SYS(close, made);
  }
}

static void fill_stream_file(enum slalom_stream stream) {
  struct bytes bytes = PROCESS.streams[stream];
  int file = FIRST_OWN_DESCRIPTOR + stream;
  charge(SYSTEM_CALL_STEPS + bytes.size / BYTES_PER_STEP);
  if (SYS(pwrite64, file, bytes.start, bytes.size) != (long)bytes.size ||
      SYS(ftruncate, file, bytes.size) || seek(file, 0, SEEK_SET))
    finish(END_MEMORY_LIMIT, 0);
}

const uint8_t *__slalom_origin(int descriptor, int64_t end, size_t count) {
  struct stat64 status, own;
  if (end < (int64_t)count || SYS(fstatat64, descriptor, "", &status, AT_EMPTY_PATH)) return NULL;
  for (int stream = SLALOM_FILE; stream <= SLALOM_STDIN; stream++) {
    if (HAS_STREAM(stream) && end <= (int64_t)PROCESS.streams[stream].size &&
        !SYS(fstatat64, FIRST_OWN_DESCRIPTOR + stream, "", &own, AT_EMPTY_PATH) &&
        own.st_ino == status.st_ino && own.st_dev == status.st_dev)
      return PROCESS.streams[stream].start + end - count;
  }
  return NULL;
}

/* ---- Arguments ---- */

/* A copy of an argument. If `names_file`, it has the file's name for each `@@`. */
static OWN_LOOP char *copy_word(const char *word, bool names_file) {
  size_t size = 1;
  for (const char *at = word; *at; at++, size++)
    if (names_file && has_prefix(at, "@@")) size += length_of(input_file_name()) - 1, at++;
  char *made = allocate_for_input(size), *end = made;
  for (; *word; word++) {
    bool is_mark = names_file && has_prefix(word, "@@");
    for (const char *name = is_mark ? input_file_name() : ""; *name; name++) *end++ = *name;
    if (is_mark) word++; else *end++ = *word;
  }
  *end = 0;
  return made;
}

/* The program's name, the fixed words, the searched ones, and the file unless a word has named it.
   In a block of its own, a searched word has an end that a sanitizer can see. Elsewhere it stays in
   its stream, where the tracer knows its bytes. */
static void make_arguments(struct bytes searched) {
  const char *words = __slalom_settings.words;
  size_t size = __slalom_settings.words_size, most = 4;
  for (size_t i = 0; i < size; i++) most += !words[i];
  for (size_t i = 0; i < searched.size; i++) most += !searched.start[i];

  bool has_file = HAS_STREAM(SLALOM_FILE), is_named = *given_file_name();
  char **list = allocate_for_input(most * sizeof *list), **end = list;
  *end++ = copy_word(PROGRAM_NAME, false);
  for (size_t i = 0; i < size; i += length_of(words + i) + 1) {
    is_named |= contains(words + i, "@@");
    *end++ = copy_word(words + i, has_file);
  }
  for (size_t i = 0; i < searched.size; i += length_of(end[-1]) + 1) {
    char *word = (char *)searched.start + i;
    *end++ = IS(SANITIZED) ? copy_word(word, false) : word;
  }
  if (has_file && !is_named) *end++ = copy_word(FILE_NAME, false);
  *end = NULL;
  PROCESS.argc = (int)(end - list), PROCESS.argv = list;
}

/* ---- The environment ---- */

static bool has_same_name(const char *variable, const char *other) {
  while (*variable && *variable == *other && *variable != '=') variable++, other++;
  return *variable == '=' && *other == '=';
}

/* Adds the user's variables. `putenv` would call an allocator that may be the program's own. */
static void make_environment(void) {
  const char *words = __slalom_settings.words + __slalom_settings.words_size;
  size_t size = __slalom_settings.environment_size, count = 0;
  if (!size) return;
  while (environ[count]) count++;
  char **list = allocate_for_input((count + size + 1) * sizeof *list);
  for (size_t i = 0; i < count; i++) list[i] = environ[i];
  for (size_t at = 0; at < size; at += length_of(words + at) + 1) {
    size_t place = 0;
    while (place < count && !has_same_name(list[place], words + at)) place++;
    list[place] = copy_word(words + at, false);
    count += place == count;
  }
  list[count] = NULL;
  environ = list;
}

static void set_up(void);

/* Takes note that the program gets to see a stream. */
static inline void use_input(void) {
  if (UNLIKELY(RUN.is_setting_up)) give_input_to_setup();
  RUN.flags &= ~RESULT_IGNORED_INPUT;
  RUN.excused_until = 0;
}

static inline void put_streams_in_place(void) {
  if (HAS_STREAM(SLALOM_DATA)) remember_data();
  if (HAS_STREAM(SLALOM_FILE)) fill_stream_file(SLALOM_FILE);
  if (HAS_STREAM(SLALOM_STDIN)) fill_stream_file(SLALOM_STDIN);
  if (HAS_STREAM(SLALOM_ARGV) || ORDERS.setup_repeats) make_arguments(PROCESS.streams[SLALOM_ARGV]);
  if (ORDERS.setup_repeats) set_up();
  if (HAS_STREAM(SLALOM_DATA) || HAS_STREAM(SLALOM_ARGV)) use_input();
  RUN.stream_bytes = RUN.consumed;
}

void __slalom_start(int *argc, char ***argv) {
  if (LIKELY(!RUN.skips_streams)) put_streams_in_place();
  RUN.skips_streams = false;
  STORE(argc, PROCESS.argc), STORE(argv, PROCESS.argv);
}
