SLALOM_LIBC(int, fork, (void)); SLALOM_LIBC(int, waitpid, (int, int *, int)); SLALOM_LIBC(unsigned, alarm, (unsigned));
SLALOM_LIBC(char *, getenv, (const char *)); SLALOM_LIBC(char *, mkdtemp, (char *)); SLALOM_LIBC(int, dup, (int));
SLALOM_LIBC(int, open, (const char *, int, ...)); SLALOM_LIBC(int, dup2, (int, int)); SLALOM_LIBC(int, fflush, (void *));
SLALOM_LIBC(int, chdir, (const char *)); SLALOM_LIBC(int, fchdir, (int)); SLALOM_LIBC(int, remove, (const char *));
SLALOM_LIBC(int, nftw, (const char *, int (*)(const char *, const void *, int, void *), int, int));
SLALOM_LIBC(int, on_exit, (void (*)(int, void *), void *)); SLALOM_LIBC(void, exit, (int)) __attribute__((noreturn));
SLALOM_LIBC(int, dprintf, (int, const char *, ...));

static const struct slalom_test *slalom_running;
static int slalom_home = -1, slalom_output = 1, slalom_is_over, slalom_seconds = SLALOM_SECONDS;

/* A test need not free all that it is given, so only that of a leak looks for one. */
int slalom_ignores_leaks(void) __asm__("__lsan_is_turned_off") __attribute__((weak));
int slalom_ignores_leaks(void) { return !slalom_running || !slalom_running->is_leak; }

static void slalom_end(int has_failed) { slalom_is_over = 1, slalom_exit(slalom_fchdir(slalom_home) ? 2 : has_failed); }
static int slalom_remove_entry(const char *path, const void *status, int kind, void *place) { return slalom_remove(path), 0; }

static void slalom_at_exit(int status, void *unused) {
  if (slalom_is_over) return;
  if (status != slalom_status && !slalom_only_runs) SLALOM_FAIL(slalom_status_line, "exit(%d) is called", status);
  slalom_end(0);
}

static void slalom_body(void) {
  slalom_only_runs = 0, slalom_status_line = slalom_running->line;
  slalom_on_exit(slalom_at_exit, 0);
  slalom_running->run();
  SLALOM_FINISH_STUBS();
  if (slalom_status >= 0) SLALOM_FAIL(slalom_status_line, "it returns, expected exit(%d)", slalom_status);
}

/* Has `start` run a test in a process and a folder of its own, and says what went wrong, if anything. */
static const char *slalom_run(const struct slalom_test *test, int shows_output, void (*start)(void)) {
  enum { READ_WRITE = 2, DEPTH_FIRST = 8, NO_LINKS = 1, ALARM = 14 };
  const char *temporary = slalom_getenv("TMPDIR");
  char folder[4096];
  int child, status = -1;
  __builtin_snprintf(folder, sizeof folder, "%s/slalom-XXXXXX", temporary ? temporary : "/tmp");
  if (slalom_fflush(0), !slalom_mkdtemp(folder) || (child = slalom_fork()) < 0)
    slalom_dprintf(2, "cannot make a process or a folder for a test: %m\n"), slalom_exit(2);
  if (child == 0) {
    int nothing = slalom_open("/dev/null", READ_WRITE);
    slalom_running = test, slalom_home = slalom_open(".", 0), slalom_output = slalom_dup(slalom_output);
    for (int stream = 0; stream < (shows_output ? 1 : 3); stream++) slalom_dup2(nothing, stream);
    slalom_alarm((unsigned)slalom_seconds), slalom_chdir(folder) ? slalom_end(2) : start(), slalom_end(0);
  }
  slalom_waitpid(child, &status, 0), slalom_nftw(folder, slalom_remove_entry, 16, DEPTH_FIRST | NO_LINKS);
  __builtin_snprintf(slalom_message, 99, status & 0x7f ? "died of signal %d" : "failed", status & 0x7f);
  return status == ALARM ? "did not end in time" : status ? slalom_message : 0;
}
