/* Takes stacks and files reports: of signals, aborts and failed assertions. */

#ifdef __x86_64__
enum { PC = REG_RIP, SP = REG_RSP, FP = REG_RBP };
#else
enum { PC = REG_EIP, SP = REG_ESP, FP = REG_EBP };
#endif

enum { SIGNAL_STACK_SIZE = 256 << 10, FAULT_WAS_WRITE = 2, MAX_UNWOUND = 4 * MAX_FRAMES };

extern const char __executable_start[], __etext[];
/* Where glibc keeps what it said before it aborted, if this version does. */
static const struct {
  unsigned size;
  char text[];
} *const *last_words;

static uintptr_t stack_top, stack_size;
/* Where to go on if the stack is so broken that reading it faults. */
static sigjmp_buf broken_stack;
static volatile bool is_unwinding;

static bool is_in_executable(uintptr_t pc) {
  return pc > (uintptr_t)__executable_start && pc < (uintptr_t)__etext;
}

struct unwinding {
  uint32_t *frames;
  int count, seen;
};

static void add_frame(struct unwinding *stack, uintptr_t pc) {
  if (is_in_executable(pc) && stack->count < MAX_FRAMES) stack->frames[stack->count++] = (uint32_t)pc;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument) {
  struct unwinding *stack = argument;
  int is_exact = 0;
  uintptr_t pc = _Unwind_GetIPInfo(context, &is_exact);
  add_frame(stack, pc - !is_exact);
  bool is_done = stack->count == MAX_FRAMES || ++stack->seen == MAX_UNWOUND;
  return is_done ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* After a jump to nowhere. A call has left its return address, and a return has left nothing. */
static void follow_frame_pointers(struct unwinding *stack, const greg_t *registers) {
  uintptr_t caller = *(const uintptr_t *)registers[SP];
  add_frame(stack, (is_in_executable(caller) ? caller : run.last_return) - 1);
  const uintptr_t *frame = (const uintptr_t *)registers[FP];
  for (; is_in_executable(caller) && stack->seen++ < MAX_FRAMES; frame = (const uintptr_t *)*frame)
    add_frame(stack, (caller = frame[1]) - 1);
}

static void take_stack(struct report *report, const greg_t *lost) {
  struct unwinding stack = {.frames = report->frames};
  is_unwinding = true;
  if (!sigsetjmp(broken_stack, 0)) {
    if (lost) follow_frame_pointers(&stack, lost);
    else _Unwind_Backtrace(visit_frame, &stack);
  }
  is_unwinding = false;
}

static struct report begin_report(enum cause cause, const greg_t *lost) {
  struct report report = {.steps = (uint64_t)steps(), .run = shared->head.runs - 1, .cause = cause};
  take_stack(&report, lost);
  shared->head.faults++;
  return report;
}

/* Counts a visit of a place, and gives the count. */
static uint32_t count_visit(uint32_t hash) { return ++shared->counts[hash * 0x9e3779b1u >> 16]; }

/* Of the visits of one place, only the first few and then fewer and fewer are worth a look. */
static bool is_worth_a_look(uint32_t count) { return count <= 4 || !(count & (count - 1)); }

static void file_report(const struct report *report) {
  if (!run.is_active || !is_worker() || shared->head.reports >= MAX_REPORTS) return;
  if (!orders.thorough) {
    uint32_t hash = 2 * report->cause + !run.bad_accesses;
    for (int i = 0; i < 12; i++) hash = (hash ^ report->frames[i]) * 0x01000193u;
    if (!is_worth_a_look(count_visit(hash))) return;
  }
  copy(&shared->reports[shared->head.reports++], report, sizeof *report);
}

static void set_text(char *to, size_t room, const char *text) {
  for (size_t i = 0; text && i + 1 < room && text[i]; i++) to[i] = text[i];
}

/* Only a dirty run can have a handler for the signal. */
_Noreturn void REPLACE(abort)(void) {
  if (__slalom_dirty) abort();
  struct report report = begin_report(BY_ABORT, NULL);
  file_report(&report);
  finish();
}

_Noreturn void REPLACE(__assert_fail)(const char *condition) {
  struct report report = begin_report(BY_ASSERTION, NULL);
  set_text(report.text, sizeof report.text, condition);
  file_report(&report);
  finish();
}

_Noreturn void REPLACE(__assert)(const char *condition) { REPLACE(__assert_fail)(condition); }

/* Called before each return of a function that has an array, which may have overrun. */
void __slalom_returning(void) { run.last_return = (uintptr_t)__builtin_return_address(0); }

static bool is_stack_overflow(uintptr_t address, uintptr_t stack_pointer) {
  if (address - stack_top < stack_size) return false;
  bool is_past_the_end = address < stack_top - stack_size + (256 << 10) && stack_pointer < address;
  return is_past_the_end || address - (stack_pointer - 4096) < 8192;
}

static void on_fatal_signal(int signal, siginfo_t *info, void *context) {
  if (is_unwinding) siglongjmp(broken_stack, 1);
  if (!run.is_active) die();
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  uintptr_t address = (uintptr_t)info->si_addr, pc = (uintptr_t)registers[PC];
  bool has_address = signal == SIGSEGV && info->si_code > 0 && info->si_code != SI_KERNEL;
  bool is_lost = has_address && address == pc;
  bool is_full = has_address && !is_lost && is_stack_overflow(address, (uintptr_t)registers[SP]);
  enum cause cause = is_full ? BY_FULL_STACK : signal == SIGABRT ? BY_ABORT : BY_SIGNAL;
  struct report report = begin_report(cause, is_lost ? registers : NULL);
  report.signal = (uint32_t)signal;
  report.address = address, report.size = has_address;
  report.is_write = (registers[REG_ERR] & FAULT_WAS_WRITE) != 0;
  if (is_lost) set_text(report.kind, sizeof report.kind, "jump");
  if (signal == SIGABRT && last_words && *last_words)
    set_text(report.text, sizeof report.text, (*last_words)->text);
  file_report(&report);
  /* Filling the stack is slow, the more so where a step is. */
  if (is_full) shared->head.allocated += stack_size / 8 * orders.step_time;
  /* Other faults may have left memory in any state. */
  if (signal == SIGFPE || (has_address && address < 4096 && is_in_executable(pc))) finish();
  die();
}

/* With SA_NODEFER no signal is blocked in the handler, so it can be left by a plain jump. */
static void catch_fatal_signals(void *signal_stack, void *top) {
  last_words = dlsym(RTLD_DEFAULT, "__abort_msg");
  struct rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  stack_top = (uintptr_t)top, stack_size = (uintptr_t)limit.rlim_cur;
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
  struct sigaction action = {.sa_sigaction = on_fatal_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) sigaction(signals[i], &action, NULL);
}
