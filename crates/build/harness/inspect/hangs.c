/* Ends runs at the limits on steps and time, and finds the loop that did not end.

   That is the outermost loop which still goes round in the last part of the run. A loop around it
   is waiting for it, and those inside it or in its callees come and go. */

enum { CHECK_SIGNAL = SIGURG, CHECKS_IN_LIMIT = 4, IDLE_STEPS = 1000 };



/* A loop's rank is below those of the loops in it. A function's entry has the highest. */
void __slalom_watch(uint32_t rank, uint32_t line, uint32_t column) {
  static struct report outermost;
  if (!orders.thorough) finish();
  uintptr_t frame = *(const uintptr_t *)__builtin_frame_address(0);
  if (frame > run.hang_frame || (frame == run.hang_frame && rank < run.hang_rank)) {
    run.hang_frame = frame, run.hang_rank = rank;
    outermost = (struct report){.line = line, .column = column};
    take_stack(&outermost, NULL);
  }
  if (steps() < run.limit) return;
  outermost.cause = run.is_late ? BY_TIME : BY_STEPS;
  file_report(&outermost);
  die();
}

static int64_t cpu_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000ll + now.tv_nsec;
}

/* Neither test depends on how busy the machine is. */
static bool is_past_the_time_limit(void) {
  int64_t now = steps(), cpu = cpu_nanoseconds();
  if (!run.checks++) run.first_cpu = cpu;
  run.idle_checks = now - run.checked_steps < IDLE_STEPS ? run.idle_checks + 1 : 0;
  run.checked_steps = now;
  int64_t allowed = (int64_t)orders.milliseconds * 1000000 + now * (int64_t)orders.step_time;
  return run.idle_checks >= CHECKS_IN_LIMIT || cpu - run.first_cpu > allowed;
}

static void on_check(int signal) {
  (void)signal;
  shared->answers++;
  int saved_errno = errno;
  bool is_over = run.is_active && !is_unwinding && is_past_the_time_limit();
  errno = saved_errno;
  if (!is_over) return;
  shared->head.stalls += !run.is_late;
  if (!orders.thorough) die();
  /* A slow loop gets a little longer, to show itself. What blocks is reported where it is. */
  if (!run.is_late && run.idle_checks < CHECKS_IN_LIMIT) {
    run.is_late = true;
    run.granted = steps();
    __slalom_fuel = 0;
    run.limit = run.granted + run.granted / 16;
    run.first_cpu = cpu_nanoseconds();
    return;
  }
  struct report report = begin_report(BY_TIME, NULL);
  file_report(&report);
  die();
}

static void catch_checks(void) {
  struct sigaction action = {.sa_handler = on_check, .sa_flags = SA_RESTART | SA_ONSTACK};
  sigaction(CHECK_SIGNAL, &action, NULL);
}
