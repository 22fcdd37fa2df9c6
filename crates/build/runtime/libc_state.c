/* Calls that change state hidden in libc or the kernel, and the undoing of those changes. */

enum { DEFAULT_MXCSR = 0x1f80, DEFAULT_X87_CONTROL = 0x37f, X87_FLAGS_AND_TOP = 0x38ff };

/* glibc's own generator does the work, on a table of ours that can be copied back. */
static void snapshot_libc(void) {
  initstate(1, (char *)WORKER.random_table, sizeof WORKER.random_table);
  /* Leaving a table stores the generator's position in it. */
  initstate(1, (char *)WORKER.spare_random_table, sizeof WORKER.spare_random_table);
  memcpy(FIXED.random_table, WORKER.random_table, sizeof FIXED.random_table);
  setstate((char *)WORKER.random_table);

  char **last = environ;
  if (!*last) return;
  while (last[1]) last++;
  FIXED.environment = take_snapshot(*environ, (size_t)(*last + strlen(*last) - *environ));
}

static COLD void undo_libc_calls(void) {
  if (RUN.used & USED_RAND) {
    setstate((char *)WORKER.spare_random_table);
    memcpy(WORKER.random_table, FIXED.random_table, sizeof FIXED.random_table);
    setstate((char *)WORKER.random_table);
  }
  if (RUN.used & USED_RAND48) seed48((unsigned short[3]){0});
  if (RUN.used & USED_FILES) renew_file(FIXED.files[0], STDIN_FILENO);
  if (RUN.used & USED_ENVIRONMENT) restore_snapshot(&FIXED.environment);
  for (uint32_t left = RUN.changed_signals; left; left &= left - 1)
    signal(__builtin_ctz(left), SIG_DFL);
}

static inline void reset_floating_point(void) {
  static const uint32_t mxcsr = DEFAULT_MXCSR;
  uint16_t control, status;
  __asm__ volatile("ldmxcsr %2; fnstcw %0; fnstsw %1" : "=m"(control), "=a"(status) : "m"(mxcsr));
  if (control != DEFAULT_X87_CONTROL || status & X87_FLAGS_AND_TOP) __asm__ volatile("fninit");
}

static inline void restore_libc(void) {
  if (RUN.used || RUN.changed_signals) undo_libc_calls();
  reset_floating_point();
}

#define USES(part, type, name, parameters, arguments) \
  type HOOK(name) parameters {                        \
    RUN.used |= part;                                 \
    return name arguments;                            \
  }

#define SEEDS(part, name, type) \
  void HOOK(name)(type seed) {  \
    RUN.used |= part;           \
    charge(SYSTEM_CALL_STEPS);  \
    name(seed);                 \
  }

USES(USED_RAND, int, rand, (void), ())
USES(USED_RAND, long, random, (void), ())
SEEDS(USED_RAND, srand, unsigned)
SEEDS(USED_RAND, srandom, unsigned)
USES(USED_RAND48, double, drand48, (void), ())
USES(USED_RAND48, long, lrand48, (void), ())
USES(USED_RAND48, long, mrand48, (void), ())
SEEDS(USED_RAND48, srand48, long)
USES(USED_ENVIRONMENT, char *, getenv, (const char *name), (name))
USES(USED_ENVIRONMENT, char *, secure_getenv, (const char *name), (name))

char *HOOK(strtok)(char *text, const char *separators) {
  return strtok_r(text, separators, &RUN.token);
}

/* libc would put the text for an unknown error on its heap, at an address that varies. */
char *HOOK(strerror)(int error) {
  return strerror_r(error, WORKER.error_text, sizeof WORKER.error_text);
}

/* Makes a run's first scan forget the last run's. `optind` and its kin are restored as globals. */
static void prepare_getopt(__typeof__(getopt) *scan, const char *options) {
  if (RUN.used & USED_GETOPT) return;
  RUN.used |= USED_GETOPT;
  int index = optind, option = optopt;
  optind = 0;
  scan(1, (char *[]){"", NULL}, options);
  optind = index, optopt = option;
}

/* libc would show the bad option of an earlier run until there is a new one. */
static int settle_getopt(int result) {
  if (result == '?' || result == ':') RUN.used |= USED_BAD_OPTION;
  if (!(RUN.used & USED_BAD_OPTION)) optopt = 0;
  return result;
}

