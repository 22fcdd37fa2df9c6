/* ---- Running the tests, and judging how they end ---- */

enum verdict { PASSED, FAILED, ACCEPTED, UNCHANGED, SKIPPED, VERDICTS };

enum { MAX_PRINTED = 16384 };

/* How a test ended, the last that it printed, and the start of its standard output. */
static struct {
  int status, timed_out;
  size_t size, printed_size;
  char output[16384], printed[MAX_PRINTED];
} result;

static volatile sig_atomic_t interruption;

static void note_interruption(int number) { interruption = number; }

/* Reads what is waiting in a pipe, and says whether there was any. */
static int read_pipe(struct pollfd *from, int is_standard) {
  const size_t half = sizeof result.output / 2;
  size_t room = MAX_PRINTED - result.printed_size;
  ssize_t count;
  if (!from->revents) return 0;
  if (result.size + 1 == sizeof result.output) {
    memmove(result.output, result.output + half, half);
    result.size -= half;
  }
  count = read(from->fd, result.output + result.size, sizeof result.output - 1 - result.size);
  if (count <= 0) return from->fd = -1, 0;
  if (is_standard) {
    room = room < (size_t)count ? room : (size_t)count;
    memcpy(result.printed + result.printed_size, result.output + result.size, room);
    result.printed_size += room;
  }
  result.size += (size_t)count;
  return 1;
}

/* Waits a moment for standard output or error, and says whether there was any. */
static int take_output(struct pollfd *pipes, int milliseconds) {
  int has_standard;
  if (poll(pipes, 2, milliseconds) <= 0) return 0;
  has_standard = read_pipe(pipes, 1);
  return read_pipe(pipes + 1, 0) || has_standard;
}

static int has_ended(pid_t child) {
  siginfo_t about;
  about.si_pid = 0;
  return waitid(P_PID, (id_t)child, &about, WEXITED | WNOHANG | WNOWAIT) || about.si_pid;
}

/* Runs a test in a process group and a folder of its own, and leaves neither behind. */
static void run_once(const struct test *test, int has_own_clock) {
  double deadline = now() + (test->is_slow ? time_limit / 5 : time_limit);
  struct pollfd output[2] = {{-1, POLLIN, 0}, {-1, POLLIN, 0}};
  int ends[4], rounds;
  pid_t child;
  memset(&result, 0, sizeof result);
  memset(notes, 0, offsetof(struct notes, copied));
  notes->copied.size = 0;
  notes->has_own_clock = has_own_clock;
  make_folder();
  fflush(NULL);
  if (pipe2(ends, O_CLOEXEC) || pipe2(ends + 2, O_CLOEXEC) || (child = fork()) < 0)
    cannot("start a process");
  if (child == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (dup2(ends[1], STDOUT_FILENO) < 0 || dup2(ends[3], STDERR_FILENO) < 0) cannot("redirect");
    trace_test(test);
  }
  setpgid(child, child);
  close(ends[1]), close(ends[3]);
  output[0].fd = ends[0], output[1].fd = ends[2];
  while (!has_ended(child) && !interruption && now() < deadline + 0.5) {
    take_output(output, output[0].fd < 0 && output[1].fd < 0 ? 1 : 20);
    /* SIGTERM comes first, so that the test can save its coverage. */
    if (!result.timed_out && !notes->has_status && now() >= deadline)
      result.timed_out = !kill(-child, SIGTERM);
  }
  result.timed_out |= !notes->has_status && !has_ended(child);
  kill(-child, SIGKILL);
  kill(child, SIGKILL);
  while (waitpid(child, &result.status, 0) < 0 && errno == EINTR) continue;
  if (notes->has_status) result.status = notes->status;
  /* The status of a tracer that has failed is not the test's. */
  else if (WIFEXITED(result.status)) result.status = CANNOT_START << 8;
  for (rounds = 0; rounds < 64 && take_output(output, 0); rounds++) continue;
  close(ends[0]), close(ends[2]);
  remove_files();
  if (interruption) _exit(128 + interruption);
}

static void run(const struct test *test) {
  run_once(test, 0);
  if (notes->needs_own_clock) run_once(test, 1);
}

/* The finding whose place a sanitizer's report names, if the test died with one. */
static const struct test *reported_finding(void) {
  const struct test *test;
  for (test = TESTS; test->name && WIFSIGNALED(result.status); test++) {
    const char *at = result.output, *end = at + result.size;
    size_t size = test->needs && test->place ? strlen(test->place) : 0;
    while (size && (at = memmem(at, (size_t)(end - at), test->place, size))) {
      at += size;
      if (*at < '0' || *at > '9') return test;
    }
  }
  return NULL;
}

