/* The operations that generated programs string together. Each takes any number, and shows only
   what is the same in every run of a plain build. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

/* Sums up what has been shown. It becomes the exit status, so it also checks runs whose output
   nobody reads. */
static unsigned digest;

static inline void show(const char *name, long value) {
  digest = digest * 31 + (unsigned)value;
  digest += (unsigned)printf("%s %ld\n", name, value);
}

static inline void show_bytes(const char *name, const void *bytes, size_t size) {
  unsigned hash = 0;
  for (size_t i = 0; i < size; i++) hash = hash * 33 + ((const unsigned char *)bytes)[i];
  show(name, hash % 1000000);
}

static inline unsigned next(void) { return (unsigned)getchar() & 255; }

/* ---- stdio ---- */

#define FORMAT(size, ...)                                    \
  do {                                                       \
    char text[40] = "";                                      \
    show("printf", printf(__VA_ARGS__));                     \
    show("snprintf", snprintf(text, size, __VA_ARGS__));     \
    show_bytes("text", text, sizeof text);                   \
  } while (0)

static inline void read_line(unsigned n) {
  char line[64] = "";
  show("fgets", fgets(line, 1 + (int)(n % 64), stdin) != NULL);
  show("fputs", fputs(line, stdout) >= 0);
  show_bytes("line", line, sizeof line);
}

static inline void read_items(unsigned n) {
  static char items[5000];
  size_t size = 1 + n % 4, count = fread(items, size, n % 16 ? n % 9 : 1200, stdin);
  show_bytes("fread", items, size * count);
  show("feof", feof(stdin));
}

static inline void push_back(unsigned n) {
  show("getchar", getchar());
  show("ungetc", ungetc('0' + (int)(n % 10), stdin));
}

static inline void scan(unsigned n) {
  int number = 0, used = 0;
  char word[8] = "";
  show("scanf", n % 2 ? scanf("%5d %7s%n", &number, word, &used) : scanf(" %7[a-z]%4x", word, &number));
  show("number", number + used);
  show_bytes("word", word, sizeof word);
}

static inline void complain(unsigned n) { show("fprintf", fprintf(stderr, "problem %u\n", n)); }

static inline void flush(unsigned n) { show("fflush", fflush(n % 2 ? stdout : NULL)); }

static inline void write_and_read(FILE *file, unsigned n) {
  char text[32];
  show("fprintf", fprintf(file, "%*u", (int)(n % 5000), n));
  show("ftell", ftell(file));
  show("fseek", fseek(file, -(long)(n % 20), SEEK_END));
  show_bytes("read back", text, fread(text, 1, sizeof text, file));
  show("fclose", fclose(file));
}

static inline void use_tmpfile(unsigned n) { write_and_read(tmpfile(), n); }

/* The file may be left behind, and the next run must not see it. */
static inline void use_named_file(unsigned n) {
  show("access", access("/tmp/differential-journal", F_OK));
  write_and_read(fopen("/tmp/differential-journal", "a+"), n);
  if (n % 3 == 0) show("remove", remove("/tmp/differential-journal"));
}

/* ---- The heap ---- */

static struct block {
  char *bytes;
  size_t size;
} blocks[4];

static inline size_t size_for(unsigned n) { return 1 + (n % 13 ? n % 300 : 200000 + n); }

static inline void replace(unsigned n, char *bytes, size_t size) {
  struct block *block = &blocks[n % 4];
  free(block->bytes);
  *block = (struct block){bytes, size};
  show("alignment", (long)((uintptr_t)bytes % 16));
  show_bytes("start", bytes, size < 8 ? size : 8);
  show("end", bytes[size - 1]);
}

static inline void allocate(unsigned n) {
  replace(n, memset(malloc(size_for(n)), (int)n, size_for(n)), size_for(n));
}

static inline void allocate_zeros(unsigned n) { replace(n, calloc(size_for(n), 2), 2 * size_for(n)); }

static inline void resize(unsigned n) {
  struct block old = blocks[n % 4];
  size_t size = size_for(n / 4);
  char *bytes = realloc(old.bytes, size);
  if (size > old.size) memset(bytes + old.size, '+', size - old.size);
  blocks[n % 4].bytes = NULL;
  replace(n, bytes, size);
}

