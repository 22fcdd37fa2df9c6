/* The program's clocks. They are the real ones, plus the time that its sleeps have skipped.

   libc reads a clock without a system call, so its functions are replaced for the whole process. */

#define SECOND ((int64_t)1000000000)
/* No wait is longer than this, about 70 years, and no more than it is ever skipped. */
#define LONGEST_WAIT (INT64_MAX / 4)
/* It changes each part of a date and of a time. */
#define CLOCK_SHIFT ((((410 * 24 + 13) * 60 + 17) * 60 + 19) * SECOND)

struct wide_time {
  int64_t seconds, fraction;
};

static int64_t real_time(clockid_t clock) {
  struct wide_time now = {0};
  SYS(clock_gettime64, clock, &now);
  return now.seconds * SECOND + now.fraction;
}

static int64_t time_on(clockid_t clock) { return real_time(clock) + REPORT.skipped; }

static long read_clock(long clock, struct wide_time *now) {
  long result = SYS(clock_gettime64, clock, now);
  bool counts_work =
      clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  if (!has_started) return result;
  charge(SYSTEM_CALL_STEPS / 8);
  RUN.external_reads++;
  if (result || counts_work) return result;
  int64_t time = now->seconds * SECOND + now->fraction + REPORT.skipped;
  if (UNLIKELY(ORDERS.shifts_clock) && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
    time -= CLOCK_SHIFT;
  *now = (struct wide_time){time / SECOND, time % SECOND};
  return 0;
}

/* Two runs in a row would almost always see the same second, and so hide that they depend on it. */
static int64_t read_seconds(void) {
  struct wide_time now;
  read_clock(CLOCK_REALTIME, &now);
  return now.seconds - (has_started ? RUN.batch & ORDERS.varies_time : 0);
}

#define STORE(to, value) (*(to) = (value), mark_initialised(to, sizeof *(to)))

/* Defines libc's functions for a `time_t` of this type. Both structures are two of those. */
#define CLOCK_FUNCTIONS(type, gettime_name, day_name, time_name, get_name)       \
  int gettime_name##_(clockid_t clock, type *to) __asm__(#gettime_name);         \
  int gettime_name##_(clockid_t clock, type *to) {                               \
    struct wide_time now;                                                        \
    long result = read_clock(clock, &now);                                       \
    if (result) return errno = (int)-result, -1;                                 \
    STORE(to, (type)now.seconds), STORE(to + 1, (type)now.fraction);             \
    return 0;                                                                    \
  }                                                                              \
  int day_name##_(type *to, int *zone) __asm__(#day_name);                       \
  int day_name##_(type *to, int *zone) {                                         \
    if (zone) STORE(zone, 0), STORE(zone + 1, 0);                                \
    if (to) gettime_name##_(CLOCK_REALTIME, to), to[1] /= 1000;                  \
    return 0;                                                                    \
  }                                                                              \
  type time_name##_(type *to) __asm__(#time_name);                               \
  type time_name##_(type *to) {                                                  \
    type now = (type)read_seconds();                                             \
    if (to) STORE(to, now);                                                      \
    return now;                                                                  \
  }                                                                              \
  int get_name##_(type *to, int base) __asm__(#get_name);                        \
  int get_name##_(type *to, int base) {                                          \
    return base == TIME_UTC && !gettime_name##_(CLOCK_REALTIME, to) ? base : 0;  \
  }

CLOCK_FUNCTIONS(long, clock_gettime, gettimeofday, time, timespec_get)
#ifndef __x86_64__
CLOCK_FUNCTIONS(int64_t, __clock_gettime64, __gettimeofday64, __time64, __timespec_get64)
#endif

/* ---- Skipping time ---- */

static int64_t nanoseconds_of(struct timeval time) {
  return (int64_t)time.tv_sec * SECOND + (int64_t)time.tv_usec * 1000;
}

/* Moves the clocks on by `time`, or only as far as the process's alarm, which then rings. */
static void skip(int64_t time) {
  struct itimerval timer = {0};
  if (RUN.is_dirty) SYS(getitimer, ITIMER_REAL, &timer);
  int64_t due = nanoseconds_of(timer.it_value), left = due - time;
  bool rings = due && left < 1000;
  if (rings) time = due;
  RUN.changed |= CHANGED_CLOCK;
  if (REPORT.skipped < LONGEST_WAIT) __atomic_fetch_add(&REPORT.skipped, time, __ATOMIC_RELAXED);
  /* An exported sequence of calls would sleep for all of that time. */
  if (REPORT.skipped > SECOND) note_escape(NULL);
  if (!due) return;
  timer.it_value = rings ? timer.it_interval
                         : (struct timeval){(time_t)(left / SECOND), (long)(left % SECOND / 1000)};
  SYS(setitimer, ITIMER_REAL, &timer, NULL);
  if (timerisset(&timer.it_value)) REPORT.has_alarm = 1;
  if (rings) SYS(kill, SYS(getpid, 0), SIGALRM);
}

static void skip_to_alarm(void) {
  struct itimerval timer = {0};
  SYS(getitimer, ITIMER_REAL, &timer);
  if (timerisset(&timer.it_value)) skip(nanoseconds_of(timer.it_value));
}
