/* ---- One test's process. It is this program again, which then goes on to its own `main`. ---- */

/* Tells the new process which test it is. */
#define TEST_VARIABLE "SLALOM_EXPORTED_TEST"
#define FILE_DESCRIPTOR 63
#define FILE_NAME (*GIVEN_FILE_NAME ? GIVEN_FILE_NAME : "/dev/fd/63")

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

/* Puts `bytes` in the working folder, under the name that the user has given the input's file. */
static void give_named_file(struct bytes bytes) {
  char *path = allocate(strlen(working_folder) + strlen(GIVEN_FILE_NAME) + 2);
  FILE *file;
  unlink(strcat(strcat(strcpy(path, working_folder), "/"), GIVEN_FILE_NAME));
  if (!(file = fopen(path, "wx")) || (bytes.size && fwrite(bytes.start, bytes.size, 1, file) != 1) ||
      fclose(file))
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
  int needs_name = test->file.start && !*GIVEN_FILE_NAME;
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

/* Turns this process into `test`. */
static __attribute__((noreturn)) void become(const struct test *test) {
  static char self[4096];
  sigset_t none;
  int number;
  if (readlink("/proc/self/exe", self, sizeof self - 1) < 0) cannot("find this program");
  give_file(test->input, STDIN_FILENO, root);
  if (test->file.start) give_file(test->file, FILE_DESCRIPTOR, root);
  if (test->file.start && *GIVEN_FILE_NAME) give_named_file(test->file);
  setenv("HOME", working_folder, 1);
  unsetenv("PWD"), unsetenv("OLDPWD");
  /* The folder is entered later, since libraries may be found by relative paths. */
  setenv("TMPDIR", working_folder, 1);
  setenv("LC_ALL", "C", 1);
  setenv(TEST_VARIABLE, test->name, 1);
  set_sanitizer_options(test);
  /* A signal that whoever started the runner ignores or blocks must still be fatal. */
  for (number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  execv(self, make_arguments(test));
  cannot("start the test");
}

static void die_with_coverage(int number) {
  save_coverage();
  raise(number);
}

/* Keeps the coverage of a test that crashes or hangs. A sanitizer's handlers stay. */
static void catch_deaths(void) {
  static char room[1 << 18];
  struct sigaction action, old;
  stack_t stack;
  int i;
  if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
    stack.ss_sp = room;
    stack.ss_size = sizeof room;
    stack.ss_flags = 0;
    sigaltstack(&stack, NULL);
  }
  memset(&action, 0, sizeof action);
  action.sa_handler = die_with_coverage;
  action.sa_flags = (int)(SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
  for (i = 1; i < NSIG; i++)
    if ((is_crash(i) || i == SIGTERM) && sigaction(i, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
      sigaction(i, &action, NULL);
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
  /* The tracer is to see this bug before an allocation fails. */
  uint64_t room = is_kind(test, "out-of-memory") ? 4 : 1;
  size_t at;
  int i;
  if (!getenv("TMPDIR") || chdir(getenv("TMPDIR"))) cannot("enter the temporary folder");
  current = test;
  begin_set_up();
  for (at = 0; at < ENVIRONMENT.size; at += strlen(ENVIRONMENT.start + at) + 1)
    putenv(copy_word(ENVIRONMENT.start + at, "@@"));
  if (test->values) unread = test->values;
  for (i = 0; i < argc; i++) argv[i] = copy_word(argv[i], "@@");
  argument_count = argc;
  arguments = argv;
  lower_limit(RLIMIT_CORE, 0);
  if (!has_address_sanitizer && !has_memory_sanitizer && !has_thread_sanitizer)
    lower_limit(RLIMIT_DATA, (room * MEMORY_MIB + 64) << 20);
  if (gcc_writes_counts || clang_writes_counts || clang_writes_profile) catch_deaths();
  errno = 0;
}
