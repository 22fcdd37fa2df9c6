/* ---- The test's clock, which the tracer keeps ----

   As under Slalom, it is the real clock plus the time that has been skipped. When all threads are
   asleep, the wait that is due first is ended as if its time were up.

   The tracer sees a clock being read only if the vDSO is hidden, which makes that slow. So a test
   first runs with the vDSO, and is started again without it if it turns out to sleep. */

#if defined(__x86_64__) || defined(__i386__)

enum { MAX_THREADS = 256, RESTART_CODES = 512, LAST_RESTART_CODE = 516 };
/* How a time is given: in an `int`, or as a pointer to seconds and their fraction. */
enum unit { MILLISECONDS, MICROSECONDS, NANOSECONDS, WIDE_NANOSECONDS };

#ifdef __x86_64__
enum { RESULT_REGISTER = 80, SELECT_CALL = SYS_select };
#else
enum { RESULT_REGISTER = 24, SELECT_CALL = SYS__newselect };
#endif

/* The calls that wait for a time: which argument that is, and the result once it is up. */
static const struct timed_call {
  long number;
  int index;
  enum unit unit;
  long result;
} TIMED_CALLS[] = {
    {SYS_nanosleep, 0, NANOSECONDS, 0},       {SYS_clock_nanosleep, 2, NANOSECONDS, 0},
    {SYS_poll, 2, MILLISECONDS, 0},           {SYS_ppoll, 2, NANOSECONDS, 0},
    {SELECT_CALL, 4, MICROSECONDS, 0},        {SYS_pselect6, 4, NANOSECONDS, 0},
    {SYS_epoll_wait, 3, MILLISECONDS, 0},     {SYS_epoll_pwait, 3, MILLISECONDS, 0},
    {SYS_futex, 3, NANOSECONDS, -ETIMEDOUT},  {SYS_rt_sigtimedwait, 2, NANOSECONDS, -EAGAIN},
#ifdef SYS_clock_nanosleep_time64
    {SYS_clock_nanosleep_time64, 2, WIDE_NANOSECONDS, 0},
    {SYS_futex_time64, 3, WIDE_NANOSECONDS, -ETIMEDOUT},
#endif
    {-1, 0, MILLISECONDS, 0}};

static struct thread {
  pid_t id;
  /* Its latest system call. If that waits for a time, how it does and until when. */
  struct call call;
  const struct timed_call *timed;
  int64_t deadline;
  int is_waiting, is_woken;
  /* When its `alarm` is due, if it has one. */
  int64_t alarm;
  /* What the tracer has changed in that call. */
  int is_refused;
  size_t redirected_bytes;
} threads[MAX_THREADS];

/* In nanoseconds. No wait is longer than LONGEST, which is about 70 years. */
#define BILLION ((int64_t)1000000000)
#define LONGEST (INT64_MAX / 4)
static int64_t skipped;
/* Whether the test has what skipping would put out of step, such as a timer that repeats. */
static int keeps_real_time;

static int64_t time_on(clockid_t clock) {
  struct timespec moment = {0, 0};
  clock_gettime(clock, &moment);
  return moment.tv_sec * BILLION + moment.tv_nsec + skipped;
}

/* Reads a time, and gives -1 if there is none. */
static int64_t get_time(pid_t thread, uint64_t argument, enum unit unit) {
  long narrow[2] = {0, 0};
  int64_t wide[2] = {0, 0};
  if (unit == MILLISECONDS) return (int64_t)(int)argument * 1000000;
  if (unit == WIDE_NANOSECONDS ? !copy_memory(thread, argument, wide, sizeof wide, 0)
                               : !copy_memory(thread, argument, narrow, sizeof narrow, 0))
    return -1;
  if (unit != WIDE_NANOSECONDS) wide[0] = narrow[0], wide[1] = narrow[1];
  if (wide[0] < 0 || (long)wide[1] < 0 || (long)wide[1] >= BILLION) return -1;
  if (wide[0] >= 2 * (LONGEST / BILLION)) return 2 * LONGEST;
  return wide[0] * BILLION + (long)wide[1] * (int64_t)(unit == MICROSECONDS ? 1000 : 1);
}

