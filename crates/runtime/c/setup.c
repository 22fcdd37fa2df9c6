/* The program's set-up: its constructors and `LLVMFuzzerInitialize`.

   The server runs it once, before the snapshot. If it does something that a fork would not copy,
   needs input or does not end well, the executor starts the binary again, and has it repeated in
   every run. Either way its steps are not counted. */

static void require_worker(void) {
  if (PROCESS.is_set_up || IS(STANDALONE)) return;
  hand_over(PAUSE_SETUP_REPEATS, 0);
  SYS(exit_group, 0);
}

/* Leaves one event for each outcome that the set-up has had, and starts counting steps again. */
static void end_setup(void) {
  if (!RUN.is_setting_up) return;
  fold_setup_events();
  RUN.is_setting_up = false;
  RUN.extra_steps = 0;
  for (uint32_t outcome = 0; !IS(FAST) && outcome < most_outcomes(); outcome++) {
    if (!SETUP_OUTCOMES[outcome]) continue;
    SETUP_OUTCOMES[outcome] = 0;
    record(outcome, 0, 0, 0);
  }
  if (!RUN.is_active) return;
  uint32_t plain_size = ORDERS.literals ? 0 : REQUESTS[RUN.index].size;
  RUN.plain_size = (uint32_t)least(plain_size, ORDERS.max_input);
  RUN.max_depth = ORDERS.max_depth, RUN.fuel = full_tank();
  grant_steps(REPORT.steps_left);
  __slalom_flush();
}

static void give_input_to_setup(void) {
  require_worker();
  end_setup();
}

/* Runs the inputs after which the program has built what it builds on first use. */
static void warm_up(void) {
  const uint8_t *next = (const uint8_t *)SHARED(WARM_UP_OFFSET);
  for (uint8_t count = *next++; count; count--) {
    uint16_t size;
    copy(&size, next, sizeof size);
    uint8_t *data = allocate_for_input(size + 1u);
    copy(data, next + sizeof size, size);
    next += sizeof size + size;
    __slalom_warm_up(data, size);
  }
}

static void set_up(void) {
  if (!IS(SETUP_TAKES_INPUT) && !IS(STANDALONE)) {
    if (RUN.is_active) {
      int64_t left = steps_left();
      /* Its events need room. */
      if (REPORT.cursor - LOG_START > ORDERS.log_size / 2) hand_over(PAUSE_IN_RUN, 0);
      if (RUN.batch != ORDERS.batch) leave_run();
      REPORT.steps_left = left;
    }
    /* With no plain bytes, every read asks whether it is the set-up's. */
    RUN.is_setting_up = true, RUN.plain_size = 0, RUN.max_depth = UINT32_MAX;
    RUN.fuel = INT32_MAX;
    PROCESS.setup_cursor = REPORT.cursor;
    fold_setup_events();
  }
  __slalom_setup(&PROCESS.argc, &PROCESS.argv, environ);
  if (__slalom_warm_up && !ORDERS.setup_repeats) warm_up();
  end_setup();
}