int HOOK(getopt)(int count, char *const *words, const char *options) {
  prepare_getopt(getopt, options);
  return settle_getopt(getopt(count, words, options));
}

int __posix_getopt(int count, char *const *words, const char *options);

int HOOK(__posix_getopt)(int count, char *const *words, const char *options) {
  prepare_getopt(__posix_getopt, options);
  return settle_getopt(__posix_getopt(count, words, options));
}

#define LONG_GETOPT(name)                                                                        \
  int HOOK(name)(int count, char *const *words, const char *options, const struct option *longs, \
                 int *index) {                                                                   \
    prepare_getopt(getopt, options);                                                             \
    return settle_getopt(name(count, words, options, longs, index));                             \
  }

LONG_GETOPT(getopt_long)
LONG_GETOPT(getopt_long_only)

char *HOOK(setlocale)(int category, const char *locale) {
  char *name = setlocale(category, locale);
  if (name && strcmp(name, "C")) make_dirty();
  return name;
}

/* libc allocates for a large sort, and would leak that if the run ended in a comparison. */
void HOOK(qsort)(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *)) {
  bool large = count * size >= 1024;
  RUN.in_libc += large;
  qsort(items, count, size, compare);
  RUN.in_libc -= large;
}

void HOOK(qsort_r)(void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *, void *), void *argument) {
  bool large = count * size >= 1024;
  RUN.in_libc += large;
  qsort_r(items, count, size, compare, argument);
  RUN.in_libc -= large;
}

/* A handler can be taken back, unless it replaces an action of the runtime's or the sandbox's. */
static void note_handler(int number) {
  charge(2 * SYSTEM_CALL_STEPS);
  if (number <= 0 || number >= 32 || number == SIGXFSZ || FATAL_SIGNALS >> number & 1)
    make_dirty();
  else
    RUN.changed_signals |= 1u << number;
}

/* To the program, the runtime's handler is the default action. */
static sighandler_t as_program_sees(sighandler_t handler) {
  return (void *)handler == (void *)on_fatal_signal ? SIG_DFL : handler;
}

sighandler_t HOOK(signal)(int number, sighandler_t handler) {
  note_handler(number);
  return as_program_sees(signal(number, handler));
}

sighandler_t HOOK(__sysv_signal)(int number, sighandler_t handler) {
  note_handler(number);
  return as_program_sees(sysv_signal(number, handler));
}

int HOOK(sigaction)(int number, const struct sigaction *action, struct sigaction *old) {
  if (action) note_handler(number);
  int result = sigaction(number, action, old);
  if (!result && old) old->sa_handler = as_program_sees(old->sa_handler);
  return result;
}

/* System calls that change nothing but the buffer that they are given. */
#define FILLS(buffer, name, parameters, arguments) \
  int HOOK(name) parameters {                      \
    charge(SYSTEM_CALL_STEPS);                     \
    expose(buffer, sizeof *buffer);                \
    return name arguments;                         \
  }

FILLS(now, gettimeofday, (struct timeval *now, void *zone), (now, zone))
FILLS(now, clock_gettime, (clockid_t clock, struct timespec *now), (clock, now))
FILLS(usage, getrusage, (int who, struct rusage *usage), (who, usage))
FILLS(names, uname, (struct utsname *names), (names))

ssize_t HOOK(readlink)(const char *path, char *buffer, size_t size) {
  charge(SYSTEM_CALL_STEPS);
  if (stream_named(path)) make_dirty();
  expose(buffer, size);
  return readlink(path, buffer, size);
}

/* Each call reads a file anew, and overwrites what the last one returned. */
#define LOOKS_UP(entry, name, type)    \
  struct entry *HOOK(name)(type key) { \
    charge(25 * SYSTEM_CALL_STEPS);    \
    return name(key);                  \
  }

LOOKS_UP(passwd, getpwuid, uid_t)
LOOKS_UP(passwd, getpwnam, const char *)
LOOKS_UP(group, getgrgid, gid_t)
LOOKS_UP(group, getgrnam, const char *)

char *HOOK(getcwd)(char *buffer, size_t size) {
  charge(SYSTEM_CALL_STEPS);
  if (buffer)
    expose(buffer, size);
  else
    make_dirty();
  return getcwd(buffer, size);
}
