/* The process that runs inputs: one after another while it can be reset, and otherwise one.

   A run never returns. However it ends, it calls `finish`, which starts the next one at the top of
   the same stack. So there is no saved frame for the program to overwrite. */

enum { X87_FLAGS_AND_TOP = 0x38ff };

static _Noreturn void call_on_program_stack(void (*function)(void)) {
#ifdef __x86_64__
  __asm__ volatile("mov %0, %%rsp; xor %%ebp, %%ebp; push %%rbp; jmp *%1"
                   :
                   : "c"(FIXED.stack_top), "a"(function)
                   : "memory");
#else
  __asm__ volatile("mov %0, %%esp; xor %%ebp, %%ebp; push %%ebp; jmp *%1"
                   :
                   : "c"(FIXED.stack_top), "a"(function)
                   : "memory");
#endif
  __builtin_unreachable();
}

static COLD void use_stack(void) {
  volatile uint8_t leftovers[2048];
  for (size_t i = 0; i < sizeof leftovers; i++) leftovers[i] = 0x5a;
}

/* Gives this process the request that is next to finish. */
static inline void load_request(void) {
  uint32_t index = REPORT.finished;
  const struct request *request = &REQUESTS[index];
  uint32_t plain_size = ORDERS.literals ? 0 : request->size, max_input = ORDERS.max_input;
  RUN = (struct run){
      .depth = 1,
      .max_depth = ORDERS.max_depth,
      .fuel = full_tank(),
      .batch = ORDERS.batch,
      .index = index,
      .plain_size = plain_size < max_input ? plain_size : max_input,
      .input = (const uint8_t *)SHARED(INPUTS_OFFSET) + request->offset,
      .draw_state = request->seed,
      .max_extra_steps = ORDERS.max_extra_steps,
      .flags = __slalom_settings.streams ? RESULT_IGNORED_INPUT : 0,
      .detail = (uint8_t)ORDERS.detail,
      .is_active = true,
  };
}

static inline void begin_run(void) {
  load_request();
  PROCESS.argc = FIXED.argc, PROCESS.argv = FIXED.argv, PROCESS.leaks_ignored = 0;
  REPORT.is_faulty = REPORT.whiteouts = REPORT.hindered_children = 0;
  grant_steps((int64_t)ORDERS.max_steps);
  REPORT.started = RUN.index + 1;
}

static _Noreturn void start_run(void) {
  begin_run();
  if (UNLIKELY(RUN.detail == DETAIL_THOROUGH)) start_timing();
  if (UNLIKELY(ORDERS.used_stack)) use_stack();
  if (UNLIKELY(ORDERS.mutates)) run_mutator();
  on_return(__slalom_main(environ));
}

/* Where the program has started itself again, it goes on with the run as a child of `fork` does. */
static _Noreturn void join_run(void) {
  __slalom_setup(&PROCESS.argc, &PROCESS.argv, environ);
  /* A fuzzer entry has no `main` to run. */
  if (HAS_STREAM(SLALOM_DATA)) finish(END_EXITED, 0);
  RUN.skips_streams = true;
  on_return(__slalom_main(environ));
}

static void snapshot_floating_point(void) {
  __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(FIXED.mxcsr), "=m"(FIXED.x87_control));
}

static inline void restore_floating_point(void) {
  uint16_t control, status;
  __asm__ volatile("ldmxcsr %2; fnstcw %0; fnstsw %1"
                   : "=m"(control), "=a"(status)
                   : "m"(FIXED.mxcsr));
  if (control != FIXED.x87_control || status & X87_FLAGS_AND_TOP)
    __asm__ volatile("fninit; fldcw %0" : : "m"(FIXED.x87_control));
}

static COLD void undo_system_calls(void) {
  if (RUN.changed & CHANGED_DESCRIPTORS) restore_descriptors();
  if (RUN.changed & CHANGED_MAPPINGS) restore_mappings();
  if (RUN.changed & CHANGED_SIGNALS) restore_signals();
  if (RUN.changed & CHANGED_CLOCK) REPORT.skipped = FIXED.skipped;
}

/* Ends the worker before it has finished a run in this turn. */
static _Noreturn void retire(void) {
  REPORT.is_retiring = 1;
  for (;;) SYS(exit_group, 0);
}

