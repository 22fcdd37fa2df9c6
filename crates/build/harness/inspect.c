/* The harness of the build in which findings are confirmed: a server that forks a worker for each
   batch of inputs. The server never runs the program's code, so every worker is a fresh process. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unwind.h>

#include "streams.c"

#include "inspect/protocol.h"

#include "inspect/worker.c"

#include "inspect/values.c"

#include "inspect/reports.c"

#include "inspect/hangs.c"

#include "inspect/sanitizers.c"

/* SERVER_FORK tells the sandbox that a fork is Slalom's own, as in the runtime. */
enum { CHANNEL = 3, SERVER_FORK = 0x51a10f0c, LONGEST_TICK_MS = 25, UNANSWERED_CHECKS = 40 };

static void receive(void *to, size_t size) {
  for (ssize_t count; size; size -= (size_t)count, to = (char *)to + count)
    if ((count = read(CHANNEL, to, size)) <= 0) _exit(0);
}

static void send_back(const void *from, size_t size) {
  for (ssize_t count; size; size -= (size_t)count, from = (const char *)from + count)
    if ((count = write(CHANNEL, from, size)) <= 0) _exit(0);
}

static void *map(size_t size, int sharing) {
  int flags = sharing | MAP_ANONYMOUS | MAP_NORESERVE;
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) _exit(errno);
  return memory;
}

struct look {
  bool is_asleep;
  uint64_t resident_bytes;
};

static struct look look_at(pid_t worker) {
  enum { FIELDS_TO_RESIDENT = 22 };
  char text[1024] = {0};
  snprintf(text, sizeof text, "/proc/%d/stat", (int)worker);
  int file = open(text, O_RDONLY);
  ssize_t size = read(file, text, sizeof text - 1);
  close(file);
  const char *name_end = size > 0 ? strrchr(text, ')') : NULL, *field = name_end;
  for (int i = 0; field && i < FIELDS_TO_RESIDENT; i++) field = strchr(field + 1, ' ');
  if (!field) return (struct look){0};
  return (struct look){name_end[2] == 'S', strtoull(field, NULL, 10) * 4096};
}

/* Waits for a worker, and asks it four times in each span of the time limit whether it hangs. A
   signal would end some waits, so one that sleeps gets none until its time is up. */
static void supervise(pid_t worker, const sigset_t *child_ended) {
  uint64_t interval = orders.milliseconds / CHECKS_IN_LIMIT + 1, awake = 0, asleep = 0;
  uint64_t tick = interval < LONGEST_TICK_MS ? interval : LONGEST_TICK_MS;
  uint32_t answers = shared->answers, runs = 0, unanswered = 0;
  while (!waitpid(worker, NULL, WNOHANG)) {
    if (sigtimedwait(child_ended, NULL, &(struct timespec){.tv_nsec = (long)tick * 1000000}) > 0)
      continue;
    struct look look = look_at(worker);
    asleep = look.is_asleep && runs == shared->head.runs ? asleep + tick : 0;
    runs = shared->head.runs;
    shared->is_blocked = asleep > orders.milliseconds;
    if (shared->is_blocked || (!look.is_asleep && (awake += tick) >= interval)) {
      awake = 0;
      unanswered = answers == shared->answers ? unanswered + 1 : 0;
      answers = shared->answers;
      kill(worker, CHECK_SIGNAL);
    }
    /* With a sanitizer there is no cap on address space to bound the memory. */
    if (unanswered > UNANSWERED_CHECKS || look.resident_bytes > 2 * orders.memory + (256u << 20)) {
      shared->head.stalls++;
      kill(worker, SIGKILL);
    }
  }
  shared->is_blocked = false;
}

static void run_batch(char **argv, char **envp, const sigset_t *child_ended) {
  shared->head = (struct results){0};
  while (has_more_to_run()) {
    uint32_t started = shared->head.runs;
    shared->head.processes++;
    pid_t worker = (pid_t)syscall(SYS_fork, SERVER_FORK);
    if (worker < 0) _exit(errno);
    if (!worker) {
      close(CHANNEL);
      sigprocmask(SIG_UNBLOCK, child_ended, NULL);
      work(argv, envp);
    }
    supervise(worker, child_ended);
    /* A wild write may have hit the count. */
    if (shared->head.runs <= started) shared->head.runs = started + 1;
  }
}

int main(int argc, char **argv, char **envp) {
  (void)argc;
  shared = map(sizeof *shared, MAP_SHARED);
  snapshot = map(sizeof *snapshot, MAP_PRIVATE);
  __slalom_list_globals();
  catch_fatal_signals(map(SIGNAL_STACK_SIZE, MAP_PRIVATE), argv);
  catch_checks();
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, NULL);
  for (;;) {
    receive(&orders, sizeof orders);
    size_t size = (size_t)orders.size;
    void *memory = map(size, MAP_PRIVATE);
    receive(memory, size);
    requests = memory;
    run_batch(argv, envp, &child_ended);
    munmap(memory, size);

    struct results head = shared->head;
    if (head.reports > MAX_REPORTS) head.reports = MAX_REPORTS;
    if (head.value_bytes > MAX_VALUE_BYTES) head.value_bytes = 0;
    send_back(&head, sizeof head);
    send_back(shared->reports, head.reports * sizeof *shared->reports);
    send_back(shared->values, head.value_bytes);
  }
}
