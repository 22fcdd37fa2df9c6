/* The program's threads and children. The kernel does not pass the interception on to them. */

enum { THREAD_SIGNAL_STACK = 128 << 10 };

/* Has the kernel turn this thread's system calls into SIGSYS, and says whether it can. */
static bool intercept_system_calls(void) {
  return !SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, gate_start,
              gate_end - gate_start, NULL);
}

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

/* A child with a stack of its own cannot return from the handler of its parent's call. So that
   stack gets what it takes to resume the program. Returns the stack's new top, or 0. */
static long prepare_stack(long top, const ucontext_t *context) {
  struct {
    long unused[GATE_WORDS + 1];
    greg_t registers[RESUMED_REGISTERS];
  } frame;
  frame.unused[GATE_WORDS] = (long)resume_thread;
  copy(frame.registers, context->uc_mcontext.gregs, sizeof frame.registers);
  frame.registers[RESULT] = 0;
  top -= (long)sizeof frame;
  /* A handler starts with the default rounding, and a thread is to inherit the program's. */
#ifdef __x86_64__
  __asm__ volatile("ldmxcsr %0; fldcw %1"
                   :
                   : "m"(context->uc_mcontext.fpregs->mxcsr),
                     "m"(context->uc_mcontext.fpregs->cwd));
#else
  __asm__ volatile("fldcw %0" : : "m"(context->uc_mcontext.fpregs->cw));
#endif
  return try_copy((void *)top, &frame, sizeof frame) ? top : 0;
}

static long emulate_clone(struct call call, const ucontext_t *context) {
  forbid_in_server();
  make_dirty();
  if (call.number != SYS_clone)
    call = (struct call){SYS_clone, {SIGCHLD | (call.number == SYS_vfork ? CLONE_VFORK : 0)}};
  long *flags = &call.arguments[0], *stack = &call.arguments[1];
  /* A child that went on in this handler would overwrite its parent's frame, so it gets a copy. */
  if (!*stack) *flags &= ~CLONE_VM;
  if (*stack && !(*stack = prepare_stack(*stack, context))) return -EFAULT;
  charge(*flags & CLONE_VM ? process_steps() / 8 : process_steps());
  if (!RUN.has_children) REPORT.has_executed = 0;
  *(*flags & CLONE_THREAD ? &RUN.has_threads : &RUN.has_children) = true;
  long result = system_call(&call);
  if (!result) {
    intercept_system_calls();
    PROCESS.own_id = (pid_t)SYS(getpid, 0);
  }
  return result;
}

/* A program that was started by `exec` has none of the files that it was meant to see. */
static long emulate_wait_for_child(const struct call *call) {
  make_dirty();
  long result = system_call(call);
  if (result > 0 && REPORT.has_executed) excuse_giving_up();
  return result;
}

/* Nothing can catch SIGKILL, so a program that sends it to itself is ended before the call. */
static long emulate_kill(const struct call *call) {
  forbid_in_server();
  make_dirty();
  RUN.awaits_signals = true;
  long receiver = call->arguments[0], signal = call->arguments[call->number == SYS_tgkill ? 2 : 1];
  if (signal == SIGKILL && (!receiver || receiver == PROCESS.worker)) {
    struct fault fault;
    if (begin_fault(&fault, BY_SIGNAL)) fault.signal = SIGKILL, file_fault(&fault);
    if (is_worker()) finish(END_SIGNAL, SIGKILL);
  }
  return system_call(call);
}

/* Gives the children that the program has not waited for a moment to crash. */
static void wait_for_children(void) {
  for (int rounds = 0; rounds < 100; rounds++) {
    long ended = SYS(wait4, -1, NULL, WNOHANG | __WALL, NULL);
    if (ended < 0) return;
    if (!ended) SYS(nanosleep, (&(struct timespec){.tv_nsec = 1000000}), NULL);
  }
}
