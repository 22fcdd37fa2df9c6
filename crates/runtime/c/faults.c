/* Describes what goes wrong in a run, with its stack, in a table that children share. */

extern const char __executable_start[], __etext[];

enum { MAX_UNWOUND = 4 * MAX_FRAMES, VISITED_PLACES = 1 << 14, FAULT_STEPS = 16000 };

static bool is_in_executable(uintptr_t pc) {
  return pc > (uintptr_t)__executable_start && pc < (uintptr_t)__etext;
}

void __slalom_mark_return(void) { RUN.last_place = (uintptr_t)__builtin_return_address(0); }

/* One thread describes a fault at a time. Returns false if this one is at it already. */
static bool lock_faults(void) {
  uint32_t own = has_other_tasks() ? (uint32_t)SYS(gettid, 0) : 1;
  for (uint32_t holder = 0; !__atomic_compare_exchange_n(&REPORT.fault_filer, &holder, own, false,
                                                         __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
       holder = 0) {
    /* The holder may have been killed. */
    if (holder == own || !has_other_tasks()) return false;
    if (SYS(tkill, holder, 0) == -ESRCH) release(&REPORT.fault_filer);
    SYS(sched_yield, 0);
  }
  return true;
}

static void unlock_faults(bool was_locked_here) {
  if (was_locked_here) release(&REPORT.fault_filer);
}

struct unwinding {
  uint32_t *frames;
  int room, count, seen;
  bool has_reached_top;
};

static void add_frame(struct unwinding *stack, uintptr_t pc) {
  if (is_in_executable(pc) && stack->count < stack->room)
    stack->frames[stack->count++] = (uint32_t)pc;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *argument) {
  struct unwinding *stack = argument;
  int is_exact = 0;
  uintptr_t pc = _Unwind_GetIPInfo(context, &is_exact);
  add_frame(stack, pc - !is_exact);
  stack->has_reached_top |= _Unwind_GetCFA(context) - FIXED.stack_top + PAGE / 4 <= PAGE / 4;
  bool is_done = stack->count == stack->room || ++stack->seen == MAX_UNWOUND;
  return is_done ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* After a jump to nowhere. A call has left its return address, and a return has left nothing. */
static void follow_frame_pointers(struct unwinding *stack, const greg_t *registers) {
  uintptr_t frame[2] = {(uintptr_t)registers[FP], 0};
  try_copy(&frame[1], (const void *)registers[SP], sizeof frame[1]);
  if (!is_in_executable(frame[1])) add_frame(stack, RUN.last_place - 1);
  while (is_in_executable(frame[1]) && stack->seen++ < MAX_FRAMES) {
    add_frame(stack, frame[1] - 1);
    if (!try_copy(frame, (const void *)frame[0], sizeof frame)) break;
  }
}

/* Fills the zeroed `frames` with the calls that have led here. */
static __attribute__((noinline)) void take_stack(uint32_t *frames, int room) {
  struct unwinding stack = {.frames = frames, .room = room};
  bool is_locked = lock_faults();
  PROCESS.is_unwinding = true;
  PROCESS.has_unwound_all = false;
  if (!__builtin_setjmp(PROCESS.unwinding)) {
    _Unwind_Backtrace(visit_frame, &stack);
    PROCESS.has_unwound_all = stack.has_reached_top || stack.count == room || RUN.has_threads;
  }
  PROCESS.is_unwinding = false;
  unlock_faults(is_locked);
}

/* Gives up on a stack whose reading has faulted, if that is what this thread was doing. */
static void escape_from_unwinding(void) {
  if (PROCESS.is_unwinding &&
      (!has_other_tasks() || REPORT.fault_filer == (uint32_t)SYS(gettid, 0)))
    __builtin_longjmp(PROCESS.unwinding, 1);
}

/* Starts a description that has no stack yet. Returns false if none is wanted. */
static bool start_fault(struct fault *fault, enum cause cause) {
  if (RUN.detail == DETAIL_NONE) return false;
  clear(fault, sizeof *fault);
  fault->steps = (uint64_t)steps_taken(), fault->run = RUN.index, fault->cause = cause;
  return true;
}

/* Marks the run as faulty, and starts a description with the present stack if one is wanted. */
static bool begin_fault(struct fault *fault, enum cause cause) {
  REPORT.is_faulty = 1;
  if (!start_fault(fault, cause)) return false;
  take_stack(fault->frames, MAX_FRAMES);
  return true;
}

/* Counts a visit of a place, and gives the count. */
static uint32_t count_visit(uint32_t hash) {
  return ++VISITS[(hash * 0x9e3779b1u >> 16) % VISITED_PLACES];
}

/* Of the visits of one place, only the first few and then fewer and fewer are worth a look. */
static bool is_sampled(uint32_t count) { return count <= 4 || !(count & (count - 1)); }

static inline uint32_t waiting_faults(void) { return REPORT.faults - ORDERS.faults_taken; }

/* Marks the run as faulty, and passes the description on if one is wanted. */
static void file_fault(const struct fault *fault) {
  REPORT.is_faulty = 1;
  if (RUN.detail == DETAIL_NONE) return;
  charge(FAULT_STEPS);
  if (RUN.detail == DETAIL_SAMPLED) {
    uint32_t hash = 2 * fault->cause + !RUN.bad_accesses;
    for (int i = 0; i < 20; i++) hash = (hash ^ fault->frames[i]) * 0x01000193u;
    if (!is_sampled(count_visit(hash))) return;
  }
  bool is_locked = lock_faults();
  if (waiting_faults() < MAX_FAULTS) {
    copy(&FAULTS[REPORT.faults % MAX_FAULTS], fault, sizeof *fault);
    __atomic_fetch_add(&REPORT.faults, 1, __ATOMIC_RELEASE);
  }
  unlock_faults(is_locked);
}

/* Files a fault of which there is only its cause, a text and the stack to tell. */
static void report_fault(enum cause cause, const char *text) {
  struct fault fault;
  if (!begin_fault(&fault, cause)) return;
  APPEND(fault.text, text);
  file_fault(&fault);
}