static _Noreturn void reset_and_go_on(void) {
  if (UNLIKELY(RUN.changed)) undo_system_calls();
  restore_floating_point();
  restore_memory();
  rewind_heap();
  bool is_dropped = RUN.batch != ORDERS.batch, has_used_scratch = RUN.changed & CHANGED_SCRATCH;
  bool may_be_last = IS(COUNTERS) && RUN.extra_steps >= DIRTY_STEPS;
  if (REPORT.finished >= ORDERS.count || log_is_full() || UNLIKELY(has_used_scratch || may_be_last) ||
      (ORDERS.pause_after_run && !is_dropped) || UNLIKELY(waiting_faults() >= MAX_FAULTS / 2))
    hand_over(PAUSE_BETWEEN_RUNS, has_used_scratch);
  if (UNLIKELY(ORDERS.mode != MODE_RESET)) retire();
  /* A frame of its own gives the program the same stack addresses as a worker's first run. */
  call_on_program_stack(start_run);
}

static _Noreturn void leave_run(void) {
  RUN.is_active = false;
  bool is_dropped = RUN.batch != ORDERS.batch;
  bool leaves_files = is_dropped && RUN.changed & CHANGED_SCRATCH;
  if (LIKELY(PROCESS.resets && !RUN.is_dirty && !leaves_files))
    call_on_program_stack(reset_and_go_on);
  if (ORDERS.mode == MODE_SPAWN) hand_over(PAUSE_ORPHANS_LEFT, 0);
  if (is_dropped) retire();
  for (;;) SYS(exit_group, 0);
}

static COLD _Noreturn void die_of(int signal) {
  SYS(rt_sigaction, signal, (&(struct action){.handler = SIG_DFL}), NULL, sizeof(uint64_t));
  set_mask(SIG_SETMASK, 0);
  SYS(tkill, SYS(gettid, 0), signal);
  for (;;) SYS(exit_group, EXIT_FAILURE);
}

/* A child of the program ends as it would in a plain build, and the run goes on without it. */
static COLD _Noreturn void finish_child(enum ending ending, int detail) {
  if (ending == END_SIGNAL) die_of(detail);
  if (ending == END_ABORTED) die_of(SIGABRT);
  int status = ending == END_RETURNED || ending == END_EXITED ? detail : EXIT_FAILURE;
  if (status && RUN.refused_call)
    __atomic_fetch_add(&REPORT.hindered_children, 1, __ATOMIC_RELAXED);
  for (;;) SYS(exit_group, status);
}

static COLD void finish_rarely(enum ending ending, int detail) {
  if (IS(STANDALONE)) finish_standalone(ending);
  require_worker();
  if (!is_worker()) finish_child(ending, detail);
  /* A fault between runs means that the runtime's own memory is damaged. */
  if (!RUN.is_active) die_of(SIGSEGV);
  end_setup();
  /* The validators exit here. */
  if (ORDERS.show_output && (ending == END_INPUT_ENDED || ending == END_REJECTED)) fflush(NULL);
  if (RUN.has_children && RUN.detail != DETAIL_NONE && ending <= END_EXITED) wait_for_children();
  charge_steps_without_events();
  if (!RUN.is_dirty) return;
  /* The lock is never released: other threads that get this far wait for the exit. */
  lock_log();
  RUN.flags |= RESULT_DIRTY;
  RUN.extra_steps += process_steps();
}

static _Noreturn void finish(enum ending ending, int detail) {
  if (UNLIKELY(!IS(FAST) || RUN.is_dirty || RUN.is_setting_up || !RUN.is_active))
    finish_rarely(ending, detail);
  RUN.is_active = false;
  uint8_t flags = RUN.flags | (REPORT.is_faulty ? RESULT_FAULTY : 0);
  if (IS(COUNTERS) && take_counters(ending)) flags |= RESULT_NOVEL;
  /* There is no telling what a child has read. */
  if (RUN.has_children || !PROCESS.is_intercepting ||
      (RUN.stream_bytes && RUN.consumed > RUN.stream_bytes))
    flags &= ~RESULT_IGNORED_INPUT;
  RESULTS[RUN.index] = (struct result){REPORT.cursor,       (uint8_t)ending, flags,
                                       (uint16_t)RUN.batch, detail,          RUN.extra_steps};
  __atomic_store_n(&REPORT.finished, RUN.index + 1, __ATOMIC_RELEASE);
  leave_run();
}

static _Noreturn void become_worker(void) {
  PROCESS.worker = PROCESS.own_id = (pid_t)SYS(getpid, 0);
  REPORT.worker = (uint32_t)PROCESS.worker;
  PROCESS.resets = ORDERS.mode == MODE_RESET && FIXED.can_reset;
  REPORT.skipped = FIXED.skipped;
  intercept_system_calls();
  rewind_descriptors();
  if (FIXED.actions[SIGCHLD].handler != (void *)SIG_DFL) install(SIGCHLD);
  set_mask(SIG_SETMASK, FIXED.signal_mask);
  if (PROCESS.resets) start_tracking_pages();
  call_on_program_stack(start_run);
}
