/* Signals. The kernel has the runtime's handler for every signal that is fatal or that the program
   handles, and the program's own actions are in a table. So no crash goes unseen. */

#define CRASH_SIGNALS \
  (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGFPE) | BIT(SIGILL) | BIT(SIGTRAP) | BIT(SIGABRT))
#define HARMLESS_SIGNALS                                                                      \
  (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH) | BIT(SIGSTOP) | BIT(SIGTSTP) | \
   BIT(SIGTTIN) | BIT(SIGTTOU))
/* The runtime depends on these, so they are never blocked or ignored. */
#define OWN_SIGNALS (BIT(SIGSYS) | BIT(SIGSEGV) | BIT(INTERRUPT_SIGNAL))

enum { INTERRUPT_SIGNAL = SIGURG, FAULT_WAS_WRITE = 2, STACK_GUARD = 16 << 20 };

static void on_system_call(int signal, siginfo_t *info, void *context);
static void on_interrupt(void);

/* The snapshot's table is write-protected, so a wild write spoils no action for a later run. */
static const struct action *action_of(int signal) {
  return &(RUN.changed_actions & BIT(signal) ? PROCESS.actions : FIXED.actions)[signal];
}

static void set_action(int signal, struct action action) {
  PROCESS.actions[signal] = action;
  RUN.changed_actions |= BIT(signal);
}

static bool has_handler(int signal) {
  void *handler = action_of(signal)->handler;
  return handler != (void *)SIG_DFL && handler != (void *)SIG_IGN;
}

/* Whether a handler of a crash is running: those have the signal stack. */
static bool is_in_handler(void) {
  stack_t stack;
  return !SYS(sigaltstack, NULL, &stack) && stack.ss_flags & SS_ONSTACK;
}

static bool is_stack_overflow(uintptr_t address, uintptr_t stack_pointer, uintptr_t frame) {
  /* A return from a smashed frame takes the stack pointer from a frame pointer that is garbage. */
  if (frame - stack_pointer < PAGE && stack_pointer + STACK_RESERVE < FIXED.stack_bottom &&
      !RUN.has_threads)
    return false;
  /* A frame may be larger than the guard, but then the stack pointer has gone past the end too. */
  bool is_main_stack = stack_pointer - (FIXED.stack_bottom - 64 * STACK_GUARD) <
                       FIXED.stack_top - FIXED.stack_bottom + 64 * STACK_GUARD;
  if (is_main_stack && stack_pointer < FIXED.stack_bottom + 2 * STACK_RESERVE)
    return address < FIXED.stack_bottom + 2 * STACK_RESERVE &&
           address + STACK_RESERVE >= stack_pointer;
  return !is_main_stack && RUN.has_threads && address - (stack_pointer - PAGE) < 2 * PAGE;
}

/* What glibc said before it aborted. A plain reference would get a copy that glibc never sets. */
static const struct {
  unsigned size;
  char text[];
} **abort_message;

/* Says whether the signal is a stack overflow, and describes it if that is wanted. */
static bool describe_signal(struct fault *fault, int signal, const siginfo_t *info,
                            const greg_t *registers) {
  uintptr_t address = (uintptr_t)info->si_addr, stack_pointer = (uintptr_t)registers[SP];
  bool is_segv = signal == SIGSEGV && info->si_code > 0;
  bool has_address = is_segv && info->si_code != SI_KERNEL;
  bool is_lost = has_address && address == (uintptr_t)registers[PC];
  /* The kernel gives no address if it finds no room for the frame of another signal. */
  bool is_full = is_segv && !is_lost &&
                 (has_address ? is_stack_overflow(address, stack_pointer, (uintptr_t)registers[FP])
                              : stack_pointer - FIXED.stack_bottom < 2 * STACK_RESERVE);
  if (!start_fault(fault, is_full             ? CAUSE_FULL_STACK
                          : signal == SIGABRT ? CAUSE_ABORT
                                              : CAUSE_SIGNAL))
    return is_full;
  if (is_lost) {
    follow_frame_pointers(&(struct unwinding){.frames = fault->frames, .room = MAX_FRAMES},
                          registers);
    APPEND(fault->kind, "jump");
  } else {
    take_stack(fault->frames, MAX_FRAMES);
    /* Where the stack is wrecked, this is all that is left of the program's frames. */
    uint32_t *end = fault->frames;
    while (*end && end < fault->frames + MAX_FRAMES - 1) end++;
    if (RUN.last_place && !PROCESS.has_unwound_all) *end = (uint32_t)RUN.last_place - 1;
  }
  fault->signal = (uint32_t)signal;
  fault->address = address, fault->size = has_address;
  fault->is_write = has_address && registers[REG_ERR] & FAULT_WAS_WRITE;
  if (signal == SIGABRT && RUN.failed_condition)
    fault->cause = CAUSE_ASSERTION, APPEND(fault->text, RUN.failed_condition);
  else if (signal == SIGABRT && abort_message && *abort_message)
    APPEND(fault->text, (*abort_message)->text);
  return is_full;
}

