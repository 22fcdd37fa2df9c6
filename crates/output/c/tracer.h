/* ---- The process that traces a test ----

   It sees the paths that the test names, and the crashes that its status does not show: those of
   a child, and those that a handler turns into an exit. */

enum { GET_SYSTEM_CALL = 0x420e, CALL_ENTRY = 1, CALL_EXIT = 2, CALL_STOP = SIGTRAP | 0x80 };
enum { MAX_CRASHES = 64 };

/* The crashes from which no handler has returned. One may have been left by `siglongjmp`. */
static struct crash {
  pid_t thread;
  int signal, may_be_left;
} crashes[MAX_CRASHES];

static struct crash *crash_of(pid_t thread) {
  int i;
  for (i = 0; i < MAX_CRASHES; i++)
    if (crashes[i].thread == thread) return &crashes[i];
  return NULL;
}

/* Ends a process that has more memory in use than it may. To get more takes a system call. */
static void check_memory(pid_t thread) {
  char path[64];
  unsigned long pages = 0;
  FILE *file;
  snprintf(path, sizeof path, "/proc/%d/statm", (int)thread);
  if (!(file = fopen(path, "r"))) return;
  if (fscanf(file, "%*s %lu", &pages) == 1 && (uint64_t)pages * (uint64_t)getpagesize() >> 20 >= MEMORY_MIB)
    notes->is_out_of_memory = !kill(thread, SIGKILL);
  fclose(file);
}

/* Fails for a program of another word size, which has other numbers for its calls. */
static int get_call(pid_t thread, struct call *call) {
  static uint32_t machine;
  memset(call, 0, sizeof *call);
  if (trace(GET_SYSTEM_CALL, thread, sizeof *call, (size_t)call) < 0 && errno == EIO)
    notes->is_untraced = 1;
  if (!machine) machine = call->machine;
  return machine && call->machine == machine;
}

/* Says whether to go on tracing the thread. */
static int on_call(pid_t thread) {
  struct crash *crash = crash_of(thread);
  struct call call;
  int returns;
  if (!get_call(thread, &call)) return 1;
  if (call.stage == CALL_EXIT) restore_call(thread), leave_call(thread, (long)call.number);
  if (call.stage != CALL_ENTRY) return 1;
  enter_call(thread, &call);
  on_paths(thread, &call);
  if (current->is_slow || is_kind(current, "out-of-memory")) check_memory(thread);
  returns = call.number == SYS_rt_sigreturn;
#ifdef SYS_sigreturn
  returns |= call.number == SYS_sigreturn;
#endif
  if (crash && returns) crash->thread = 0;
  if (crash && call.number == SYS_rt_sigprocmask && call.arguments[0] == SIG_SETMASK)
    crash->may_be_left = 1;
  /* LeakSanitizer is about to trace the process itself. */
  return call.number != SYS_prctl || call.arguments[0] != PR_SET_PTRACER;
}

static void on_signal(pid_t thread, int number) {
  struct crash *crash = crash_of(thread) ? crash_of(thread) : crash_of(0);
  if (!crash || !is_crash(number)) return;
  crash->thread = thread;
  crash->signal = number;
  crash->may_be_left = 0;
}

static void resume(pid_t thread, int status) {
  static int has_options;
  int number = WSTOPSIG(status), event = status >> 16;
  unsigned long started = 0;
  struct call call;
  add_thread(thread);
  if (event && event != PTRACE_EVENT_EXEC && !trace(PTRACE_GETEVENTMSG, thread, 0, (size_t)&started))
    add_thread((pid_t)started);
  if (notes->has_own_clock && (!has_options || event == PTRACE_EVENT_EXEC) && get_call(thread, &call))
    hide_vdso(thread, (size_t)call.stack);
  if (!has_options++) {
    trace(PTRACE_SETOPTIONS, thread, 0,
          PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
              PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
    number = 0;
  }
  if (number == CALL_STOP && !on_call(thread)) {
    trace(PTRACE_DETACH, thread, 0, 0);
    return;
  }
  /* Each new thread starts with a SIGSTOP, and each event comes as a SIGTRAP. */
  if (number == CALL_STOP || number == SIGSTOP || event) number = 0;
  on_signal(thread, number);
  trace(PTRACE_SYSCALL, thread, 0, (size_t)number);
}

/* Runs `test` in a child of this process, and fills in the notes. */
static __attribute__((noreturn)) void trace_test(const struct test *test) {
  static const struct timespec moment = {0, 200000};
  double deadline = 0;
  sigset_t all, events;
  pid_t child, thread;
  int status = 0, i;
  current = test;
  sigemptyset(&events);
  sigaddset(&events, SIGCHLD);
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  if ((child = fork()) < 0) cannot("start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (trace(PTRACE_TRACEME, 0, 0, 0)) notes->is_untraced = 1;
    become(test);
  }
  while (!notes->has_status || now() < deadline) {
    int looks_again = notes->has_status || pass_time();
    if ((thread = waitpid(-1, &status, __WALL | (looks_again ? WNOHANG : 0))) < 0) break;
    if (thread == 0) {
      sigtimedwait(&events, NULL, &moment);
    } else if (WIFSTOPPED(status)) {
      resume(thread, status);
    } else {
      struct crash *crash = crash_of(thread);
      remove_thread(thread);
      if (crash && crash->may_be_left && status == 0) crash->thread = 0;
      if (thread != child) continue;
      notes->status = status;
      notes->has_status = 1;
      /* The children that it has not waited for get a moment to crash. */
      deadline = now() + (test->kind ? time_limit / 10 : 0);
    }
  }
  for (i = 0; i < MAX_CRASHES; i++)
    if (crashes[i].thread) notes->crash = crashes[i].signal;
  _exit(notes->has_status ? 0 : CANNOT_START);
}
