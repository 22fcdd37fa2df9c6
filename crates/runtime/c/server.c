/* The real `main`: sets the process and the program up, and then forks a worker whenever one is
   needed. The server runs no input, so every worker starts from the same state. */

/* SERVER_FORK tells the sandbox that a fork is the runtime's, and not the program's. STACK_ABOVE
   is the room for the environment and the server's frames, which runs leave alone. */
enum { SERVER_FORK = 0x51a10f0c, STACK_ABOVE = 16 << 10, STANDALONE_LOG = 1 << 20 };

static bool is_mapped;

/* Without an executor, the memory is the process's own. */
static void map_shared(uint32_t offset, size_t size, int access) {
  if (IS(STANDALONE))
    require(map_zeroed((void *)SHARED(offset), size));
  else
    require(map_shared_file(PROCESS.shared_descriptor, offset, size, access));
}

/* This comes before the libraries' constructors, which may allocate. */
static void map_private_memory(void) {
  if (is_mapped) return;
  is_mapped = true;
  require(map_zeroed(PRIVATE, sizeof *PRIVATE));
  long held = IS(STANDALONE) ? -1 : SYS(open, held_link(HELD_SHARED).text, O_RDWR);
  PROCESS.is_restarted = held >= 0;
  PROCESS.shared_descriptor = held >= 0 ? (int)held : SHARED_DESCRIPTOR;
  map_shared(ORDERS_OFFSET, DOMAINS_OFFSET - ORDERS_OFFSET, PROT_READ);
  map_heap();
}

__attribute__((used,
               section(".preinit_array"))) static void (*const first)(void) = map_private_memory;

static void map_log(void) {
  int writable = PROT_READ | PROT_WRITE;
  map_shared(DOMAINS_OFFSET, PROCESS.domains_mapped = PAGE, PROT_READ);
  map_shared(INPUTS_OFFSET, PROCESS.inputs_mapped = PAGE, PROT_READ);
  map_shared(0, LOG_OFFSET + ORDERS.log_size + ORDERS.log_slack, writable);
  size_t hits = IS(FAST) ? ORDERS_OFFSET - HITS_OFFSET : __slalom_settings.segments;
  if (hits) map_shared(HITS_OFFSET, hits, writable);
  if (!IS(FAST)) require(map_zeroed(SETUP_OUTCOMES, most_outcomes()));
  if (IS(REPORTS_LEAKS)) require(map_zeroed(BLOCK_LIST, MAX_BLOCKS * sizeof(struct block)));
  if (!PROCESS.is_restarted) REPORT.cursor = LOG_START;
}

/* Holds a file for exec.c, by a descriptor that cannot read or write. */
static void hold(int number, const char *path) {
  long file = SYS(open, path, O_PATH);
  SYS(dup2, file, number), SYS(close, file);
}

static void hold_in_memory(int number, const char *start, const char *end) {
  long file = SYS(memfd_create, "preload", 0);
  if (SYS(write, file, start, end - start) == end - start)
    hold(number, descriptor_link(0, (int)file).text);
  SYS(close, file);
}

