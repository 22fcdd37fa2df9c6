/* Takes each system call of the program and of its libraries, and makes it or stands in for it.

   Only a system call can change what a snapshot of memory does not hold. Those that are listed here
   change nothing, or are undone by the reset. Any other makes the run dirty. */

/* The most that a call writes to a structure that it is given. */
enum { LARGEST_RESULT = 512 };
/* The first argument with which the `socketcall` of i386 is `socket`. */
enum { SOCKETCALL_SOCKET = 1 };

static void unprotect_results(const struct call *call) {
  for (size_t i = 0; i < COUNT(call->arguments); i++) unprotect(call->arguments[i], LARGEST_RESULT);
}

static void note_reading(long descriptor) {
  if (!descriptor && HAS_STREAM(SLALOM_STDIN)) use_input();
  move_descriptor(descriptor);
}

static void use_scratch(void) {
  require_worker();
  if (!(RUN.changed & CHANGED_SCRATCH)) charge(DIRTY_STEPS / 4);
  RUN.changed |= CHANGED_SCRATCH;
}

static void note_opening(const char *path, long result) {
  change_descriptor(result);
  bool has_file = HAS_STREAM(SLALOM_FILE) || HAS_STREAM(SLALOM_STDIN);
  if (has_file && (contains(path, "/fd/") || is_same_text(path, "/dev/stdin"))) use_input();
}

/* Makes a call whose result is a new descriptor. */
static long make_descriptor(const struct call *call) {
  long result = system_call(call);
  change_descriptor(result);
  return result;
}

static long emulate_fcntl(const struct call *call) {
  long command = call->arguments[1];
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
    return note_reading((int)call->arguments[0]), make_descriptor(call);
  if (command == F_GETLK || command == F_GETLK64)
    unprotect(call->arguments[2], LARGEST_RESULT);
  /* Closing any descriptor of a file, as the reset then does, ends the process's locks on it. */
  else if (command == F_SETFD || command == F_SETLK || command == F_SETLK64)
    change_descriptor(call->arguments[0]);
  else if (command != F_GETFD && command != F_GETFL)
    make_dirty();
  return system_call(call);
}

static long emulate_pipe(const struct call *call, int *ends) {
  require_worker();
  unprotect((long)ends, 2 * sizeof *ends);
  long result = system_call(call);
  if (!result) change_descriptor(ends[0]), change_descriptor(ends[1]);
  return result;
}

