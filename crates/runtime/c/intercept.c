/* Has the kernel turn system calls into SIGSYS, and keeps that up in new threads and children. */

#ifndef SA_RESTORER
#define SA_RESTORER 0x04000000
#endif

#define BIT(signal) ((uint64_t)1 << ((signal) - 1))

enum { SYS_USER_DISPATCH_CODE = 2 };

/* Says whether the kernel can do it. It holds for this thread alone. */
static bool intercept_system_calls(void) {
  return !SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, gate_start,
              gate_end - gate_start, NULL);
}

/* Reads the call that a SIGSYS stands for. An `int $0x80` in a 64-bit program has other numbers:
   it gives false, and is made again with no more interception. */
static bool read_call(struct call *call, const siginfo_t *info, greg_t *registers) {
#ifdef __x86_64__
  static const uint8_t places[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
  if (info->si_arch != AUDIT_ARCH_X86_64) {
    SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
    registers[PC] -= 2;
    return false;
  }
#else
  static const uint8_t places[] = {REG_EBX, REG_ECX, REG_EDX, REG_ESI, REG_EDI, REG_EBP};
#endif
  call->number = info->si_syscall;
  for (size_t i = 0; i < COUNT(places); i++) call->arguments[i] = (long)registers[places[i]];
  return true;
}

/* The C library's own sockets, such as that of `syslog`, are no reason for a program to fail. */
static bool is_local_socket(const struct call *call) {
#ifndef __x86_64__
  long family = AF_UNSPEC;
  if (call->number == SYS_socketcall)
    return try_copy(&family, (void *)call->arguments[1], sizeof family) && family == AF_UNIX;
#endif
  return call->number == SYS_socket && call->arguments[0] == AF_UNIX;
}

/* What the program is told of a refused call. Code that copies a file's permissions goes on without
   extended attributes only if they are not supported. */
static long refusal_of(const struct call *call) {
  bool sets_attribute = call->number >= SYS_setxattr && call->number <= SYS_fremovexattr;
  return sets_attribute ? -EOPNOTSUPP : -EPERM;
}

/* Changes the mask that the kernel will set when the handler of this call returns. The signals in
   `needed` are never blocked. */
static long emulate_sigprocmask(const struct call *call, ucontext_t *context, uint64_t needed) {
  long how = call->arguments[0];
  const void *given = (const void *)call->arguments[1];
  void *old = (void *)call->arguments[2];
  uint64_t before, mask;
  memcpy(&before, &context->uc_sigmask, sizeof before);
  if (given) {
    if (!try_copy(&mask, given, sizeof mask)) return -EFAULT;
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    mask = how == SIG_BLOCK ? before | mask : how == SIG_UNBLOCK ? before & ~mask : mask;
    mask &= ~needed;
    memcpy(&context->uc_sigmask, &mask, sizeof mask);
    RUN.changed |= CHANGED_SIGNALS;
  }
  return !old || try_copy(old, &before, sizeof before) ? 0 : -EFAULT;
}

/* A child with a stack of its own cannot return from the handler of its parent's call. So that
   stack gets what it takes to resume the program. Returns the stack's new top, or 0. */
static long prepare_stack(long top, const ucontext_t *context) {
  struct {
    long unused[GATE_WORDS + 1];
    greg_t registers[RESUMED_REGISTERS];
  } frame;
  frame.unused[GATE_WORDS] = (long)resume_thread;
  copy(frame.registers, context->uc_mcontext.gregs, sizeof frame.registers);
  frame.registers[RESULT] = 0;
  top -= (long)sizeof frame;
  /* A handler starts with the default rounding, and a thread is to inherit the program's. */
#ifdef __x86_64__
  __asm__ volatile("ldmxcsr %0; fldcw %1"
                   :
                   : "m"(context->uc_mcontext.fpregs->mxcsr),
                     "m"(context->uc_mcontext.fpregs->cwd));
#else
  __asm__ volatile("fldcw %0" : : "m"(context->uc_mcontext.fpregs->cw));
#endif
  return try_copy((void *)top, &frame, sizeof frame) ? top : 0;
}

/* Makes a `clone`, `fork` or `vfork`. A child with a stack of its own starts in `begin_thread`. */
static long start_child(struct call call, const ucontext_t *context) {
  if (call.number != SYS_clone)
    call = (struct call){SYS_clone, {SIGCHLD | (call.number == SYS_vfork ? CLONE_VFORK : 0)}};
  long *flags = &call.arguments[0], *stack = &call.arguments[1];
  /* A child that went on in this handler would overwrite its parent's frame, so it gets a copy. */
  if (!*stack) *flags &= ~CLONE_VM;
  if (*stack && !(*stack = prepare_stack(*stack, context))) return -EFAULT;
  long result = supervised_call(&call);
  if (!result) intercept_system_calls(), RUN.refused_call = 0;
  return result;
}