/* Whether a test shows a bug although its process has exited. */
static int fails_quietly(const struct test *test, int status) {
  if (is_kind(test, "exit") && (status < RETURNED || status > OUT_OF_VALUES)) return 1;
  if (is_kind(test, "out-of-memory") && notes->is_out_of_memory) return 1;
  return notes->crash && (test->kind || test->expects == FINISHES);
}

/* What it would take to see whether a finding is still there, if that is lacking. */
static const char *missing(const struct test *test) {
  if (missing_sanitizer(test)) return missing_sanitizer(test);
  if (test->is_crash && notes->is_untraced) return "ptrace, to see a crash in a child or a handler";
  if (is_kind(test, "out-of-memory") && notes->is_untraced) return "ptrace, to watch its memory";
#ifndef __clang__
  if (test->needs == UNDEFINED) return "clang, since gcc's sanitizer misses some of these";
#endif
  return NULL;
}

static int prints_otherwise(const struct test *test) {
  struct bytes expected = test->prints;
  return expected.start && (expected.size != result.printed_size ||
                            memcmp(expected.start, result.printed, expected.size) != 0);
}

static enum verdict judge(const struct test *test) {
  int status = !result.timed_out && WIFEXITED(result.status) ? WEXITSTATUS(result.status) : -1;
  int death = !result.timed_out && WIFSIGNALED(result.status) ? WTERMSIG(result.status) : 0;
  if (test->expects == EXITS && status == test->code)
    return prints_otherwise(test) ? FAILED : PASSED;
  if (test->expects == DIES && death == test->code) return PASSED;
  if (status == CANNOT_START) return FAILED;
  if (status < 0 || fails_quietly(test, status)) {
    const struct test *finding = test->kind ? test : reported_finding();
    if (test->expects == ANYTHING) return UNCHANGED;
    return finding && finding->expects == KNOWN ? ACCEPTED : FAILED;
  }
  if (missing(test)) return SKIPPED;
  return test->expects == EXITS || test->expects == DIES ? FAILED : PASSED;
}

/* Prints bytes so that none of them can steer a terminal. */
static void print_text(const char *text, size_t size) {
  for (; size > 0; size--, text++) {
    if (*text == '\n' || *text == '\t' || (*text >= ' ' && *text <= '~')) putchar(*text);
    else printf("\\x%02x", (unsigned)(unsigned char)*text);
  }
}

static void print_ending(int is_signal, int code) {
  if (is_signal) printf("died of signal %d (%s)", code, strsignal(code));
  else if (code == BROKEN_ASSUMPTION) printf("broke an assumption");
  else if (code == OUT_OF_VALUES) printf("ran out of values");
  else printf("exited with status %d", code);
}

/* Shows the first line of a test's output that is not as it was recorded. */
static void print_difference(const struct test *test) {
  struct bytes sides[2];
  size_t at, start = 0, end;
  int line = 1, side;
  sides[0].start = result.printed, sides[0].size = result.printed_size, sides[1] = test->prints;
  for (at = 0; at < sides[0].size && at < sides[1].size && sides[0].start[at] == sides[1].start[at]; at++)
    if (sides[0].start[at] == '\n') start = at + 1, line++;
  printf("line %d of its output is ", line);
  for (side = 0; side < 2; side++) {
    for (end = at; end < sides[side].size && end < at + 80 && sides[side].start[end] != '\n'; end++) continue;
    if (start == sides[side].size) printf("missing");
    else putchar('"'), print_text(sides[side].start + start, end - start), putchar('"');
    if (end == sides[side].size && end > start) printf(" with no newline");
    printf(side ? "\n" : "; when it was recorded, it was ");
  }
}