static void put_time(pid_t thread, uint64_t address, enum unit unit, int64_t time) {
  long narrow[2];
  int64_t wide[2];
  wide[0] = time / BILLION, wide[1] = time % BILLION / (unit == MICROSECONDS ? 1000 : 1);
  narrow[0] = (long)wide[0], narrow[1] = (long)wide[1];
  if (unit == WIDE_NANOSECONDS) copy_memory(thread, address, wide, sizeof wide, 1);
  else copy_memory(thread, address, narrow, sizeof narrow, 1);
}

/* A thread's entry, which is made if it is new. */
static struct thread *thread_of(pid_t id) {
  static struct thread spare;
  struct thread *thread, *unused = NULL;
  for (thread = threads; thread < threads + MAX_THREADS; thread++) {
    if (thread->id == id) return thread;
    if (!thread->id && !unused) unused = thread;
  }
  if (!unused) keeps_real_time = 1, unused = &spare;
  memset(unused, 0, sizeof *unused);
  unused->id = id;
  return unused;
}

static void add_thread(pid_t id) { thread_of(id); }

static void remove_thread(pid_t id) { memset(thread_of(id), 0, sizeof(struct thread)); }

/* A new program's stack has its argument count, its arguments, its environment and the auxiliary
   vector, which names the vDSO. */
static void hide_vdso(pid_t thread, size_t stack) {
  size_t word = 0, ends = 0, ignore = AT_IGNORE;
  while (ends < 2 && copy_memory(thread, stack += sizeof word, &word, sizeof word, 0)) ends += !word;
  for (stack += sizeof word; copy_memory(thread, stack, &word, sizeof word, 0) && word;
       stack += 2 * sizeof word)
    if (word == AT_SYSINFO_EHDR) copy_memory(thread, stack, &ignore, sizeof ignore, 1);
}

static void enter_call(pid_t id, const struct call *call) {
  struct thread *thread = thread_of(id);
  const struct timed_call *timed = TIMED_CALLS;
  long number = (long)call->number;
  const uint64_t *arguments = call->arguments;
  int64_t left;
  thread->is_waiting = thread->timed && number == SYS_restart_syscall;
  if (thread->is_waiting) return;
  thread->call = *call;
  thread->timed = NULL;
  if (number == SYS_alarm)
    thread->alarm = arguments[0] ? time_on(CLOCK_MONOTONIC) + (unsigned)arguments[0] % INT_MAX * BILLION : 0;
  if (number == SYS_setitimer || number == SYS_timer_create || number == SYS_timerfd_create)
    keeps_real_time = 1;
  while (timed->number >= 0 && timed->number != number) timed++;
  if (timed->number < 0 || (left = get_time(id, arguments[timed->index], timed->unit)) <= 0) return;
  if (timed->result == -ETIMEDOUT) {
    /* Of the uses of a futex, 0 waits for a time, and 9 until one. 256 asks for the date's clock. */
    if ((arguments[1] & 127) == 9) left -= time_on(arguments[1] & 256 ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    else if (arguments[1] & 127) return;
  } else if (number == SYS_clock_nanosleep || timed->unit == WIDE_NANOSECONDS) {
    if (arguments[1] & TIMER_ABSTIME) left -= time_on((clockid_t)arguments[0]);
  }
  thread->timed = timed;
  thread->is_waiting = 1;
  thread->deadline = time_on(CLOCK_MONOTONIC) + (left < LONGEST ? left : LONGEST);
}

static void add_skipped(pid_t thread, uint64_t address, enum unit unit) {
  int64_t time = get_time(thread, address, unit);
  if (time >= 0) put_time(thread, address, unit, time + skipped);
}

/* Makes an interrupted wait return as one whose time is up. `select` then empties its sets. */
static void time_out(const struct thread *thread) {
  static fd_set empty;
  const uint64_t *arguments = thread->call.arguments;
  size_t bits = 8 * sizeof(long), size = ((size_t)arguments[0] + bits - 1) / bits * sizeof(long);
  int i, is_select = thread->timed->index == 4;
  trace(PTRACE_POKEUSER, thread->id, RESULT_REGISTER, (size_t)thread->timed->result);
  for (i = 1; is_select && i <= 3 && size <= sizeof empty; i++)
    copy_memory(thread->id, arguments[i], &empty, size, 1);
  if (is_select) put_time(thread->id, arguments[4], thread->timed->unit, 0);
}

static void leave_call(pid_t id, long result) {
  struct thread *thread = thread_of(id);
  long number = (long)thread->call.number;
  const uint64_t *arguments = thread->call.arguments;
  int clock = (int)arguments[0];
  int is_cut = result == -EINTR || (-result >= RESTART_CODES && -result <= LAST_RESTART_CODE);
  if (thread->is_woken && thread->timed && is_cut) time_out(thread);
  thread->is_waiting = thread->is_woken = 0;
  if (!skipped || result < 0) return;
  if (number == SYS_gettimeofday) add_skipped(id, arguments[0], MICROSECONDS);
  if (number == SYS_time) {
    result = (long)(time_on(CLOCK_REALTIME) / BILLION);
    trace(PTRACE_POKEUSER, id, RESULT_REGISTER, (size_t)result);
    copy_memory(id, arguments[0], &result, sizeof result, 1);
  }
  if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID) return;
  if (number == SYS_clock_gettime) add_skipped(id, arguments[1], NANOSECONDS);
#ifdef SYS_clock_gettime64
  if (number == SYS_clock_gettime64) add_skipped(id, arguments[1], WIDE_NANOSECONDS);
#endif
}

