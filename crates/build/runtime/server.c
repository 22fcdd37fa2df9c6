/* The real `main`: sets the process up, and then forks a worker whenever one is needed.

   The server never runs the program's code, so every worker starts from the same state. */

/* Tells the sandbox that a fork is the runtime's, and not the program's. */
enum { SERVER_FORK = 0x51a10f0c };

static void map_shared(uint32_t offset, size_t size, int access) {
  int flags = MAP_SHARED | MAP_FIXED_NOREPLACE;
  require(mmap((void *)SHARED(offset), size, access, flags, SHARED_DESCRIPTOR, offset) !=
          MAP_FAILED);
}

static void map_memory(void) {
  require(map_zeroed(PRIVATE, sizeof *PRIVATE));
  map_shared(ORDERS_OFFSET, DOMAINS_OFFSET - ORDERS_OFFSET, PROT_READ);
  map_shared(DOMAINS_OFFSET, WORKER.domains_mapped = PAGE, PROT_READ);
  map_shared(INPUTS_OFFSET, WORKER.inputs_mapped = PAGE, PROT_READ);
  map_shared(0, LOG_OFFSET + ORDERS.log_size + ORDERS.log_slack, PROT_READ | PROT_WRITE);
  close(SHARED_DESCRIPTOR);

  /* A plain build has its arguments and environment above the stack. */
  char *guard = (char *)STACK_BOTTOM - STACK_GUARD;
  require(map_zeroed((char *)STACK_BOTTOM, STACK_TOP - STACK_BOTTOM + 2 * PAGE));
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  require(mmap(guard, STACK_GUARD, PROT_NONE, flags, -1, 0) != MAP_FAILED);
  map_heap();

  /* Without address randomisation, libc's heap would start right after the globals. */
  char *gap = sbrk((intptr_t)MEGABYTE);
  if (gap != (char *)-1) mprotect(page_end(gap), MEGABYTE - PAGE, PROT_NONE);
}

/* Does for a raw fork what libc's would: the main thread must know its own id. */
static void adopt_thread_id(void) {
  if (FIXED.thread_id) *FIXED.thread_id = (pid_t)syscall(SYS_set_tid_address, FIXED.thread_id);
}

static _Noreturn void serve(void) {
  for (;;) {
    REPORT.lock = REPORT.timed_waits = 0;
    pid_t worker = (pid_t)syscall(SYS_fork, SERVER_FORK);
    if (!worker) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      adopt_thread_id();
      become_worker();
    }
    int status = 0;
    if (worker < 0 || waitpid(worker, &status, 0) < 0) {
      REPORT.status = (uint32_t)errno;
      hand_over(PAUSE_CANNOT_FORK);
      continue;
    }
    REPORT.status = (uint32_t)status;
    bool strays = waitpid(-1, NULL, WNOHANG | __WALL) >= 0;
    hand_over(strays ? PAUSE_STRAYS_LEFT : PAUSE_WORKER_GONE);
  }
}

int main(void) {
  map_memory();
  catch_fatal_signals();
  on_exit(on_libc_exit, NULL);
  FIXED.out = stdout, FIXED.err = stderr;
  FIXED.user = geteuid(), FIXED.group = getegid();
  make_files();
  make_scanner();
  if (ORDERS.show_output) setvbuf(stdout, NULL, _IONBF, 0);
  /* The kernel stores 64 bits in both data models. */
  uint64_t thread_id = 0;
  prctl(PR_GET_TID_ADDRESS, &thread_id);
  FIXED.thread_id = (pid_t *)(uintptr_t)thread_id;
  snapshot_libc();
  snapshot_globals();
  mprotect(&FIXED, sizeof FIXED, PROT_READ);

  /* The program's orphans become the server's, and signals to its group leave the server alone. */
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  hand_over(PAUSE_BETWEEN_RUNS);
  if (ORDERS.mode == MODE_SPAWN) become_worker();
  serve();
}
