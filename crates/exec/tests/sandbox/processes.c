/* Actions on the probe's own processes, threads and resources. */
#include "probe.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* Well above the cap on processes, and harmless if the cap fails. */
enum { MANY = 600, RUNTIME_FORK = 0x51a10f0c };

/* Long enough for any test, and no process stays for ever if one fails. */
static void *linger(void *unused) {
  sleep(120);
  _exit(unused != NULL);
}

static void *same(void *value) { return value; }

static int status_of(pid_t child) {
  int status;
  NEED(child > 0 && waitpid(child, &status, 0) == child);
  return status;
}

static volatile sig_atomic_t caught;
static void catch(int signal) { caught = signal; }

static int ordinary_work(void) {
  NEED(signal(SIGUSR1, catch) != SIG_ERR && raise(SIGUSR1) == 0 && caught == SIGUSR1);
  NEED(kill(getpid(), SIGUSR1) == 0 && kill(0, SIGUSR1) == 0);
  pid_t child = fork();
  if (child == 0)
    linger(NULL);
  NEED(child > 0 && kill(child, SIGTERM) == 0 && WTERMSIG(status_of(child)) == SIGTERM);

  pthread_t thread;
  void *result;
  NEED(pthread_create(&thread, NULL, same, &child) == 0);
  NEED(pthread_join(thread, &result) == 0 && result == &child);

  char text[8] = "";
  int pair[2];
  NEED(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  NEED(send(pair[0], "x", 1, 0) == 1 && recv(pair[1], text, 1, 0) == 1);
  NEED(WEXITSTATUS(system("echo hello > greeting; exit 7")) == 7);
  /* No pipeline: the end of its first command could interrupt the shell's second fork. */
  FILE *output = popen("cat greeting", "r");
  NEED(output && fgets(text, sizeof text, output) && strcmp(text, "hello\n") == 0);
  return pclose(output) == 0 ? 0 : -1;
}

/* Makes a child, and a grandchild that is an orphan and tries to leave. Reports all three ids. */
static int family(int stay) {
  int ready[2];
  NEED(pipe(ready) == 0 && creat("litter", 0600) >= 0);
  pid_t child = fork(), grandchild;
  if (child == 0) {
    pid_t middle = fork();
    if (middle == 0) {
      if (fork() != 0)
        _exit(0);
      setsid();
      setpgid(0, 0);
      grandchild = getpid();
      NEED(write(ready[1], &grandchild, sizeof grandchild) > 0);
    } else {
      status_of(middle);
    }
    linger(NULL);
  }
  NEED(child > 0 && read(ready[0], &grandchild, sizeof grandchild) > 0);
  dprintf(PASSED, "%d %d %d\n", getpid(), child, grandchild);
  if (stay)
    linger(NULL);
  return 0;
}

static long start_one(const char *how) {
  pthread_t thread;
  pthread_attr_t small;
  NEED(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 20) == 0);
  if (strcmp(how, "thread") == 0)
    return (errno = pthread_create(&thread, &small, linger, NULL)) ? -1 : 1;
  if (strcmp(how, "raw") == 0)
    return syscall(SYS_fork, 0);
  return strcmp(how, "runtime") == 0 ? syscall(SYS_fork, RUNTIME_FORK) : fork();
}

/* Reports how many tasks could be alive at once. */
static int crowd(const char *how) {
  int count = 0;
  long started = 0;
  for (; count < MANY && (started = start_one(how)) >= 0; count++)
    if (started == 0)
      linger(NULL);
  int error = errno;
  dprintf(PASSED, "%d\n", count);
  errno = error;
  return started < 0 ? -1 : 0;
}

/* Never has more than a few processes alive, but each round leaves an orphan. */
static int one_after_another(void) {
  for (int round = 0; round < MANY; round++) {
    int ends[2];
    NEED(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0)
      _exit(fork() < 0);
    NEED(close(ends[1]) == 0 && read(ends[0], &round, 1) == 0 && close(ends[0]) == 0);
    NEED(status_of(child) == 0);
  }
  return 0;
}

static int map(size_t megabytes) {
  int kind = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  return mmap(NULL, megabytes << 20, PROT_READ | PROT_WRITE, kind, -1, 0) == MAP_FAILED ? -1 : 0;
}

static int open_many(void) {
  for (int count = 0; count < 1000; count++)
    if (dup(0) < 0)
      return -1;
  return 0;
}

static int describe(void) {
  struct rlimit stack, core;
  cpu_set_t cores;
  NEED(getrlimit(RLIMIT_STACK, &stack) == 0 && getrlimit(RLIMIT_CORE, &core) == 0);
  NEED(stack.rlim_cur == 8 << 20 && core.rlim_max <= 1);
  NEED(getpgrp() == getpid() && getchar() == EOF && signal(SIGPIPE, SIG_DFL) == SIG_DFL);
  for (int descriptor = PASSED + 1; descriptor < 256; descriptor++)
    NEED(fcntl(descriptor, F_GETFD) < 0);
  NEED(sched_getaffinity(0, sizeof cores, &cores) == 0);
  dprintf(PASSED, "%p %p cores=%d", (void *)&stack, malloc(1), CPU_COUNT(&cores));
  for (char **entry = environ; *entry; entry++)
    dprintf(PASSED, " %s", *entry);
  return 0;
}

static int speak(void) {
  NEED(ftruncate(1, 0) < 0);
  fputs("to stderr\n", stderr);
  return puts("to stdout");
}

static int act(const char *action, const char *first, const char *second) {
  (void)second;
  ACTION("ordinary-work", ordinary_work());
  ACTION("abort", (abort(), 0));
  ACTION("setsid", setsid());
  ACTION("setpgid", setpgid(0, 0));
  ACTION("family-stays", family(1));
  ACTION("family-leaves", family(0));
  ACTION("crowd", crowd(first));
  ACTION("one-after-another", one_after_another());
  ACTION("map", map(atoi(first)));
  ACTION("write-far", pwrite(creat("big", 0600), "x", 1, 1 << 30));
  ACTION("reserve-far", fallocate(creat("big", 0600), FALLOC_FL_KEEP_SIZE, 1 << 30, 1));
  ACTION("open-many", open_many());
  ACTION("raise-limit", setrlimit(RLIMIT_NOFILE, &(struct rlimit){1000, 1000}));
  ACTION("describe", describe());
  ACTION("status", system("cat /proc/self/status >&3"));
  ACTION("speak", speak());
  return NO_SUCH_ACTION;
}
