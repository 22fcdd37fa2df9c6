/* Ends runs that do not end by themselves, and finds the loop that is to blame.

   That is the outermost loop which still goes round in the last part of the run. A loop around it
   is waiting for it, and those inside it or in its callees come and go. */

/* What a run's time may grow by for counting a step, and for the first touch of a page, which is
   slow in a virtual machine. A busy machine may delay the run by a factor. */
enum { STEP_NANOSECONDS = 2, PAGE_NANOSECONDS = 10000, MOST_DELAY = 8 };

static void start_timing(void) {
  PROCESS.hang_frame = 0, PROCESS.watched_since = 0;
  PROCESS.started_at = real_time(CLOCK_MONOTONIC);
  PROCESS.started_cpu = real_time(CLOCK_PROCESS_CPUTIME_ID);
}

static _Noreturn void report_hang(enum cause cause, bool is_blocked) {
  if (RUN.detail == DETAIL_THOROUGH) {
    if (is_blocked || !PROCESS.hang_frame) begin_fault(&PROCESS.hang, cause);
    PROCESS.hang.cause = cause;
    file_fault(&PROCESS.hang);
  }
  finish(cause == CAUSE_TIME ? END_TIME_LIMIT : END_STEP_LIMIT, 0);
}

/* ---- Loops that come back to the same state, which need not be waited for ---- */

enum { FRAME_BYTES = 256, MAX_ATTEMPTS = 4, MAX_HASHED = 32 << 20 };

static uint64_t hash_of(uint64_t hash, const char *start, const char *end) {
  for (uint64_t word; start + sizeof word <= end; start += sizeof word) {
    memcpy(&word, start, sizeof word);
    hash = (hash ^ word ^ hash >> 29) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

static bool hash_region(struct region region) {
  struct cycle *cycle = &PROCESS.cycle;
  if (!region.access) return true;
  if (region.start == FIXED.heap) region.end = HEAP.inner_zeroed;
  if ((cycle->hashed += (size_t)(region.end - region.start)) > MAX_HASHED) return false;
  cycle->hash = hash_of(cycle->hash, region.start, region.end);
  return true;
}

/* Whether the program is just as it was in an earlier round of a loop, and has learnt nothing from
   outside since. Unoptimised code keeps nothing in registers there. Its stack starts at `stack`. */
static bool state_repeats(char *stack) {
  struct cycle *cycle = &PROCESS.cycle;
  if (IS(SANITIZED) || can_be_interrupted() || !PROCESS.is_intercepting ||
      cycle->attempts == MAX_ATTEMPTS ||
      (uintptr_t)stack - FIXED.stack_bottom > FIXED.stack_top - FIXED.stack_bottom)
    return false;
  /* Brent's method picks the rounds that are worth a look at all of memory. */
  uint64_t frame_hash = hash_of(0, stack, stack + FRAME_BYTES);
  if (frame_hash != cycle->frame_hash) {
    cycle->rounds++;
    if (!(cycle->rounds & (cycle->rounds - 1)))
      cycle->frame_hash = frame_hash, cycle->earlier_hash = 0;
    return false;
  }
  cycle->attempts++;
  cycle->hash = (uint64_t)RUN.external_reads << 32 | RUN.consumed, cycle->hashed = 0;
  struct span holes[] = {{(char *)PRIVATE, (char *)SHARED(SHARED_SIZE)},
                         {(char *)FIXED.stack_bottom, stack}};
  if (!visit_regions(hash_region, holes, COUNT(holes)))
    return cycle->attempts = MAX_ATTEMPTS, false;
  bool is_same = cycle->hash == cycle->earlier_hash;
  cycle->earlier_hash = cycle->hash;
  return is_same;
}

/* ---- Finding the loop ---- */

void __slalom_watch(uint32_t rank, uint32_t line, uint32_t column) {
  if (UNLIKELY(RUN.is_watching)) {
    /* Above this function's frame pointer are the caller's, and then the address to return to. */
    uintptr_t *own_frame = __builtin_frame_address(0), frame = *own_frame;
    if (frame > PROCESS.hang_frame || (frame == PROCESS.hang_frame && rank < PROCESS.hang_rank)) {
      PROCESS.hang_frame = frame, PROCESS.hang_rank = rank;
      PROCESS.cycle = (struct cycle){0};
      start_fault(&PROCESS.hang, CAUSE_STEPS);
      take_stack(PROCESS.hang.frames, MAX_FRAMES);
      PROCESS.hang.line = line, PROCESS.hang.column = column;
    } else if (frame == PROCESS.hang_frame && rank == PROCESS.hang_rank && rank != UINT32_MAX &&
               state_repeats((char *)own_frame)) {
      report_hang(CAUSE_CYCLE, false);
    }
  }
  if (!flush_log()) report_hang(CAUSE_STEPS, false);
}

/* ---- Telling when a run has had its time ---- */

/* The time that the run has had. It is that on the processor where this tells, so that it does not
   depend on how busy the machine is. */
static int64_t time_taken(void) {
  int64_t passed = real_time(CLOCK_MONOTONIC) - PROCESS.started_at;
  int64_t used = real_time(CLOCK_PROCESS_CPUTIME_ID) - PROCESS.started_cpu;
  int64_t at_least = has_other_tasks() || REPORT.has_timer ? passed / 2 : passed / MOST_DELAY;
  return used > at_least ? used : at_least;
}

/* What a run may take on top of its limit. */
static int64_t allowance(int64_t limit) {
  struct rusage usage = {0};
  SYS(getrusage, RUSAGE_SELF, &usage);
  int64_t steps = steps_taken(), paging = (int64_t)usage.ru_minflt * PAGE_NANOSECONDS;
  return (steps < limit / STEP_NANOSECONDS ? steps * STEP_NANOSECONDS : limit) +
         (paging / 4 < limit ? paging : 4 * limit);
}

/* Whether a thorough run has had its time, and then a little more in which its loop was sought. */
static bool has_timed_out(void) {
  int64_t limit = (int64_t)ORDERS.max_time, taken = time_taken();
  if (!PROCESS.watched_since && taken - limit < allowance(limit)) return false;
  if (!PROCESS.watched_since) PROCESS.watched_since = taken, RUN.is_watching = true;
  return taken - PROCESS.watched_since >= limit / 8;
}

static void on_interrupt(void) {
  if (!RUN.is_active || RUN.is_paused || PROCESS.is_unwinding) return;
  enum interrupt reason = ORDERS.interrupt;
  if (reason == INTERRUPT_IDLE) return skip_to_alarm();
  if (!is_worker()) return;
  if (reason == INTERRUPT_LATE && RUN.detail == DETAIL_THOROUGH && !has_timed_out()) return;
  /* The signal may have come in the middle of the runtime's own work. */
  make_dirty();
  report_hang(CAUSE_TIME, reason == INTERRUPT_BLOCKED);
}
