/* The process that runs inputs: one after another while it can be reset, and otherwise one.

   A run never returns. However it ends, it calls `finish`, which starts the next one at the top of
   the same stack. So there is no saved frame for the program to overwrite. */

static _Noreturn void call_on_program_stack(void (*function)(void)) {
#ifdef __x86_64__
  __asm__ volatile("mov %0, %%rsp; xor %%ebp, %%ebp; call *%1"
                   :
                   : "c"(STACK_TOP), "a"(function)
                   : "memory");
#else
  __asm__ volatile("mov %0, %%esp; xor %%ebp, %%ebp; call *%1"
                   :
                   : "c"(STACK_TOP), "a"(function)
                   : "memory");
#endif
  __builtin_unreachable();
}

static COLD void use_stack(void) {
  volatile uint8_t leftovers[2048];
  for (size_t i = 0; i < sizeof leftovers; i++) leftovers[i] = 0x5a;
}

static _Noreturn void start_run(void) {
  uint32_t index = REPORT.finished;
  const struct request *request = &REQUESTS[index];
  uint32_t plain_size = ORDERS.literals ? 0 : request->size, max_input = ORDERS.max_input;
  RUN = (struct run){
      .depth = 1,
      .max_depth = ORDERS.max_depth,
      .batch = ORDERS.batch,
      .index = index,
      .plain_size = plain_size < max_input ? plain_size : max_input,
      .input = (const uint8_t *)SHARED(INPUTS_OFFSET) + request->offset,
      .draw_state = request->seed,
      .active = true,
  };
  set_limit((int64_t)ORDERS.max_steps);
  REPORT.started = index + 1;
  errno = 0;
  if (UNLIKELY(ORDERS.used_stack)) use_stack();
  char name[] = PROGRAM_NAME;
  char *arguments[] = {name, NULL};
  exit_normally(END_RETURNED, __slalom_main(1, arguments, environ));
}

static _Noreturn void reset_and_go_on(void) {
  restore_libc();
  restore_globals();
  rewind_heap();
  if (REPORT.finished >= ORDERS.count || log_is_full() ||
      (ORDERS.hurry && RUN.batch == ORDERS.batch))
    hand_over(PAUSE_BETWEEN_RUNS);
  /* A frame of its own gives the program the same stack addresses as a worker's first run. */
  call_on_program_stack(start_run);
}

static _Noreturn void leave_run(void) {
  RUN.active = false;
  if (LIKELY(WORKER.resets && !DIRTY && !RUN.spoiled && !RUN.in_libc))
    call_on_program_stack(reset_and_go_on);
  if (ORDERS.mode == MODE_SPAWN) hand_over(PAUSE_STRAYS_LEFT);
  _exit(0);
}

static COLD _Noreturn void die_of(int number) {
  sigset_t none;
  sigemptyset(&none);
  signal(number, SIG_DFL);
  sigprocmask(SIG_SETMASK, &none, NULL);
  raise(number);
  _exit(EXIT_FAILURE);
}

/* A child of the program ends as it would in a plain build, and the run goes on without it. */
static COLD _Noreturn void finish_child(enum ending ending, int detail) {
  if (ending == END_SIGNAL) die_of(detail);
  if (ending == END_ABORTED) die_of(SIGABRT);
  _exit(ending == END_RETURNED || ending == END_EXITED ? detail : EXIT_FAILURE);
}

static _Noreturn void finish(enum ending ending, int detail) {
  uint32_t flags = RUN.flags, extra_steps = RUN.extra_steps;
  if (UNLIKELY(DIRTY)) {
    if (getpid() != WORKER.pid) finish_child(ending, detail);
    /* The lock is never released: other threads that get this far wait for the exit. */
    lock_log(NULL);
    flags |= RESULT_DIRTY;
    extra_steps += DIRTY_STEPS;
  }
  /* A fault between runs means that the runtime's own memory is damaged. */
  if (UNLIKELY(!RUN.active)) die_of(SIGSEGV);
  RUN.active = false;
  RESULTS[RUN.index] = (struct result){REPORT.cursor,       (uint8_t)ending, (uint8_t)flags,
                                       (uint16_t)RUN.batch, detail,          extra_steps};
  __atomic_store_n(&REPORT.finished, RUN.index + 1, __ATOMIC_RELEASE);
  leave_run();
}

static _Noreturn void become_worker(void) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  WORKER.pid = getpid();
  WORKER.resets = ORDERS.mode == MODE_RESET;
  if (WORKER.resets && FIXED.globals_are_large) start_tracking_pages();
  call_on_program_stack(start_run);
}
