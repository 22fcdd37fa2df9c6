/* The runtime's own system calls.

   The kernel turns every system call of the process into a SIGSYS, for dispatch.c, unless it is
   made from the few instructions in this file. So the runtime calls no function of libc's that may
   enter the kernel, except on the program's behalf. */

/* A system call's number and arguments. */
struct call {
  long number, arguments[6];
};

/* Returns the call's result, or its negated errno. */
long system_call(const struct call *call) __asm__("slalom_system_call");
/* Returns from a signal handler. Unwinders know it by its instructions. */
void return_from_signal(void) __asm__("slalom_return_from_signal");
/* Where `system_call` returns to on a new thread's stack, above GATE_WORDS unused words. It calls
   `begin_thread`, and then resumes the first RESUMED_REGISTERS of a context, which come next. */
void resume_thread(void) __asm__("slalom_resume_thread");
/* Copies memory that may not be there, and says whether it was. */
bool try_copy(void *to, const void *from, size_t size) __asm__("slalom_try_copy");

extern const char gate_start[] __asm__("slalom_gate_start"), gate_end[] __asm__("slalom_gate_end");
/* The instruction of `try_copy` that may fault, and where to go on if it does. */
extern const char risky_copy[] __asm__("slalom_risky_copy");
extern const char failed_copy[] __asm__("slalom_failed_copy");

#ifdef __x86_64__
enum { GATE_WORDS = 0, RESUMED_REGISTERS = REG_RIP + 1 };

__asm__(".pushsection .text\n"
        "slalom_gate_start:\n"
        "slalom_system_call: .cfi_startproc\n"
        "  mov (%rdi), %rax; mov 16(%rdi), %rsi; mov 24(%rdi), %rdx; mov 32(%rdi), %r10\n"
        "  mov 40(%rdi), %r8; mov 48(%rdi), %r9; mov 8(%rdi), %rdi\n"
        "  syscall; ret; .cfi_endproc; nop\n"
        "slalom_return_from_signal: movq $15, %rax; syscall; nop\n"
        "slalom_gate_end:\n"
        "slalom_resume_thread:\n"
        "  mov %rsp, %rbx; and $-16, %rsp; call slalom_begin_thread; mov %rbx, %rsp\n"
        "  pop %r8; pop %r9; pop %r10; pop %r11; pop %r12; pop %r13; pop %r14; pop %r15\n"
        "  pop %rdi; pop %rsi; pop %rbp; pop %rbx; pop %rdx; pop %rax; pop %rcx\n"
        "  add $8, %rsp; ret\n"
        "slalom_try_copy: mov %rdx, %rcx\n"
        "slalom_risky_copy: rep movsb; mov $1, %eax; ret\n"
        "slalom_failed_copy: xor %eax, %eax; ret\n"
        ".popsection");
#else
enum { GATE_WORDS = 4, RESUMED_REGISTERS = REG_EIP + 1 };

__asm__(".pushsection .text\n"
        "slalom_gate_start:\n"
        "slalom_system_call: .cfi_startproc\n"
        "  push %ebx; .cfi_adjust_cfa_offset 4; .cfi_rel_offset %ebx, 0\n"
        "  push %esi; .cfi_adjust_cfa_offset 4; .cfi_rel_offset %esi, 0\n"
        "  push %edi; .cfi_adjust_cfa_offset 4; .cfi_rel_offset %edi, 0\n"
        "  push %ebp; .cfi_adjust_cfa_offset 4; .cfi_rel_offset %ebp, 0\n"
        "  mov 20(%esp), %eax; mov 4(%eax), %ebx; mov 8(%eax), %ecx; mov 12(%eax), %edx\n"
        "  mov 16(%eax), %esi; mov 20(%eax), %edi; mov 24(%eax), %ebp; mov (%eax), %eax\n"
        "  int $0x80; pop %ebp; pop %edi; pop %esi; pop %ebx; ret; .cfi_endproc; nop\n"
        "slalom_return_from_signal: movl $173, %eax; int $0x80; nop\n"
        "slalom_gate_end:\n"
        "slalom_resume_thread:\n"
        "  mov %esp, %ebx; and $-16, %esp; call slalom_begin_thread; lea 16(%ebx), %esp\n"
        "  popal; add $8, %esp; ret\n"
        "slalom_try_copy:\n"
        "  push %esi; push %edi; mov 12(%esp), %edi; mov 16(%esp), %esi; mov 20(%esp), %ecx\n"
        "slalom_risky_copy: rep movsb; mov $1, %eax; pop %edi; pop %esi; ret\n"
        "slalom_failed_copy: xor %eax, %eax; pop %edi; pop %esi; ret\n"
        ".popsection");
#endif

#define FIRST_SIX(a, b, c, d, e, f, ...) \
  (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
#define SYS(name, ...) \
  system_call(&(struct call){SYS_##name, {FIRST_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0)}})

/* The calls that have a 64-bit form of their own on i386. */
#ifdef __x86_64__
#define SYS_fstatat64 SYS_newfstatat
#define SYS_fcntl64 SYS_fcntl
#define SYS_clock_gettime64 SYS_clock_gettime
#define SYS_mmap2 SYS_mmap
#define SYS_chown32 SYS_chown
#define SYS_lchown32 SYS_lchown
#define SYS_fchown32 SYS_fchown
#define MMAP_UNIT 1
#else
#define MMAP_UNIT PAGE
#endif

#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

/* Makes a call that never blocks, but waits for the sandbox's supervisor. A signal can end that
   wait before the call has begun. */
static long supervised_call(const struct call *call) {
  long result;
  while ((result = system_call(call)) == -EINTR) continue;
  return result;
}

static inline bool is_error(long result) { return (unsigned long)result > -PAGE; }

/* Exits if a step of starting up has failed. The executor reports the status as an errno. */
static long require(long result) {
  if (is_error(result)) SYS(exit_group, -result);
  return result;
}

/* Maps zeroed memory at `address`, or anywhere if that is null. */
static long map_zeroed(void *address, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
  return SYS(mmap2, address, size, PROT_READ | PROT_WRITE, flags, -1);
}

/* Maps a part of the executor's file at its place. */
static long map_shared_file(long file, uint32_t offset, size_t size, int access) {
  return SYS(mmap2, SHARED(offset), size, access, MAP_SHARED | MAP_FIXED_NOREPLACE, file,
             offset / MMAP_UNIT);
}

static int64_t seek(long descriptor, int64_t offset, int whence) {
#ifdef __x86_64__
  return SYS(lseek, descriptor, offset, whence);
#else
  long result = SYS(_llseek, descriptor, offset >> 32, offset, &offset, whence);
  return result ? result : offset;
#endif
}

/* The type and mode of a file, or 0 if there is none. */
static mode_t mode_of(const char *path, int flags) {
  struct stat64 status;
  return SYS(fstatat64, AT_FDCWD, path, &status, flags) ? 0 : status.st_mode;
}

/* Sets the signal mask, and returns the one before. */
static uint64_t set_mask(int how, uint64_t mask) {
  uint64_t old = 0;
  SYS(rt_sigprocmask, how, &mask, &old, sizeof mask);
  return old;
}

static void acquire(volatile uint32_t *lock) {
  while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)) SYS(sched_yield, 0);
}

static void release(volatile uint32_t *lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }

/* Whether this is the process that runs inputs, and not a child of the program's. */
static inline bool is_worker(void) { return !RUN.has_children || SYS(getpid, 0) == PROCESS.worker; }
