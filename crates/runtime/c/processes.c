/* The program's threads and children. */

enum { THREAD_SIGNAL_STACK = 128 << 10 };

__attribute__((used)) static void begin_thread(void) __asm__("slalom_begin_thread");

static void begin_thread(void) {
  intercept_system_calls();
  stack_t stack;
  if (SYS(sigaltstack, NULL, &stack) || !(stack.ss_flags & SS_DISABLE)) return;
  long memory = map_zeroed(NULL, THREAD_SIGNAL_STACK);
  if (!is_error(memory)) use_signal_stack((void *)memory, THREAD_SIGNAL_STACK);
}

/* A thread's signal stack goes with it. */
static void end_thread(void) {
  stack_t stack;
  if (SYS(sigaltstack, (&(stack_t){.ss_flags = SS_DISABLE}), &stack)) return;
  if (stack.ss_size == THREAD_SIGNAL_STACK) SYS(munmap, stack.ss_sp, stack.ss_size);
}

static long emulate_clone(const struct call *call, const ucontext_t *context) {
  require_worker();
  make_dirty();
  long flags = call->number == SYS_clone && call->arguments[1] ? call->arguments[0] : 0;
  charge(flags & CLONE_VM ? process_steps() / 8 : process_steps());
  *(flags & CLONE_THREAD ? &RUN.has_threads : &RUN.has_children) = true;
  if (!(flags & CLONE_THREAD)) note_escape(NULL);
  if (observes() && !CALLS.id) note(NOTE_TASK, 0, 0);
  long result = start_child(*call, context);
  if (!result) PROCESS.own_id = (pid_t)SYS(getpid, 0);
  return result;
}

/* Nothing can catch SIGKILL, so a program that sends it to itself is ended before the call. */
static long emulate_kill(const struct call *call) {
  require_worker();
  make_dirty();
  RUN.awaits_signals = true;
  long receiver = call->arguments[0], signal = call->arguments[call->number == SYS_tgkill ? 2 : 1];
  if (signal == SIGKILL && (!receiver || receiver == PROCESS.worker)) {
    struct fault fault;
    if (begin_fault(&fault, CAUSE_SIGNAL)) fault.signal = SIGKILL, file_fault(&fault);
    if (is_worker()) finish(END_SIGNAL, SIGKILL);
  }
  return supervised_call(call);
}

/* The sandbox has not hindered children that succeed, whatever it has refused them. */
static long emulate_wait_for_child(struct call call) {
  int status = 0;
  if (!call.arguments[1]) call.arguments[1] = (long)&status;
  long child = system_call(&call);
  if (child <= 0 || !REPORT.hindered_children) return child;
  RUN.has_failed_child |= *(const int *)call.arguments[1] != 0;
  if (!RUN.has_failed_child) REPORT.hindered_children = 0;
  return child;
}

/* Gives the children that the program has not waited for a moment to crash. */
static void wait_for_children(void) {
  for (int rounds = 0; rounds < 100; rounds++) {
    long ended = SYS(wait4, -1, NULL, WNOHANG | __WALL, NULL);
    if (ended < 0) return;
    if (!ended) SYS(nanosleep, (&(struct timespec){.tv_nsec = 1000000}), NULL);
  }
}
