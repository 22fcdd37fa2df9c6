/* The ways in which a program ends its run: exits, aborts, fatal signals and a full stack. */

#ifdef __x86_64__
#define STACK_REGISTER REG_RSP
#else
#define STACK_REGISTER REG_ESP
#endif

enum { FAULT_WAS_WRITE = 2, SIGNAL_STACK_SIZE = 256 << 10, STACK_RESERVE = 16 << 10 };

#define FATAL_SIGNALS \
  (1u << SIGSEGV | 1u << SIGBUS | 1u << SIGFPE | 1u << SIGILL | 1u << SIGTRAP | 1u << SIGABRT)

struct exit_handler {
  struct exit_handler *next;
  void (*function)(int, void *);
  void *argument;
};

int HOOK(on_exit)(void (*function)(int, void *), void *argument) {
  struct exit_handler *handler = HOOK(malloc)(sizeof *handler);
  if (!handler) return -1;
  *handler = (struct exit_handler){RUN.exit_handlers, function, argument};
  RUN.exit_handlers = handler;
  return 0;
}

static void call_plain_handler(int status, void *function) {
  (void)status;
  ((void (*)(void))function)();
}

int HOOK(atexit)(void (*function)(void)) {
  return HOOK(on_exit)(call_plain_handler, (void *)function);
}

/* Calls the handlers, and then the destructors. Any of them may call `exit` again. */
static inline _Noreturn void exit_normally(enum ending ending, int status) {
  for (struct exit_handler *handler; (handler = RUN.exit_handlers);) {
    RUN.exit_handlers = handler->next;
    handler->function(status, handler->argument);
  }
  if (!RUN.destructed) {
    RUN.destructed = true;
    __slalom_destructors();
  }
  if (DIRTY) fflush(NULL);
  finish(ending, status);
}

_Noreturn void HOOK(exit)(int status) { exit_normally(END_EXITED, status); }
_Noreturn void HOOK(_exit)(int status) { finish(END_EXITED, status); }
_Noreturn void HOOK(_Exit)(int status) { finish(END_EXITED, status); }

/* Only a dirty run can have handlers for it. */
_Noreturn void HOOK(quick_exit)(int status) {
  if (DIRTY) quick_exit(status);
  finish(END_EXITED, status);
}

/* Called when libc exits on the program's behalf, as `err` does. */
static void on_libc_exit(int status, void *unused) {
  (void)unused;
  HOOK(exit)(status);
}

static void on_fatal_signal(int signal, siginfo_t *info, void *context);

/* A dirty run may have a handler for the signal. */
_Noreturn void HOOK(abort)(void) {
  struct sigaction action;
  if (DIRTY && !sigaction(SIGABRT, NULL, &action) && action.sa_sigaction != on_fatal_signal)
    raise(SIGABRT);
  finish(END_ABORTED, 0);
}

_Noreturn void HOOK(__assert_fail)(const char *condition, const char *file, unsigned line,
                                   const char *function) {
  if (ORDERS.show_output)
    dprintf(STDERR_FILENO, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
  HOOK(abort)();
}

_Noreturn void HOOK(__assert)(const char *condition, const char *file, int line) {
  HOOK(__assert_fail)(condition, file, (unsigned)line, "?");
}

_Noreturn void HOOK(__assert_perror_fail)(int error, const char *file, unsigned line,
                                          const char *function) {
  HOOK(__assert_fail)(strerror(error), file, line, function);
}

_Noreturn void HOOK(__stack_chk_fail)(void) { HOOK(abort)(); }

void HOOK(__VERIFIER_assume)(int holds) {
  if (!holds) finish(END_REJECTED, 0);
}

_Noreturn void __slalom_too_deep(void) { finish(END_DEPTH_LIMIT, 0); }

/* The stacks of the program's threads are not checked. */
void __slalom_reserve_stack(size_t size) {
  uintptr_t room = (uintptr_t)__builtin_frame_address(0) - STACK_BOTTOM;
  if (room <= STACK_TOP - STACK_BOTTOM && (room < STACK_RESERVE || size > room - STACK_RESERVE))
    finish(END_MEMORY_LIMIT, 0);
}

void __slalom_zero(void *local, size_t size) {
  charge(zeroing_steps(size));
  zero_memory(local, size);
}

static bool is_stack_overflow(uintptr_t address, uintptr_t stack_pointer) {
  uintptr_t guard = STACK_BOTTOM - STACK_GUARD;
  return address - guard < STACK_GUARD && stack_pointer - guard < STACK_GUARD + STACK_RESERVE;
}

static void on_fatal_signal(int signal, siginfo_t *info, void *context) {
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  bool is_fault = signal == SIGSEGV && info->si_code > 0;
  if (is_fault && registers[REG_ERR] & FAULT_WAS_WRITE && open_page(info->si_addr)) return;
  RUN.extra_steps += SIGNAL_STEPS;
  if (is_fault && is_stack_overflow((uintptr_t)info->si_addr, (uintptr_t)registers[STACK_REGISTER]))
    finish(END_DEPTH_LIMIT, 0);
  finish(signal == SIGABRT ? END_ABORTED : END_SIGNAL, signal);
}

/* With SA_NODEFER no signal is blocked in the handler, so it can be left by a plain jump. */
static void catch_fatal_signals(void) {
  char *memory = map_zeroed(NULL, PAGE + SIGNAL_STACK_SIZE);
  require(memory);
  mprotect(memory, PAGE, PROT_NONE);
  require(!sigaltstack(&(stack_t){.ss_sp = memory + PAGE, .ss_size = SIGNAL_STACK_SIZE}, NULL));
  struct sigaction action = {.sa_sigaction = on_fatal_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  for (int number = 1; number < 32; number++)
    if (FATAL_SIGNALS >> number & 1) sigaction(number, &action, NULL);
}