#define EMBED(name)                                                                         \
  extern const char name[] __asm__("slalom_" #name), name##_end[] __asm__("slalom_end_" #name); \
  __asm__(".pushsection .rodata\nslalom_" #name ": .incbin \"" #name ".so\"\n"              \
          "slalom_end_" #name ":\n.popsection")

EMBED(preload32);
EMBED(preload64);

static void hold_files_for_exec(void) {
  hold(HELD_SHARED, descriptor_link(0, SHARED_DESCRIPTOR).text);
  hold(HELD_PROGRAM, "/proc/self/exe");
  hold_in_memory(HELD_PRELOAD32, preload32, preload32_end);
  hold_in_memory(HELD_PRELOAD64, preload64, preload64_end);
}

/* Finds where runs have their stack. Returns the end of the environment, which is above it. */
static char *find_stack(void) {
  const char *last = (const char *)getauxval(AT_EXECFN);
  char *end = page_end(last + length_of(last)), *here = page_start(__builtin_frame_address(0));
  uint64_t limit[2] = {0};
  SYS(prlimit64, 0, RLIMIT_STACK, NULL, limit);
  FIXED.stack_top = least((uintptr_t)end - STACK_ABOVE, (uintptr_t)here - PAGE);
  FIXED.stack_bottom =
      (uintptr_t)end - (limit[0] < 256 * MEGABYTE ? (size_t)limit[0] : 256 * MEGABYTE);
  return end;
}

/* Runs of these builds come in numbers, so libc is spared the calls with which it sizes a buffer.
 */
static void give_stdio_buffers(void) {
  if (ORDERS.show_output || !(IS(FAST) || IS(SANITIZED))) return;
  FILE *files[] = {stdin, stdout, stderr};
  for (int i = 0; i < (IS(FAST) ? 3 : 2); i++)
    setvbuf(files[i], PROCESS.stdio_buffers[i], _IOFBF, sizeof PROCESS.stdio_buffers[i]);
}

static _Noreturn void run_standalone(void) {
  *(struct orders *)SHARED(ORDERS_OFFSET) = (struct orders){.log_size = STANDALONE_LOG,
                                                            .log_slack = STANDALONE_LOG,
                                                            .literals = 1,
                                                            .max_input = UINT32_MAX,
                                                            .max_steps = INT64_MAX,
                                                            .max_memory = INT64_MAX,
                                                            .setup_repeats = 1};
  map_log();
  make_stream_files();
  load_test();
  has_started = true;
  begin_run();
  make_environment();
  atexit(run_destructors);
  errno = 0;
  on_return(__slalom_main(environ));
}

static void take_all_snapshots(char **arguments, char *stack_end) {
  FIXED.argc = PROCESS.argc, FIXED.argv = PROCESS.argv, FIXED.skipped = REPORT.skipped;
  snapshot_signals();
  snapshot_floating_point();
  if (IS(REPORTS_LEAKS)) snapshot_blocks();
  bool has_few_descriptors = snapshot_descriptors();
  if (!has_few_descriptors && !ORDERS.setup_repeats) require_worker();
  FIXED.can_reset = take_snapshot((char *)arguments, stack_end, freeze_heap()) &&
                    has_few_descriptors && PROCESS.is_intercepting;
}

static _Noreturn void serve(void) {
  for (;;) {
    REPORT.lock = REPORT.fault_filer = REPORT.is_retiring = 0;
    REPORT.timed_waits = REPORT.has_timer = REPORT.has_alarm = 0, REPORT.next_wake = 0;
    long worker = SYS(fork, SERVER_FORK);
    if (!worker) {
      SYS(prctl, PR_SET_PDEATHSIG, SIGKILL);
      /* As after libc's fork, the main thread must know its own id. */
      if (FIXED.thread_id) *FIXED.thread_id = (pid_t)SYS(set_tid_address, FIXED.thread_id);
      become_worker();
    }
    int status = 0;
    long failure = worker < 0 ? worker : SYS(wait4, worker, &status, 0, NULL);
    if (failure < 0)
      hand_over(PAUSE_CANNOT_FORK, (uint32_t)-failure);
    else if (SYS(wait4, -1, NULL, WNOHANG | __WALL, NULL) >= 0)
      hand_over(PAUSE_ORPHANS_LEFT, (uint32_t)status);
    else
      hand_over(REPORT.is_retiring ? PAUSE_WORKER_RETIRED : PAUSE_WORKER_GONE, (uint32_t)status);
  }
}

/* The last step before the program's own code can run. */
static void take_over_process(void) {
  atexit(run_destructors);
  catch_signals();
  catch_exceptions();
  PROCESS.is_intercepting = intercept_system_calls();
  has_started = true;
}

static _Noreturn void run_restarted(int count, char **arguments) {
  extend_views();
  load_request();
  RUN.consumed = REPORT.consumed, RUN.literals_read = REPORT.literals_read,
  RUN.draw_state = REPORT.draw_state;
  RUN.is_dirty = RUN.has_children = PROCESS.is_set_up = true;
  PROCESS.worker = (pid_t)REPORT.worker, PROCESS.own_id = (pid_t)SYS(getpid, 0);
  PROCESS.argc = count, PROCESS.argv = arguments;
  if (IS(SANITIZED)) start_sanitizers();
  take_over_process();
  start_timing();
  errno = 0;
  call_on_program_stack(join_run);
}

int main(int count, char **arguments) {
  if (IS(STANDALONE)) run_standalone();
  map_log();
  if (!PROCESS.is_restarted) hold_files_for_exec();
  SYS(close, PROCESS.shared_descriptor);
  char *stack_end = find_stack();
  if (PROCESS.is_restarted) run_restarted(count, arguments);
  /* Without address randomisation, libc's heap would start right after the globals. */
  char *gap = sbrk((intptr_t)MEGABYTE);
  if (gap != (char *)-1) SYS(mprotect, page_end(gap), MEGABYTE - PAGE, PROT_NONE);
  /* The kernel stores 64 bits in both data models. */
  uint64_t thread_id = 0;
  SYS(prctl, PR_GET_TID_ADDRESS, &thread_id);
  FIXED.thread_id = (pid_t *)(uintptr_t)thread_id;

  make_stream_files();
  give_stdio_buffers();
  dl_iterate_phdr(notice_linked_library, NULL);
  if (IS(SANITIZED)) start_sanitizers();
  make_arguments((struct bytes){0});
  make_environment();
  take_over_process();
  if (!ORDERS.setup_repeats) {
    if (IS(SETUP_TAKES_INPUT)) require_worker();
    REPORT.is_setting_up = 1;
    RUN.depth = 1, RUN.detail = IS(SANITIZED) ? DETAIL_THOROUGH : DETAIL_NONE;
    set_up();
    if (ORDERS.show_output) fflush(NULL);
  }
  errno = 0;
  take_all_snapshots(arguments, stack_end);
  PROCESS.is_set_up = true;
  /* What a run finds on its stack must not depend on what the loader or the set-up left there. */
  SYS(madvise, FIXED.stack_bottom, FIXED.stack_top - FIXED.stack_bottom, MADV_DONTNEED);
  SYS(mprotect, &FIXED, sizeof FIXED, PROT_READ);

  /* The program's orphans become the server's, and signals to its group leave the server alone. */
  set_mask(SIG_SETMASK, UINT64_MAX);
  SYS(prctl, PR_SET_CHILD_SUBREAPER, 1);
  /* The set-up may have asked not to hear of children. */
  SYS(rt_sigaction, SIGCHLD, (&(struct action){.handler = SIG_DFL}), NULL, sizeof(uint64_t));
  hand_over(PAUSE_BETWEEN_RUNS, 0);
  if (ORDERS.mode == MODE_SPAWN) become_worker();
  serve();
}