static long dispatch(const struct call *call, ucontext_t *context) {
  const long *arguments = call->arguments;
  switch (call->number) {
  case SYS_exit_group: on_exit_of_process((int)arguments[0]);
  case SYS_exit:
    require_worker(), make_dirty(), end_thread();
    break;
  case SYS_clone:
  case SYS_fork:
  case SYS_vfork: return emulate_clone(call, context);
  /* libc falls back on `clone`. */
  case SYS_clone3: return -ENOSYS;
  case SYS_kill:
  case SYS_tkill:
  case SYS_tgkill: return emulate_kill(call);
  case SYS_rt_sigaction: return emulate_sigaction(call);
  case SYS_rt_sigprocmask: return emulate_sigprocmask(call, context, OWN_SIGNALS);
  case SYS_sigaltstack: return emulate_sigaltstack(call);
  case SYS_pause:
  case SYS_rt_sigsuspend: {
    /* Nothing sends a signal to a clean run. */
    if (IS(FAST) && !RUN.is_dirty) finish(END_TIME_LIMIT, 0);
    uint64_t mask = set_mask(SIG_BLOCK, 0);
    if (call->number != SYS_pause && !try_copy(&mask, (void *)arguments[0], sizeof mask))
      return -EFAULT;
    mask &= ~OWN_SIGNALS;
    for (uint32_t handled = RUN.handled_signals; handled == RUN.handled_signals;)
      SYS(rt_sigsuspend, &mask, sizeof mask);
    return -EINTR;
  }
  case SYS_alarm:
  case SYS_setitimer:
    require_worker(), make_dirty();
    REPORT.has_alarm = RUN.awaits_signals = true;
    break;
  case SYS_timer_create:
  case SYS_timerfd_create:
    require_worker(), make_dirty();
    REPORT.has_timer = RUN.awaits_signals = true;
    break;

  case SYS_mmap2:
    if (!(arguments[3] & MAP_ANONYMOUS)) note_reading((int)arguments[4]);
    __attribute__((fallthrough));
  case SYS_munmap:
  case SYS_mprotect:
  case SYS_madvise:
  case SYS_mremap: return emulate_mapping(call);

  case SYS_read:
  case SYS_pread64:
    note_reading((int)arguments[0]);
    unprotect(arguments[1], (size_t)arguments[2]);
    break;
#ifndef __x86_64__
  case SYS_sendfile64:
#endif
  case SYS_sendfile: note_reading((int)arguments[1]), make_dirty(); break;
  case SYS_splice:
  case SYS_copy_file_range:
  case SYS_preadv2: note_reading((int)arguments[0]), make_dirty(); break;
  case SYS_readv:
  case SYS_preadv: {
    note_reading((int)arguments[0]);
    struct iovec part;
    for (long i = 0;
         i < arguments[2] && try_copy(&part, (struct iovec *)arguments[1] + i, sizeof part); i++)
      unprotect((long)part.iov_base, part.iov_len);
    break;
  }
  case SYS_getdents64:
    move_descriptor((int)arguments[0]);
    unprotect(arguments[1], (size_t)arguments[2]);
    return emulate_getdents(*call);
#ifndef __x86_64__
  case SYS__llseek:
    unprotect(arguments[3], sizeof(int64_t));
    __attribute__((fallthrough));
#endif
  case SYS_lseek:
    move_descriptor((int)arguments[0]);
    if (UNLIKELY(RUN.has_listed_own)) rewind_listing((int)arguments[0]);
    break;
  /* A descriptor that can be written to is new, or that of a device or of a stream's file. */
  case SYS_write: note_printed((int)arguments[0], (void *)arguments[1], (size_t)arguments[2]); break;
  case SYS_writev: {
    struct iovec part;
    for (long i = 0; observes() && i < arguments[2]; i++)
      if (try_copy(&part, (struct iovec *)arguments[1] + i, sizeof part))
        note_printed((int)arguments[0], part.iov_base, part.iov_len);
    break;
  }
#ifndef __x86_64__
  case SYS_ftruncate64:
  case SYS_fadvise64_64:
#endif
  case SYS_pwrite64:
  case SYS_ftruncate:
  case SYS_fadvise64: break;
  case SYS_fsync:
  case SYS_fdatasync:
    /* Nothing that a run writes outlasts it, and the disk would take most of its time. */
    if (IS(FAST)) return 0;
    break;
  case SYS_close: change_descriptor((int)arguments[0]); break;
  case SYS_dup:
  case SYS_dup2:
  case SYS_dup3: return note_reading((int)arguments[0]), make_descriptor(call);
  case SYS_memfd_create:
  case SYS_eventfd2:
  case SYS_epoll_create1: return require_worker(), make_descriptor(call);
  case SYS_pipe:
  case SYS_pipe2: return emulate_pipe(call, (int *)arguments[0]);
  /* libc tries one whenever it looks up a user or writes to the log. The sandbox refuses it. */
  case SYS_socket: return make_descriptor(call);
#ifndef __x86_64__
  case SYS_socketcall:
    if (arguments[0] == SOCKETCALL_SOCKET) return make_descriptor(call);
    make_dirty();
    break;
#endif
  case SYS_socketpair: return emulate_pipe(call, (int *)arguments[3]);
#ifndef __x86_64__
  case SYS_fcntl:
#endif
  case SYS_fcntl64: return emulate_fcntl(call);
  case SYS_ioctl:
    if (arguments[1] != TCGETS && arguments[1] != TIOCGWINSZ && arguments[1] != FIONREAD)
      make_dirty();
    unprotect(arguments[2], LARGEST_RESULT);
    break;
  case SYS_getcwd: return emulate_getcwd(call);
  case SYS_getrandom: unprotect(arguments[0], (size_t)arguments[1]); break;
  case SYS_prlimit64:
    if (arguments[2]) make_dirty();
    unprotect(arguments[3], LARGEST_RESULT);
    break;

#ifndef __x86_64__
  case SYS_fstat64:
  case SYS_fstatfs64:
  case SYS_ugetrlimit:
  case SYS_clock_gettime64:
  case SYS_clock_getres_time64:
  case SYS_getuid32:
  case SYS_geteuid32:
  case SYS_getgid32:
  case SYS_getegid32:
#endif
  case SYS_fstat:
  case SYS_fstatfs:
  case SYS_getrlimit:
  case SYS_getrusage:
  case SYS_clock_gettime:
  case SYS_clock_getres:
  case SYS_times:
  case SYS_uname:
  case SYS_sysinfo:
  case SYS_sched_getaffinity:
  case SYS_sched_yield:
  case SYS_getcpu:
  case SYS_getpid:
  case SYS_getppid:
  case SYS_gettid:
  case SYS_getpgrp:
  case SYS_getuid:
  case SYS_geteuid:
  case SYS_getgid:
  case SYS_getegid: unprotect_results(call); break;

  default: {
    if (changes_open_file(call)) return emulate_change_of_open_file(call);
    struct wait wait;
    struct path_argument paths[2];
    int count = find_paths(call, paths);
    bool is_wait = !count && find_wait(call, &wait);
    bool is_futex = call->number == SYS_futex;
#ifndef __x86_64__
    is_futex |= call->number == SYS_futex_time64;
#endif
    bool leaves =
        call->number == SYS_execve || call->number == SYS_execveat || call->number == SYS_chdir;
    if (leaves) require_worker();
    if (leaves || !(count || is_wait || is_futex)) make_dirty();
    if (count || is_wait) unprotect_results(call);
    if (count) return emulate_call_by_name(*call, paths, count);
    if (is_wait) return emulate_wait(call, &wait);
    if (call->number == SYS_wait4) return emulate_wait_for_child(*call);
#ifndef __x86_64__
    if (call->number == SYS_waitpid) return emulate_wait_for_child(*call);
#endif
  }
  }
  return system_call(call);
}

static void on_system_call(int signal, siginfo_t *info, void *raw_context) {
  ucontext_t *context = raw_context;
  if (info->si_code != SYS_USER_DISPATCH_CODE) return on_signal(signal, info, context);
  greg_t *registers = context->uc_mcontext.gregs;
  struct call call;
  if (!read_call(&call, info, registers)) {
    require_worker(), make_dirty();
    PROCESS.is_intercepting = false;
    return;
  }
  charge(SYSTEM_CALL_STEPS);
  RUN.external_reads++;
  long result = dispatch(&call, context);
  /* A page that is still protected has failed the call, before that could do anything. */
  if (UNLIKELY(result == -EFAULT) && PROCESS.tracks_pages) {
    make_dirty();
    result = dispatch(&call, context);
  }
  if (result == -EPERM && is_local_socket(&call))
    add_notice(NOTICE_REFUSED, call.number, "");
  else if (result == -EPERM)
    note_refusal(call.number, "");
  registers[RESULT] = result == -EPERM ? refusal_of(&call) : result;
}