static inline void duplicate(unsigned n) {
  char *copy = strdup(&"a string to copy"[n % 16]);
  replace(n, copy, strlen(copy) + 1);
}

/* ---- Time ---- */

/* This has no comparison, whose operands would differ from run to run. */
static inline long is_at_least(int64_t value, int64_t least) {
  return (long)((uint64_t)(least - 1 - value) >> 63);
}

static inline int64_t microseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline void nap(unsigned n) {
  long length = n % 2000;
  int64_t before = microseconds(CLOCK_MONOTONIC);
  show("sleep", n % 2 ? usleep((unsigned)length) : nanosleep(&(struct timespec){0, length * 1000}, NULL));
  show("has slept", is_at_least(microseconds(CLOCK_MONOTONIC) - before, length));
  show("bad sleep", nanosleep(&(struct timespec){0, -1}, NULL) * errno);
}

static inline void read_calendar(unsigned n) {
  time_t now = time(NULL), then = (time_t)n * 86400;
  char date[32];
  show("sleep", sleep(0));
  show("clocks agree", is_at_least(microseconds(CLOCK_REALTIME) / 1000000, now));
  show_bytes("date", date, strftime(date, sizeof date, "%F %a", gmtime(&then)));
}

/* ---- Signals ---- */

static volatile sig_atomic_t caught;

static inline void count(int signal) { caught += signal; }

static inline void handle(int signal, int flags) {
  struct sigaction old, action = {.sa_handler = count, .sa_flags = flags};
  show("sigaction", sigaction(signal, &action, &old));
  show("was default", old.sa_handler == SIG_DFL);
}

static inline void raise_handled(unsigned n) {
  int signal = (int[]){SIGUSR1, SIGTERM, SIGPIPE, SIGINT}[n % 4];
  handle(signal, n % 3 ? 0 : (int)SA_RESETHAND);
  show("raise", raise(signal));
  show("caught", caught);
}

static inline void raise_blocked(unsigned n) {
  sigset_t set, old, pending;
  sigemptyset(&set), sigaddset(&set, SIGUSR2);
  handle(SIGUSR2, 0);
  sigprocmask(SIG_BLOCK, &set, &old);
  show("was blocked", sigismember(&old, SIGUSR2));
  raise(SIGUSR2), sigpending(&pending);
  show("pending", sigismember(&pending, SIGUSR2));
  if (n % 2) sigprocmask(SIG_UNBLOCK, &set, NULL);
  show("caught", caught);
}

/* The alarm may be left running, and the next run must not see it. */
static inline void set_alarm(unsigned n) { show("had alarm", is_at_least(alarm(n % 2 * 1000), 1)); }

static inline void await_timer(unsigned n) {
  sigset_t set, old;
  sigemptyset(&set), sigaddset(&set, SIGALRM);
  handle(SIGALRM, 0);
  sigprocmask(SIG_BLOCK, &set, &old);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + n % 2000}, NULL);
  show("sigsuspend", sigsuspend(&old) * errno);
  sigprocmask(SIG_SETMASK, &old, NULL);
  show("caught", caught);
}

static inline void end_sometimes(unsigned n) {
  switch (n % 8) {
    case 0: raise(SIGTERM); break;
    case 1: abort();
    case 2: *(volatile int *)(uintptr_t)(n % 8) = 0; break;
    case 3: exit(digest % 100);
    case 4: _exit(digest % 100);
  }
}

/* ---- A system library ---- */

#ifdef WITH_ZLIB
#include <zlib.h>

static inline void pack(unsigned n) {
  unsigned char text[200], packed[400], again[200];
  uLongf size = fread(text, 1, n % 200, stdin), packed_size = sizeof packed;
  show("compress", compress2(packed, &packed_size, text, size, (int)(n % 10)));
  show_bytes("packed", packed, packed_size);
  if (n % 3 == 0) packed[n % packed_size] ^= 4;
  show("uncompress", uncompress(again, &size, packed, packed_size));
  show("crc32", (long)crc32(0, again, (uInt)size));
}
#endif
