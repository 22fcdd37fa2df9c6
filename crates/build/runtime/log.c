/* The event log, its step limit, and handing the turn to the executor. */

#define EVENT_SIZE ((uint32_t)sizeof(struct slalom_event))

static inline void record(uint32_t outcome, uint32_t context, uint64_t left, uint64_t right) {
  uint32_t cursor = REPORT.cursor;
  *(struct slalom_event *)(uintptr_t)cursor = (struct slalom_event){outcome, context, left, right};
  __atomic_signal_fence(__ATOMIC_RELEASE);
  REPORT.cursor = cursor + EVENT_SIZE;
}

void __slalom_record64(uint32_t outcome, uint32_t context, uint64_t left, uint64_t right) {
  record(outcome, context, left, right);
}

void __slalom_record32(uint32_t outcome, uint32_t context, uint32_t left, uint32_t right) {
  record(outcome, context, left, right);
}

void __slalom_mark(uint32_t outcome) { record(outcome, 0, 0, 0); }

/* Extends a view of the shared file to `size` bytes. The rest stays unmapped, so that stray
   pointers fault as they do in a plain build. */
static void extend_view(uint32_t offset, size_t *mapped, size_t size) {
  size = round_up(size, PAGE);
  if (size <= *mapped) return;
  require(mremap((void *)SHARED(offset), *mapped, size, 0) != MAP_FAILED);
  *mapped = size;
}

/* Gives the executor the turn and waits for it to come back, with an empty log. */
static COLD void hand_over(enum pause pause) {
  int saved_errno = errno;
  uint32_t turn = ORDERS.turn;
  REPORT.pause = pause;
  __atomic_store_n(&REPORT.turn, turn, __ATOMIC_RELEASE);
  syscall(SYS_futex, &REPORT.turn, FUTEX_WAKE, 1, NULL);
  while (__atomic_load_n(&ORDERS.turn, __ATOMIC_ACQUIRE) == turn)
    syscall(SYS_futex, &ORDERS.turn, FUTEX_WAIT, turn, NULL);
  REPORT.cursor = LOG_START;
  extend_view(DOMAINS_OFFSET, &WORKER.domains_mapped, ORDERS.readers * sizeof *DOMAINS);
  /* A read loads eight bytes, whatever its size. */
  extend_view(INPUTS_OFFSET, &WORKER.inputs_mapped, ORDERS.inputs_size + sizeof(uint64_t));
  errno = saved_errno;
}

static inline bool log_is_full(void) { return REPORT.cursor - LOG_START >= ORDERS.log_size; }

/* Puts the limit where the log is full or the run's steps are used up, whichever comes first. So a
   run ends at the same check wherever in the log it started. */
static inline void set_limit(int64_t steps_left) {
  uint32_t cursor = REPORT.cursor, full = LOG_START + ORDERS.log_size;
  uint32_t last_step =
      steps_left < ORDERS.log_size ? cursor + (uint32_t)steps_left * EVENT_SIZE : full;
  REPORT.counted = cursor;
  REPORT.steps_left = steps_left;
  REPORT.limit = last_step < full ? last_step : full;
}

/* Returns false if the run has no steps left. */
static bool make_room(enum pause pause) {
  int64_t steps_left = REPORT.steps_left - (REPORT.cursor - REPORT.counted) / EVENT_SIZE;
  if (steps_left <= 0) return false;
  if (log_is_full()) hand_over(pause);
  set_limit(steps_left);
  return true;
}

/* Keeps out the run's other threads, its children and its signal handlers. Only a dirty run can
   have any. */
static void lock_log(sigset_t *old_mask) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, old_mask);
  acquire(&REPORT.lock);
}

static COLD bool make_room_in_dirty_run(void) {
  sigset_t old_mask;
  lock_log(&old_mask);
  bool goes_on = make_room(PAUSE_IN_DIRTY_RUN);
  release(&REPORT.lock);
  sigprocmask(SIG_SETMASK, &old_mask, NULL);
  return goes_on;
}

void __slalom_flush(void) {
  if (!(DIRTY ? make_room_in_dirty_run() : make_room(PAUSE_IN_CLEAN_RUN)))
    finish(END_STEP_LIMIT, 0);
  if (RUN.batch != ORDERS.batch) leave_run();
}
