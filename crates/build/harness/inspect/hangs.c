/* Ends runs at the limits on steps and time, and finds the loop that did not end.

   That is the outermost loop which still goes round in the last part of the run. A loop around it
   is waiting for it, and those inside it or in its callees come and go. */

enum { CHECK_SIGNAL = SIGURG, CHECKS_IN_LIMIT = 4 };



static struct report outermost;

/* A loop's rank is below those of the loops in it. A function's entry has the highest. */
void __slalom_watch(uint32_t rank, uint32_t line, uint32_t column) {
  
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

/* This counts time on the processor, so it does not depend on how busy the machine is. */
static bool is_past_the_time_limit(void) {
  int64_t cpu = cpu_nanoseconds();
  if (!run.checks++) run.first_cpu = cpu;
  uint64_t allowed = orders.milliseconds * 1000000 + (uint64_t)steps() * orders.step_time;
  return (uint64_t)(cpu - run.first_cpu) > allowed;
}

static void on_check(int signal) {
  (void)signal;
  shared->answers++;
  if (!run.is_active || is_unwinding || !(shared->is_blocked || is_past_the_time_limit())) return;
  shared->head.stalls += !run.is_late;
  if (!orders.thorough) die();
  /* A slow loop gets a little longer, to show itself. A call that blocks is reported itself. */
  if (!run.is_late && !shared->is_blocked) {
    run.is_late = true;
    run.granted = steps();
    __slalom_fuel = 0;
    run.limit = run.granted + run.granted / 8;
    run.checks = 0;
    return;
  }
  bool has_loop = run.hang_frame && !shared->is_blocked;
  struct report report = has_loop ? outermost : begin_report(BY_TIME, NULL);
  report.cause = BY_TIME;
  file_report(&report);
  die();
}

static void catch_checks(void) {
  struct sigaction action = {.sa_handler = on_check, .sa_flags = SA_RESTART | SA_ONSTACK};
  sigaction(CHECK_SIGNAL, &action, NULL);
}
