/* ---- What the runner and a test both use ---- */

static double time_limit = SECONDS;
static const struct test *current;

static __attribute__((noreturn)) void cannot(const char *what) {
  fprintf(stderr, "cannot %s: %s\n", what, strerror(errno));
  _exit(CANNOT_START);
}

static void *allocate(size_t size) {
  void *block = calloc(1, size);
  if (!block) cannot("allocate memory");
  return block;
}

static double now(void) {
  struct timespec moment;
  clock_gettime(CLOCK_MONOTONIC, &moment);
  return (double)moment.tv_sec + (double)moment.tv_nsec / 1e9;
}

static int is_crash(int number) {
  return number == SIGABRT || number == SIGBUS || number == SIGFPE || number == SIGILL ||
         number == SIGSEGV || number == SIGTRAP;
}

/* The kernel's `struct ptrace_syscall_info`, which older headers lack. When a call has
   ended, its result takes the place of its number. */
struct call {
  uint8_t stage, unused[3];
  uint32_t machine;
  uint64_t instruction, stack, number, arguments[6];
};

static long trace(long request, pid_t thread, size_t address, size_t data) {
  return syscall(SYS_ptrace, request, (long)thread, address, data);
}

static int copy_memory(pid_t thread, uint64_t address, void *own, size_t size, int is_write) {
  struct iovec here, there;
  here.iov_base = own, there.iov_base = (void *)(size_t)address;
  here.iov_len = there.iov_len = size;
  return (is_write ? process_vm_writev : process_vm_readv)(thread, &here, 1, &there, 1, 0) > 0;
}
