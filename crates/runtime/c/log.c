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

void __slalom_mark(uint32_t outcome) {
  if (RUN.detail == DETAIL_NONE)
    record(outcome, 0, 0, 0);
  else
    REPORT.limit -= EVENT_SIZE;
}

/* Extends a view of the shared file to `size` bytes. The rest stays unmapped, so that stray
   pointers fault as they do in a plain build. */
static void extend_view(uint32_t offset, size_t *mapped, size_t size) {
  size = round_up(size, PAGE);
  if (size <= *mapped) return;
  require(SYS(mremap, SHARED(offset), *mapped, size, 0));
  *mapped = size;
}

static void extend_views(void) {
  extend_view(DOMAINS_OFFSET, &PROCESS.domains_mapped, ORDERS.readers * sizeof *DOMAINS);
  /* A read loads eight bytes, whatever its size. */
  extend_view(INPUTS_OFFSET, &PROCESS.inputs_mapped, ORDERS.inputs_size + sizeof(uint64_t));
}

/* Gives the executor the turn and waits for it to come back, with an empty log. */
static COLD void hand_over(enum pause pause, uint32_t status) {
  uint32_t turn = ORDERS.turn;
  RUN.is_paused = true;
  REPORT.pause = pause, REPORT.status = status;
  __atomic_store_n(&REPORT.turn, turn, __ATOMIC_RELEASE);
  SYS(futex, &REPORT.turn, FUTEX_WAKE, 1);
  while (__atomic_load_n(&ORDERS.turn, __ATOMIC_ACQUIRE) == turn)
    SYS(futex, &ORDERS.turn, FUTEX_WAIT, turn);
  REPORT.cursor = LOG_START;
  extend_views();
  RUN.is_paused = false;
}

static inline bool log_is_full(void) { return REPORT.cursor - LOG_START >= ORDERS.log_size; }

/* The steps that the run has taken without events, since its limit was set. */
static inline uint32_t steps_without_events(void) {
  int32_t lowered = (int32_t)(REPORT.granted - REPORT.limit);
  return lowered > 0 ? (uint32_t)lowered / EVENT_SIZE : 0;
}

/* With a sanitizer, a step is a call or a round of a loop, in code that is several times slower. */
static inline void charge_steps_without_events(void) {
  charge(steps_without_events() * (IS(SANITIZED) ? 12 : 1));
}

static inline int64_t steps_left(void) {
  return REPORT.steps_left - (REPORT.cursor - REPORT.counted) / EVENT_SIZE - steps_without_events();
}

static int64_t steps_taken(void) {
  return RUN.is_active ? (int64_t)ORDERS.max_steps - steps_left() : 0;
}

/* Puts the limit where the log is full or `allowed` of the `left` steps are used up, whichever
   comes first. So a run ends at the same check wherever in the log it started. */
static inline void set_limit(int64_t left, int64_t allowed) {
  uint32_t cursor = REPORT.cursor, full = LOG_START + ORDERS.log_size;
  uint32_t last_step = allowed < ORDERS.log_size ? cursor + (uint32_t)allowed * EVENT_SIZE : full;
  REPORT.counted = cursor;
  REPORT.steps_left = left;
  REPORT.limit = REPORT.granted = last_step < full ? last_step : full;
}

/* A thorough run spends the second half of its steps on finding out which loop does not end. */
static inline void grant_steps(int64_t left) {
  int64_t unwatched = left;
  if (UNLIKELY(RUN.detail == DETAIL_THOROUGH)) {
    unwatched -= (int64_t)ORDERS.max_steps / 2;
    RUN.is_watching |= unwatched <= 0;
  }
  set_limit(left, RUN.is_watching ? 0 : unwatched);
}

/* Returns false if the run has no steps left. */
static bool make_room(enum pause pause) {
  int64_t left = steps_left();
  if (left <= 0) return false;
  charge_steps_without_events();
  if (log_is_full()) hand_over(pause, 0);
  grant_steps(left);
  return true;
}

/* Whether the run may have other threads, children or signal handlers at work. */
static inline bool can_be_interrupted(void) {
  return RUN.is_dirty && (has_other_tasks() || RUN.awaits_signals || !PROCESS.is_intercepting);
}

/* Keeps those out. Returns the signal mask that it has replaced. */
static uint64_t lock_log(void) {
  uint64_t old_mask = set_mask(SIG_SETMASK, UINT64_MAX);
  acquire(&REPORT.lock);
  return old_mask;
}

static COLD bool make_room_in_shared_log(void) {
  uint64_t old_mask = lock_log();
  bool goes_on = make_room(has_other_tasks() ? PAUSE_IN_RUN_WITH_OTHERS : PAUSE_IN_RUN);
  release(&REPORT.lock);
  set_mask(SIG_SETMASK, old_mask);
  return goes_on;
}

/* Each site has two outcomes, and two events of the log's slack. */
static inline uint32_t most_outcomes(void) { return ORDERS.log_slack / EVENT_SIZE; }

/* The set-up has no limit on its steps. Of its events, only which outcomes they had is kept. */
static void fold_setup_events(void) {
  const struct slalom_event *event = (const void *)(uintptr_t)PROCESS.setup_cursor;
  const struct slalom_event *end = (const void *)(uintptr_t)REPORT.cursor;
  uint32_t outcomes = most_outcomes();
  for (; !IS(FAST) && event < end; event++)
    if (event->outcome < outcomes) SETUP_OUTCOMES[event->outcome] = 1;
  REPORT.cursor = PROCESS.setup_cursor;
  REPORT.limit = REPORT.granted = LOG_START + ORDERS.log_size;
}

/* Returns false if the run has no steps left. */
static inline bool flush_log(void) {
  if (UNLIKELY(RUN.is_setting_up)) return fold_setup_events(), true;
  if (!(can_be_interrupted() ? make_room_in_shared_log() : make_room(PAUSE_IN_RUN))) return false;
  if (RUN.batch != ORDERS.batch) leave_run();
  if (UNLIKELY(ORDERS.interrupt == INTERRUPT_LATE) && RUN.detail != DETAIL_THOROUGH)
    finish(END_TIME_LIMIT, 0);
  return true;
}

void __slalom_flush(void) {
  if (!flush_log()) finish(END_STEP_LIMIT, 0);
}