static void print_result(const struct test *test, enum verdict verdict, int shows_output) {
  static const char *const labels[] = {"ok   ", "FAIL ", "known", "same ", "skip "};
  const struct test *cause = test->kind ? NULL : reported_finding();
  printf("%s ", labels[verdict]);
  print_text(test->name, strlen(test->name));
  if (test->kind) {
    printf(" (");
    print_text(test->kind, strlen(test->kind));
    if (test->place) printf(" at ");
    if (test->place) print_text(test->place, strlen(test->place));
    printf(")");
  }
  printf(": ");
  if (verdict == FAILED && test->expects == EXITS && !result.timed_out && result.status == test->code << 8) {
    print_difference(test);
    return;
  }
  if (verdict == SKIPPED) printf("needs %s", missing(test));
  else if (cause) printf("runs into %s", cause->name);
  else if (notes->is_out_of_memory) printf("used up its %lu MiB of memory", (unsigned long)MEMORY_MIB);
  else if (result.timed_out) printf("did not end in time");
  else if (WIFSIGNALED(result.status)) print_ending(1, WTERMSIG(result.status));
  else if (is_kind(test, "exit") && WEXITSTATUS(result.status) == RETURNED) printf("returned");
  else print_ending(0, WEXITSTATUS(result.status));
  if (notes->crash && WIFEXITED(result.status))
    printf(", after a crash with signal %d (%s)", notes->crash, strsignal(notes->crash));
  if (verdict == FAILED && !cause && (test->expects == EXITS || test->expects == DIES)) {
    printf("; when it was recorded, it ");
    print_ending(test->expects == DIES, test->code);
  }
  printf("\n");
  if (result.size && (shows_output || (verdict == FAILED && !cause))) {
    print_text(result.output, result.size);
    if (result.output[result.size - 1] != '\n') printf("\n");
  }
}

static int is_being_debugged(void) {
  FILE *status = fopen("/proc/self/status", "r");
  char line[256];
  int is_traced = 0;
  while (status && fgets(line, sizeof line, status))
    if (strncmp(line, "TracerPid:\t", 11) == 0) is_traced = line[11] != '0';
  if (status) fclose(status);
  return is_traced;
}

static __attribute__((noreturn)) void leave(int status) {
  _exit(fflush(NULL) && !status ? 2 : status);
}

static const struct test *find(const char *name) {
  const struct test *test;
  for (test = TESTS; test->name; test++)
    if (strcmp(test->name, name) == 0) return test;
  fprintf(stderr, "there is no test called %s\n", name);
  fprintf(stderr, "arguments: --list, or [--timeout SECONDS] [TEST...]\n");
  leave(2);
}

/* A debugger leaves no room for a tracer, so a first run finds the files that the test needs. */
static __attribute__((noreturn)) void debug(const struct test *test) {
  const struct paths *copied = &notes->copied;
  char path[PATH_MAX];
  size_t at, size;
  run(test);
  make_folder();
  for (at = 0, size = copied->size; at < size; at += strlen(copied->text + at) + 1)
    if (join(path, root, copied->text + at + 1)) provide(path);
  become(test);
}

/* Runs the tests that the arguments name, or else all. */
static __attribute__((noreturn)) void run_tests(char **names) {
  int counts[VERDICTS] = {0}, i;
  if (names[0] && strcmp(names[0], "--list") == 0) {
    for (i = 0; TESTS[i].name; i++) puts(TESTS[i].name);
    leave(0);
  }
  if (names[0] && strcmp(names[0], "--timeout") == 0) {
    char *end = NULL;
    if (!names[1] || !((time_limit = strtod(names[1], &end)) > 0) || *end) {
      fprintf(stderr, "--timeout needs a number of seconds above 0\n");
      leave(2);
    }
    names += 2;
  }
  for (i = 0; names[i]; i++) find(names[i]);
  notes = mmap(NULL, sizeof *notes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (notes == MAP_FAILED) cannot("allocate memory");
  signal(SIGCHLD, SIG_DFL);
  if (i == 1 && is_being_debugged()) debug(find(names[0]));

  signal(SIGINT, note_interruption);
  signal(SIGTERM, note_interruption);
  for (i = 0; names[0] ? names[i] != NULL : TESTS[i].name != NULL; i++) {
    const struct test *test = names[0] ? find(names[i]) : &TESTS[i];
    enum verdict verdict;
    run(test);
    counts[verdict = judge(test)]++;
    if (verdict != PASSED || names[0] || test->kind) print_result(test, verdict, names[0] != NULL);
  }
  if (notes->is_untraced)
    printf("ptrace is refused: the tests lacked this folder's files, and their children went unwatched\n");
  printf("%d passed, %d failed", counts[PASSED], counts[FAILED]);
  if (counts[ACCEPTED]) printf(", %d known", counts[ACCEPTED]);
  if (counts[UNCHANGED]) printf(", %d crashed or hung as recorded", counts[UNCHANGED]);
  if (counts[SKIPPED]) printf(", %d skipped", counts[SKIPPED]);
  printf("\n");
  leave(counts[FAILED] > 0);
}

/* Comes before the program's own constructors. glibc passes it the arguments of `main`. */
__attribute__((constructor(101))) static void start(int argc, char **argv) {
  const char *name = getenv(TEST_VARIABLE);
  if (!name) run_tests(argv + (argc > 0));
  enter(find(name), argc, argv);
}
