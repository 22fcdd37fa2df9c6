/* ---- Running the tests. The C library's functions have names of their own here, since the
   library under test may have anything of the same name. ---- */

extern int slalom_fork(void) __asm__("fork");
extern int slalom_waitpid(int, int *, int) __asm__("waitpid");
extern unsigned slalom_alarm(unsigned) __asm__("alarm");
extern char *slalom_getenv(const char *) __asm__("getenv");
extern char *slalom_mkdtemp(char *) __asm__("mkdtemp");
extern int slalom_open(const char *, int, ...) __asm__("open");
extern int slalom_dup2(int, int) __asm__("dup2");
extern int slalom_chdir(const char *) __asm__("chdir");
extern int slalom_fchdir(int) __asm__("fchdir");
extern int slalom_remove(const char *) __asm__("remove");
extern int slalom_nftw(const char *, int (*)(const char *, const void *, int, void *), int, int)
    __asm__("nftw");
extern int slalom_dprintf(int, const char *, ...) __asm__("dprintf");
extern void slalom_exit(int) __asm__("exit") __attribute__((noreturn));

/* Each is there only with its sanitizer. */
extern void slalom_address(void) __asm__("__asan_init") __attribute__((weak));
extern void slalom_undefined(void) __asm__("__ubsan_handle_add_overflow") __attribute__((weak));
extern void slalom_memory(void) __asm__("__msan_init") __attribute__((weak));

static const struct slalom_test *slalom_running;

/* A test need not free all that the library returns, so only that of a leak looks for one. */
int __lsan_is_turned_off(void) __attribute__((weak));
int __lsan_is_turned_off(void) { return !slalom_running || !slalom_running->is_leak; }

/* Ends a test at undefined behaviour. To add 0 to a null pointer is harmless. */
extern void slalom_report(const char **, const char **, const char **, unsigned *, unsigned *, char **)
    __asm__("__ubsan_get_current_report_data") __attribute__((weak));
void __ubsan_on_report(void);
void __ubsan_on_report(void) {
  const char *kind = "", *message = "", *file = "";
  unsigned line = 0, column = 0;
  char *address;
  if (slalom_report) slalom_report(&kind, &message, &file, &line, &column, &address);
  if (!__builtin_strcmp(kind, "nullptr-with-offset")) return;
  slalom_dprintf(2, "%s:%u:%u: runtime error: %s\n", file, line, column, message);
  __builtin_abort();
}

static int slalom_remove_entry(const char *path, const void *status, int kind, void *place) {
  (void)status, (void)kind, (void)place;
  return slalom_remove(path), 0;
}

/* Runs a test in a process and a folder of its own, and gives its wait status. */
static int slalom_run(const struct slalom_test *test, int shows_output) {
  enum { READ_WRITE = 2, DEPTH_FIRST = 8, NO_LINKS = 1 };
  const char *temporary = slalom_getenv("TMPDIR");
  char folder[4096];
  int child, status = -1;
  __builtin_snprintf(folder, sizeof folder, "%s/slalom-XXXXXX", temporary ? temporary : "/tmp");
  if (!slalom_mkdtemp(folder) || (child = slalom_fork()) < 0) {
    slalom_dprintf(2, "cannot make a process or a folder for a test: %m\n");
    slalom_exit(2);
  }
  if (child == 0) {
    int start = slalom_open(".", 0), nothing = slalom_open("/dev/null", READ_WRITE), stream;
    for (stream = 0; stream < (shows_output ? 1 : 3); stream++) slalom_dup2(nothing, stream);
    if (slalom_chdir(folder)) slalom_exit(2);
    slalom_alarm(SLALOM_SECONDS);
    (slalom_running = test)->run();
    slalom_exit(slalom_fchdir(start) ? 2 : 0);
  }
  slalom_waitpid(child, &status, 0);
  slalom_nftw(folder, slalom_remove_entry, 16, DEPTH_FIRST | NO_LINKS);
  return status;
}

/* The sanitizer without which a finding cannot show, if this build lacks it. */
static const char *slalom_missing(const struct slalom_test *test) {
  const char *needs = test->needs ? test->needs : "";
  void (*sanitizer)(void) = *needs == 'a'   ? slalom_address
                            : *needs == 'u' ? slalom_undefined
                                            : slalom_memory;
  return *needs && !sanitizer ? needs : 0;
}

static const struct slalom_test *slalom_find(const char *name) {
  const struct slalom_test *test = slalom_tests;
  while (test->name && __builtin_strcmp(test->name, name)) test++;
  if (test->name) return test;
  slalom_dprintf(2, "there is no test called %s\narguments: --list, or [TEST...]\n", name);
  slalom_exit(2);
}

/* Runs the tests that the arguments name, or else all. */
SLALOM_MAIN(int argc, char **argv) {
  enum { PASSED_, FAILED_, KNOWN_, SKIPPED_ };
  static const char *const labels[] = {"ok   ", "FAIL ", "known", "skip "};
  int counts[4] = {0}, is_named = argc > 1, i;
  for (i = 0; is_named && !__builtin_strcmp(argv[1], "--list"); i++) {
    if (!slalom_tests[i].name) slalom_exit(0);
    slalom_dprintf(1, "%s\n", slalom_tests[i].name);
  }
  for (i = 0; is_named ? i + 1 < argc : slalom_tests[i].name != 0; i++) {
    const struct slalom_test *test = is_named ? slalom_find(argv[i + 1]) : &slalom_tests[i];
    int status = slalom_run(test, is_named);
    int verdict = status ? FAILED_ + test->is_known : slalom_missing(test) ? SKIPPED_ : PASSED_;
    counts[verdict]++;
    if (verdict == PASSED_ && !is_named && !test->finding) continue;
    slalom_dprintf(1, "%s %s", labels[verdict], test->name);
    if (test->finding) slalom_dprintf(1, " (%s)", test->finding);
    if (verdict == SKIPPED_) slalom_dprintf(1, ": needs -fsanitize=%s", slalom_missing(test));
    if (status & 0x7f) slalom_dprintf(1, ": died of signal %d", status & 0x7f);
    else if (status) slalom_dprintf(1, ": exited with status %d", status >> 8);
    slalom_dprintf(1, "\n");
  }
  slalom_dprintf(1, "%d passed, %d failed", counts[PASSED_], counts[FAILED_]);
  if (counts[KNOWN_]) slalom_dprintf(1, ", %d known", counts[KNOWN_]);
  if (counts[SKIPPED_]) slalom_dprintf(1, ", %d skipped", counts[SKIPPED_]);
  slalom_dprintf(1, "\n");
  slalom_exit(counts[FAILED_] > 0);
}
