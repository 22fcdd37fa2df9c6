/* Calls that tell the time, sleep or wait.

   Sleeps take no time, and a wait that nothing can end ends the run. */

enum { NAP_NANOSECONDS = 100000, NAP_STEPS = 50000 };

/* The executor ends a run that is all asleep, unless it is told that a wait has a timeout. */
#define TIMED_WAIT(has_timeout, call)                 \
  __extension__({                                     \
    uint32_t timed = (has_timeout);                   \
    make_dirty();                                     \
    __sync_add_and_fetch(&REPORT.timed_waits, timed); \
    int result = call;                                \
    __sync_sub_and_fetch(&REPORT.timed_waits, timed); \
    result;                                           \
  })

/* Two runs in a row would almost always see the same second, and so hide that they depend on it. */
time_t HOOK(time)(time_t *copy) {
  time_t now = time(NULL) - (time_t)(RUN.batch & ORDERS.varies_time);
  if (copy) *copy = now;
  return now;
}

/* Rings the program's alarm now if it is due within `seconds`. Returns whether it did. */
static bool ring_alarm(time_t seconds) {
  struct itimerval timer;
  if (getitimer(ITIMER_REAL, &timer) || !timerisset(&timer.it_value) ||
      timer.it_value.tv_sec >= seconds)
    return false;
  timer.it_value = timer.it_interval;
  setitimer(ITIMER_REAL, &timer, NULL);
  kill(getpid(), SIGALRM);
  errno = EINTR;
  return true;
}

/* Returns whether the sleep was interrupted. Threads and children get a moment to catch up. */
static bool skip_sleep(time_t seconds) {
  if (!DIRTY) return false;
  charge(SIGNAL_STEPS);
  if (ring_alarm(seconds)) return true;
  int saved_errno = errno;
  siginfo_t child;
  if (!__libc_single_threaded || !waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT)) {
    charge(NAP_STEPS);
    (void)TIMED_WAIT(true, nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL));
  }
  errno = saved_errno;
  return false;
}

unsigned HOOK(sleep)(unsigned seconds) {
  return skip_sleep(seconds > INT32_MAX ? INT32_MAX : (time_t)seconds);
}

int HOOK(usleep)(useconds_t microseconds) { return -skip_sleep((time_t)(microseconds / 1000000)); }

int HOOK(nanosleep)(const struct timespec *time, struct timespec *left) {
  if (!time || time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= 1000000000) {
    errno = time ? EINVAL : EFAULT;
    return -1;
  }
  if (!skip_sleep(time->tv_sec)) return 0;
  if (left) *left = (struct timespec){0};
  return -1;
}

int HOOK(clock_nanosleep)(clockid_t clock, int flags, const struct timespec *time,
                          struct timespec *left) {
  (void)clock;
  if (flags & TIMER_ABSTIME) return skip_sleep(0);
  return HOOK(nanosleep)(time, left) ? errno : 0;
}

/* Nothing sends a signal to a clean run. */
int HOOK(pause)(void) {
  if (!DIRTY) finish(END_TIME_LIMIT, 0);
  return ring_alarm(INT32_MAX) ? -1 : pause();
}

int HOOK(poll)(struct pollfd *descriptors, nfds_t count, int milliseconds) {
  if (!count) return milliseconds < 0 ? HOOK(pause)() : -skip_sleep(milliseconds / 1000);
  return TIMED_WAIT(milliseconds >= 0, poll(descriptors, count, milliseconds));
}

int HOOK(select)(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *time) {
  if (!count) return time ? -skip_sleep(time->tv_sec) : HOOK(pause)();
  return TIMED_WAIT(time != NULL, select(count, reads, writes, errors, time));
}

int HOOK(pthread_cond_timedwait)(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                 const struct timespec *deadline) {
  return TIMED_WAIT(true, pthread_cond_timedwait(condition, mutex, deadline));
}

int HOOK(pthread_mutex_timedlock)(pthread_mutex_t *mutex, const struct timespec *deadline) {
  return TIMED_WAIT(true, pthread_mutex_timedlock(mutex, deadline));
}

int HOOK(sem_timedwait)(sem_t *semaphore, const struct timespec *deadline) {
  return TIMED_WAIT(true, sem_timedwait(semaphore, deadline));
}
