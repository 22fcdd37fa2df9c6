/* Runs a program once for each line of the file `values`, and writes gcov's counters.

   Each test runs in a child. The counters are shared with the parent, which writes them, so they
   survive a crash, a damaged heap and a timeout. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TEST_SECONDS = 3, TICKS_A_SECOND = 1000 };

extern const char *bench_values;
/* counters.ld puts the counters on pages of their own, between these two. */
extern char bench_counters[], bench_counters_end[];
void __gcov_dump(void);

static void await(pid_t child) {
  for (int tick = 0; tick < TEST_SECONDS * TICKS_A_SECOND; tick++) {
    if (waitpid(child, NULL, WNOHANG) != 0) return;
    usleep(1000000 / TICKS_A_SECOND);
  }
  kill(child, SIGKILL);
  waitpid(child, NULL, 0);
}

/* Returns in each child, which then goes on to the program's constructors and `main`. */
__attribute__((constructor(101))) static void run_tests(void) {
  const int access = PROT_READ | PROT_WRITE;
  size_t size = (size_t)(bench_counters_end - bench_counters);
  int shared = MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED;
  if (mmap(bench_counters, size, access, shared, -1, 0) == MAP_FAILED) _exit(1);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  setrlimit(RLIMIT_AS, &(struct rlimit){2u << 30, 2u << 30});

  int file = open("values", O_RDONLY), nothing = open("/dev/null", O_RDWR);
  off_t left = lseek(file, 0, SEEK_END);
  char *line = left == 0 ? NULL : mmap(NULL, (size_t)left, access, MAP_PRIVATE, file, 0);
  if (left < 0 || line == MAP_FAILED) _exit(1);
  for (char *end; left > 0 && (end = memchr(line, '\n', (size_t)left)); line = end + 1) {
    left -= end + 1 - line;
    *end = '\0';
    pid_t child = fork();
    if (child < 0) _exit(1);
    if (child == 0) {
      setsid();
      for (int stream = 0; stream < 3; stream++) dup2(nothing, stream);
      bench_values = line;
      return;
    }
    await(child);
  }
  __gcov_dump();
  _exit(0);
}

/* Runs after the program's destructors, and keeps a child from reaching gcov's. */
__attribute__((destructor(101))) static void leave(void) { _exit(0); }
