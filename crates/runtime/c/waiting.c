/* System calls that sleep, or wait with a timeout.

   Once nothing else can happen, the rest of the time is skipped. A run that has threads or children
   waits in slices, until the executor says that all of them are asleep. */

enum { SLICE_NANOSECONDS = 1000000, SLICE_STEPS = 50000 };

/* How a timeout is given: in an `int`, or as a pointer to seconds and their fraction. */
enum unit { MILLISECONDS, MICROSECONDS, NANOSECONDS, WIDE_NANOSECONDS };

struct wait {
  int argument;
  enum unit unit;
  long timed_out; /* the call's result then */
  bool is_sleep, is_absolute, has_sets;
  clockid_t clock;
  int remainder; /* the argument that points to where the time that is left goes, or 0 */
};

/* Whether a call is one that can wait for a time. */
static bool find_wait(const struct call *call, struct wait *wait) {
  const long *arguments = call->arguments;
  enum unit unit = NANOSECONDS;
#ifdef __x86_64__
#define BOTH(name) case SYS_##name
#define SYS__newselect SYS_select
#else
#define BOTH(name)          \
  case SYS_##name##_time64: \
    unit = WIDE_NANOSECONDS; \
    __attribute__((fallthrough)); \
  case SYS_##name
#endif
  switch (call->number) {
  case SYS_nanosleep: *wait = (struct wait){.unit = unit, .is_sleep = true, .remainder = 1}; break;
  BOTH(clock_nanosleep):
    *wait = (struct wait){.argument = 2, .unit = unit, .is_sleep = true};
    wait->clock = (clockid_t)arguments[0];
    wait->is_absolute = arguments[1] & TIMER_ABSTIME;
    wait->remainder = wait->is_absolute ? 0 : 3;
    return wait->clock == CLOCK_REALTIME || wait->clock == CLOCK_MONOTONIC ||
           wait->clock == CLOCK_BOOTTIME;
  case SYS_poll: *wait = (struct wait){.argument = 2, .unit = MILLISECONDS}; break;
  case SYS_epoll_wait:
  case SYS_epoll_pwait: *wait = (struct wait){.argument = 3, .unit = MILLISECONDS}; break;
  BOTH(ppoll): *wait = (struct wait){.argument = 2, .unit = unit, .remainder = 2}; break;
  case SYS__newselect: unit = MICROSECONDS; goto selects;
  BOTH(pselect6):
  selects:
    *wait = (struct wait){.argument = 4, .unit = unit, .has_sets = true, .remainder = 4};
    return (unsigned long)arguments[0] <= FD_SETSIZE;
  BOTH(rt_sigtimedwait):
    *wait = (struct wait){.argument = 2, .unit = unit, .timed_out = -EAGAIN};
    break;
  BOTH(futex): {
    long command = arguments[1] & FUTEX_CMD_MASK;
    *wait = (struct wait){.argument = 3, .unit = unit, .timed_out = -ETIMEDOUT};
    wait->is_absolute = command == FUTEX_WAIT_BITSET;
    wait->clock = arguments[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
  }
  default: return false;
  }
  return true;
}

union timeout {
  long narrow[2];
  int64_t wide[2];
};

static size_t size_of_timeout(enum unit unit) {
  return 2 * (unit == WIDE_NANOSECONDS ? sizeof(int64_t) : sizeof(long));
}

/* The timeout in nanoseconds. It is negative if there is none, or the kernel would refuse it. */
static int64_t read_timeout(long argument, enum unit unit) {
  if (unit == MILLISECONDS) return (int64_t)(int)argument * 1000000;
  union timeout given;
  if (!argument || !try_copy(&given, (const void *)argument, size_of_timeout(unit))) return -1;
  bool is_wide = unit == WIDE_NANOSECONDS;
  int64_t seconds = is_wide ? given.wide[0] : given.narrow[0];
  int64_t fraction = is_wide ? (long)given.wide[1] : given.narrow[1];
  int64_t scale = unit == MICROSECONDS ? 1000 : 1;
  if (seconds < 0 || fraction < 0 || fraction >= SECOND / scale) return -1;
  return seconds >= 2 * (LONGEST_WAIT / SECOND) ? 2 * LONGEST_WAIT
                                                : seconds * SECOND + fraction * scale;
}

static union timeout make_timeout(int64_t time, enum unit unit) {
  int64_t seconds = time / SECOND, fraction = time % SECOND / (unit == MICROSECONDS ? 1000 : 1);
  if (unit == WIDE_NANOSECONDS) return (union timeout){.wide = {seconds, fraction}};
  return (union timeout){.narrow = {(long)seconds, (long)fraction}};
}

/* Makes the call with `time` for its timeout. */
static long wait_once(struct call call, const struct wait *wait, int64_t time) {
  if (wait->is_sleep && !time) return wait->timed_out;
  union timeout timeout =
      make_timeout(time + (wait->is_absolute ? real_time(wait->clock) : 0), wait->unit);
  if (wait->is_sleep && wait->remainder) call.arguments[wait->remainder] = 0;
  call.arguments[wait->argument] =
      wait->unit == MILLISECONDS ? (long)((time + 999999) / 1000000) : (long)&timeout;
  return system_call(&call);
}

/* `select` empties its sets when it times out. */
static void copy_sets(const struct call *call, fd_set *sets, bool is_saving) {
  size_t size = round_up((size_t)call->arguments[0], 8 * sizeof(long)) / 8;
  for (int i = 0; i < 3; i++) {
    void *given = (void *)call->arguments[1 + i];
    if (given) try_copy(is_saving ? &sets[i] : given, is_saving ? given : &sets[i], size);
  }
}

/* Waits for a slice, and says whether the run is idle and this wait is the next to end. */
static bool wait_for_slice(const struct call *call, const struct wait *wait, int64_t deadline,
                              int64_t left, long *result) {
  uint32_t idle_count = ORDERS.idle_count;
  if (!REPORT.next_wake || deadline < REPORT.next_wake) REPORT.next_wake = deadline;
  __atomic_fetch_add(&REPORT.timed_waits, 1, __ATOMIC_RELAXED);
  *result = wait_once(*call, wait, left < SLICE_NANOSECONDS ? left : SLICE_NANOSECONDS);
  __atomic_fetch_sub(&REPORT.timed_waits, 1, __ATOMIC_RELAXED);
  return ORDERS.idle_count != idle_count && deadline == REPORT.next_wake && !REPORT.has_timer;
}

enum { FREE_WAITS = 1000, WAIT_STEPS = 2048 };

static long emulate_wait(const struct call *call, const struct wait *wait) {
  int64_t left = read_timeout(call->arguments[wait->argument], wait->unit);
  uint32_t handled = RUN.handled_signals;
  long result;
  if (left < 0) {
    /* The executor's signal is no reason to return. */
    while ((result = system_call(call)) == -EINTR && handled == RUN.handled_signals) continue;
    return result;
  }
  if (wait->is_absolute) left -= time_on(wait->clock);
  int64_t deadline = time_on(CLOCK_MONOTONIC) + (left < LONGEST_WAIT ? left : LONGEST_WAIT);
  fd_set sets[3];
  if (wait->has_sets) copy_sets(call, sets, true);
  bool is_alone = !has_other_tasks() && !REPORT.has_timer;
  if (!is_alone) charge(SLICE_STEPS);
  for (;;) {
    bool skips = left > 0 && is_alone;
    if (left > 0 && !is_alone)
      skips = wait_for_slice(call, wait, deadline, left, &result);
    else
      result = wait_once(*call, wait, 0);
    if ((result != wait->timed_out && result != -EINTR) || left <= 0) break;
    left = deadline - time_on(CLOCK_MONOTONIC);
    if (skips && left > 0 && handled == RUN.handled_signals) skip(left);
    left = REPORT.skipped < LONGEST_WAIT || !skips ? deadline - time_on(CLOCK_MONOTONIC) : 0;
    if (handled != RUN.handled_signals && left > 0 && (result == -EINTR || skips)) {
      result = -EINTR;
      break;
    }
    if (wait->has_sets) copy_sets(call, sets, false);
  }
  if (REPORT.next_wake == deadline) REPORT.next_wake = 0;
  /* A loop that waits takes few steps in its time, so its rounds have a limit of their own. */
  if (++RUN.waits > FREE_WAITS + ORDERS.max_steps / WAIT_STEPS && RUN.is_active &&
      !RUN.is_setting_up && RUN.detail != DETAIL_THOROUGH && is_alone)
    finish(END_STEP_LIMIT, 0);
  void *remainder = wait->remainder ? (void *)call->arguments[wait->remainder] : NULL;
  if (remainder && (!wait->is_sleep || result == -EINTR)) {
    union timeout rest = make_timeout(left > 0 ? left : 0, wait->unit);
    try_copy(remainder, &rest, size_of_timeout(wait->unit));
  }
  return result;
}
