/* ---- One test's process. It is this program again, which then goes on to its own `main`. ---- */

/* Tells the new process which test it is. */
#define TEST_VARIABLE "SLALOM_EXPORTED_TEST"
#define FILE_DESCRIPTOR 63
#define FILE_NAME "/dev/fd/63"

/* Each is there only in a build with that sanitizer. */
extern void has_address_sanitizer(void) __asm__("__asan_init") WEAK;
extern void has_memory_sanitizer(void) __asm__("__msan_init") WEAK;
extern void has_thread_sanitizer(void) __asm__("__tsan_init") WEAK;
extern void has_undefined_sanitizer(void) __asm__("__ubsan_get_current_report_data") WEAK;

static const struct test *current;

static __attribute__((noreturn)) void cannot(const char *what) {
  fprintf(stderr, "cannot %s: %s\n", what, strerror(errno));
  _exit(CANNOT_START);
}

static void *allocate(size_t size) {
  void *block = calloc(1, size);
  if (!block) cannot("allocate memory");
  return block;
}

/* Makes `number` the descriptor of a regular file that holds `bytes`. It is in `folder`, and has no
   name there. `tmpfile` would ignore TMPDIR. */
static void give_file(struct bytes bytes, int number, const char *folder) {
  char *path = allocate(strlen(folder) + sizeof "/input");
  FILE *file = fopen(strcat(strcpy(path, folder), "/input"), "w+");
  if (!file || unlink(path) || (bytes.size && fwrite(bytes.start, bytes.size, 1, file) != 1) ||
      fflush(file) || dup2(fileno(file), number) < 0 || fclose(file) || lseek(number, 0, SEEK_SET))
    cannot("write the input to a temporary file");
  free(path);
}

/* A copy of a word in a block of its own, whose end a sanitizer can see. */
static char *copy_word(const char *word, const char *instead_of_marks) {
  size_t size = strlen(word) + 1;
  const char *at;
  char *copy, *end;
  for (at = word; (at = strstr(at, "@@")); at += 2) size += strlen(instead_of_marks) - 2;
  for (end = copy = allocate(size); *word; word++) {
    if (strncmp(word, "@@", 2) == 0) {
      for (at = instead_of_marks; *at; at++) *end++ = *at;
      word++;
    } else {
      *end++ = *word;
    }
  }
  return copy;
}

/* The program's name, the fixed arguments, the test's, and its file unless `@@` has named that. */
static char **make_arguments(const struct test *test) {
  struct bytes own = test->arguments;
  char **list = allocate((FIXED_ARGUMENTS.size + own.size + 3) * sizeof *list), **end = list;
  int needs_name = test->file.start != NULL;
  size_t at;
  *end++ = copy_word("program", "@@");
  for (at = 0; at < FIXED_ARGUMENTS.size; at += strlen(FIXED_ARGUMENTS.start + at) + 1) {
    if (strstr(FIXED_ARGUMENTS.start + at, "@@")) needs_name = 0;
    *end++ = copy_word(FIXED_ARGUMENTS.start + at, test->file.start ? FILE_NAME : "@@");
  }
  for (at = 0; at < own.size; at += strlen(own.start + at) + 1)
    *end++ = copy_word(own.start + at, "@@");
  if (needs_name) *end = copy_word(FILE_NAME, "@@");
  return list;
}

/* Puts a sanitizer's options before the user's own, which then win. */
static void add_options(const char *variable, const char *options) {
  const char *own = getenv(variable) ? getenv(variable) : "";
  size_t size = strlen(options) + strlen(own) + 2;
  char *all = allocate(size);
  snprintf(all, size, "%s:%s", options, own);
  setenv(variable, all, 1);
}

/* Turns this process into `test`, with `folder` to work in. */
static __attribute__((noreturn)) void become(const struct test *test, const char *folder) {
  static char self[4096];
  char options[200];
  if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) cannot("find this program");
  give_file(test->input, STDIN_FILENO, folder);
  if (test->file.start) give_file(test->file, FILE_DESCRIPTOR, folder);
  setenv("HOME", ".", 1);
  /* The folder is entered later, since libraries may be found by relative paths. */
  setenv("TMPDIR", folder, 1);
  setenv("LC_ALL", "C", 1);
  setenv(TEST_VARIABLE, test->name, 1);
  snprintf(options, sizeof options,
           "abort_on_error=1:detect_leaks=0:detect_stack_use_after_return=1:"
           "allocator_may_return_null=1:max_allocation_size_mb=%lu",
           (unsigned long)MEMORY_MIB);
  add_options("ASAN_OPTIONS", options);
  add_options("UBSAN_OPTIONS", "abort_on_error=1:halt_on_error=1:print_stacktrace=1");
  execv(self, make_arguments(test));
  cannot("start the test");
}

static void die_with_coverage(int number) {
  save_coverage();
  raise(number);
}

/* Keeps the coverage of a test that crashes or hangs. A sanitizer's handlers stay. */
static void catch_deaths(void) {
  static const int deaths[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTERM, SIGTRAP};
  static char room[1 << 18];
  struct sigaction action, old;
  stack_t stack;
  size_t i;
  if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
    stack.ss_sp = room;
    stack.ss_size = sizeof room;
    stack.ss_flags = 0;
    sigaltstack(&stack, NULL);
  }
  memset(&action, 0, sizeof action);
  action.sa_handler = die_with_coverage;
  action.sa_flags = (int)(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  for (i = 0; i < sizeof deaths / sizeof *deaths; i++)
    if (sigaction(deaths[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
      sigaction(deaths[i], &action, NULL);
}

static void lower_limit(unsigned resource, uint64_t most) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) || limit.rlim_cur <= most) return;
  limit.rlim_cur = (rlim_t)most;
  setrlimit(resource, &limit);
}

static int argument_count;
static char **arguments;

/* Prepares the new process, before any of the program's own code runs. */
static void enter(const struct test *test, int argc, char **argv) {
  int i;
  if (!getenv("TMPDIR") || chdir(getenv("TMPDIR"))) cannot("enter the temporary folder");
  setenv("TMPDIR", ".", 1);
  current = test;
  if (test->values) unread = test->values;
  for (i = 0; i < argc; i++) argv[i] = copy_word(argv[i], "@@");
  argument_count = argc;
  arguments = argv;
  lower_limit(RLIMIT_CORE, 0);
  if (!has_address_sanitizer && !has_memory_sanitizer && !has_thread_sanitizer)
    lower_limit(RLIMIT_DATA, ((uint64_t)MEMORY_MIB + 64) << 20);
  if (gcc_writes_counts || clang_writes_counts || clang_writes_profile) catch_deaths();
  errno = 0;
}