static COLD _Noreturn void die_by_signal(int signal, const siginfo_t *info, const greg_t *registers,
                                         bool is_nested) {
  struct fault fault;
  bool is_full = describe_signal(&fault, signal, info, registers);
  /* A program may well end its children with other signals. */
  if (RUN.has_handled_fault && is_nested)
    file_fault(&PROCESS.handled_fault);
  else if (CRASH_SIGNALS & BIT(signal) || is_worker())
    file_fault(&fault);
  RUN.extra_steps += SIGNAL_STEPS;
  if (is_full && is_worker()) finish(END_DEPTH_LIMIT, 0);
  finish(signal == SIGABRT ? END_ABORTED : END_SIGNAL, signal);
}

static void install(int signal);

static void call_handler(int signal, siginfo_t *info, ucontext_t *context) {
  struct action action = *action_of(signal);
  void (*handler)(int, siginfo_t *, void *) = action.handler;
  uint64_t blocked = action.mask | (action.flags & SA_NODEFER ? 0 : BIT(signal));
  RUN.changed |= CHANGED_SIGNALS;
  RUN.handled_signals++;
  set_mask(SIG_SETMASK, (set_mask(SIG_BLOCK, 0) | blocked) & ~OWN_SIGNALS);
  if (action.flags & SA_RESETHAND) {
    action.handler = SIG_DFL;
    set_action(signal, action);
    install(signal);
  }
  mark_initialised(info, sizeof *info);
  mark_initialised(context, offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t));
  handler(signal, info, context);
}

static void on_signal(int signal, siginfo_t *info, void *raw_context) {
  ucontext_t *context = raw_context;
  greg_t *registers = context->uc_mcontext.gregs;
  bool is_fault = CRASH_SIGNALS & BIT(signal) && info->si_code > 0;
  if (is_fault) {
    bool is_write = signal == SIGSEGV && registers[REG_ERR] & FAULT_WAS_WRITE;
    if (is_write && (open_page(info->si_addr) || open_data(info->si_addr))) return;
    if (registers[PC] == (greg_t)risky_copy) {
      registers[PC] = (greg_t)failed_copy;
      return;
    }
    escape_from_unwinding();
  }
  if (signal == INTERRUPT_SIGNAL && ORDERS.interrupt) return on_interrupt();

  const stack_t *stack = &context->uc_stack;
  bool is_nested = (uintptr_t)registers[SP] - (uintptr_t)stack->ss_sp < stack->ss_size;
  /* In a plain build, a handler that crashes is not called again. */
  if (!has_handler(signal) || (is_fault && is_nested && RUN.has_handled_fault)) {
    bool is_ignored = action_of(signal)->handler == (void *)SIG_IGN && !is_fault;
    if (is_ignored || HARMLESS_SIGNALS & BIT(signal)) return;
    die_by_signal(signal, info, registers, is_nested);
  }
  bool is_crash = CRASH_SIGNALS & BIT(signal) && !(is_nested && RUN.has_handled_fault);
  if (is_crash) {
    describe_signal(&PROCESS.handled_fault, signal, info, registers);
    RUN.has_handled_fault = true;
    RUN.is_fault_a_probe = signal == SIGILL || RUN.flags & RESULT_IGNORED_INPUT;
  }
  call_handler(signal, info, context);
  /* A handler that returns has repaired the fault, or else it comes again. */
  if (is_crash) RUN.has_handled_fault = false;
}