static int is_busy(pid_t thread) {
  char text[512], *state = NULL;
  FILE *file;
  snprintf(text, sizeof text, "/proc/%d/stat", (int)thread);
  if (!(file = fopen(text, "r"))) return 0;
  if (fgets(text, sizeof text, file)) state = strrchr(text, ')');
  fclose(file);
  return state && state[2] != 'S' && state[2] != 'Z';
}

static int64_t next_event(const struct thread *thread) {
  int64_t wake = thread->is_waiting ? thread->deadline : INT64_MAX;
  return thread->alarm && thread->alarm < wake ? thread->alarm : wake;
}

/* Ends the wait or sends the alarm that is due first, if its time is up or can be skipped. Says
   whether there is any. */
static int pass_time(void) {
  struct thread *thread, *first = threads;
  int can_skip = !keeps_real_time && skipped < LONGEST;
  int64_t left;
  for (thread = threads; thread < threads + MAX_THREADS; thread++)
    if (next_event(thread) < next_event(first)) first = thread;
  if (next_event(first) == INT64_MAX || first->is_woken) return first->is_woken;
  for (thread = threads; can_skip && thread < threads + MAX_THREADS; thread++)
    if (thread->id && is_busy(thread->id)) can_skip = 0;
  left = next_event(first) - time_on(CLOCK_MONOTONIC);
  if (left <= 0 && !skipped && next_event(first) == first->alarm) first->alarm = 0;
  if (left > 0 ? !can_skip : !skipped) return 1;
  if (!notes->has_own_clock) {
    notes->needs_own_clock = 1;
    _exit(0);
  }
  if (left > 0) skipped += left;
  if (next_event(first) == first->alarm) first->alarm = 0, kill(first->id, SIGALRM);
  else first->is_woken = !syscall(SYS_tkill, first->id, SIGSTOP);
  return 1;
}

#else
/* On other processors, sleeps take their real time. */
#define add_thread(id) (void)0
#define remove_thread(id) (void)0
#define hide_vdso(thread, stack) (void)0
#define enter_call(id, call) (void)0
#define leave_call(id, result) (void)0
#define pass_time() 0
#endif