/* Gives the kernel the action that stands for the program's. */
static void install(int signal) {
  struct action action = *action_of(signal);
  bool is_own = (OWN_SIGNALS | CRASH_SIGNALS) & BIT(signal);
  bool is_fatal = action.handler == (void *)SIG_DFL && !(HARMLESS_SIGNALS & BIT(signal));
  if (is_own) {
    /* With no signal blocked in the handler, it can be left by a plain jump. */
    action.flags = SA_NODEFER | SA_RESTART | (signal == SIGSYS ? 0 : SA_ONSTACK);
    action.mask = 0;
  }
  if (is_own || is_fatal || has_handler(signal)) {
    action.handler = signal == SIGSYS ? on_system_call : on_signal;
    action.flags = (action.flags & ~SA_RESETHAND) | SA_SIGINFO | SA_RESTORER;
    action.restorer = return_from_signal;
    action.mask &= ~OWN_SIGNALS;
  }
  SYS(rt_sigaction, signal, &action, NULL, sizeof action.mask);
}

static void use_signal_stack(void *start, size_t size) {
  SYS(sigaltstack, (&(stack_t){.ss_sp = start, .ss_size = size}), NULL);
}

/* Takes over the actions that the process has started with. */
static void catch_signals(void) {
  if (!IS(FAST)) abort_message = dlsym(RTLD_DEFAULT, "__abort_msg");
  require(map_zeroed(SIGNAL_STACK, SIGNAL_STACK_SIZE));
  use_signal_stack(SIGNAL_STACK, SIGNAL_STACK_SIZE);
  for (int signal = 1; signal < SIGNALS; signal++) {
    SYS(rt_sigaction, signal, NULL, &FIXED.actions[signal], sizeof(uint64_t));
    install(signal);
  }
}

static void snapshot_signals(void) {
  for (int signal = 1; signal < SIGNALS; signal++) FIXED.actions[signal] = *action_of(signal);
  RUN.changed_actions = 0;
  FIXED.signal_mask = set_mask(SIG_BLOCK, 0);
}

static void restore_signals(void) {
  uint64_t left = RUN.changed_actions;
  for (RUN.changed_actions = 0; left; left &= left - 1) install(__builtin_ctzll(left) + 1);
  set_mask(SIG_SETMASK, FIXED.signal_mask);
}

/* ---- The program's system calls ---- */

static long emulate_sigaction(const struct call *call) {
  long signal = call->arguments[0];
  const void *given = (const void *)call->arguments[1];
  void *old = (void *)call->arguments[2];
  bool is_fixed = signal == SIGKILL || signal == SIGSTOP;
  if (signal < 1 || signal >= SIGNALS || (given && is_fixed)) return -EINVAL;
  struct action action, before = *action_of((int)signal);
  if (given && !try_copy(&action, given, sizeof action)) return -EFAULT;
  if (old && !try_copy(old, &before, sizeof before)) return -EFAULT;
  if (!given) return 0;
  RUN.changed |= CHANGED_SIGNALS;
  set_action((int)signal, action);
  install((int)signal);
  /* The child of `posix_spawn` has actions of its own, but its parent's table. */
  if (RUN.has_children && SYS(getpid, 0) != PROCESS.own_id) set_action((int)signal, before);
  return 0;
}

/* Each thread keeps the runtime's signal stack. */
static long emulate_sigaltstack(const struct call *call) {
  stack_t stack;
  SYS(sigaltstack, NULL, &stack);
  void *old = (void *)call->arguments[1];
  return !old || try_copy(old, &stack, sizeof stack) ? 0 : -EFAULT;
}
