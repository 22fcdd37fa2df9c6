/* The library that gives the view of the files to another program, which the target has started by
   `exec`. It takes that program's system calls as the runtime does, and passes most of them on. */
#include "headers.h"

/* It leaves out most of the runtime, and exports nothing. */
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC visibility push(hidden)

#include "abi.h"
#include "protocol.h"
#include "state.h"

#include "gate.c"

#include "bytes.c"

#include "notices.c"

#include "intercept.c"

#include "view.c"

#include "exec.c"

#include "paths.c"

const struct slalom_settings __slalom_settings = {0};

/* Nothing here ends the run or has to be reset. */
static _Noreturn void finish(enum ending ending, int detail) {
  (void)ending, (void)detail, __builtin_trap();
}
static void use_scratch(void) {}
static void change_descriptor(long number) { (void)number; }
static void note_opening(const char *path, long result) { (void)path, (void)result; }
static void note_escape(const char *path) { (void)path; }

/* The program counts as hindered until it exits with 0. */
static void note_refusal(long call, const char *path) {
  add_notice(NOTICE_REFUSED, call, path);
  if (!RUN.refused_call) __atomic_fetch_add(&REPORT.hindered_children, 1, __ATOMIC_RELAXED);
  RUN.refused_call = (uint32_t)call;
}

__attribute__((used)) static void begin_thread(void) __asm__("slalom_begin_thread");

static void begin_thread(void) { intercept_system_calls(); }

/* Stands for each of the program's handlers, whose mask may have SIGSYS in it. */
static void on_signal(int signal, siginfo_t *info, void *context) {
  set_mask(SIG_UNBLOCK, BIT(SIGSYS));
  ((void (*)(int, siginfo_t *, void *))PROCESS.actions[signal].handler)(signal, info, context);
}

static long emulate_sigaction(const struct call *call) {
  long signal = call->arguments[0];
  const struct action *given = (const void *)call->arguments[1];
  struct action action, *old = (void *)call->arguments[2];
  if (signal < 1 || signal >= SIGNALS) return -EINVAL;
  struct action before = PROCESS.actions[signal];
  if (given) action = *given;
  if (given && action.handler != (void *)SIG_DFL && action.handler != (void *)SIG_IGN) {
    PROCESS.actions[signal] = action;
    action.handler = on_signal, action.restorer = return_from_signal;
    action.flags |= SA_SIGINFO | SA_RESTORER;
  }
  long result = SYS(rt_sigaction, signal, given && signal != SIGSYS ? &action : NULL, old,
                    sizeof action.mask);
  if (!result && old && (old->handler == (void *)on_signal || signal == SIGSYS)) *old = before;
  return result;
}

static long dispatch(const struct call *call, ucontext_t *context) {
  const long *arguments = call->arguments;
  struct path_argument paths[2];
  int count = find_paths(call, paths);
  if (count) return emulate_path_call(*call, paths, count);
  if (changes_open_file(call)) return emulate_change_of_open_file(call);
  switch (call->number) {
  case SYS_getcwd: return emulate_getcwd(call);
  case SYS_getdents64: return emulate_getdents(*call);
#ifndef __x86_64__
  case SYS__llseek:
#endif
  case SYS_lseek:
    if (RUN.has_listed_own) rewind_listing((int)arguments[0]);
    break;
  case SYS_clone:
  case SYS_fork:
  case SYS_vfork: return start_child(*call, context);
  case SYS_clone3: return -ENOSYS;
  case SYS_kill:
  case SYS_tkill:
  case SYS_tgkill: return supervised_call(call);
  case SYS_rt_sigaction: return emulate_sigaction(call);
  case SYS_rt_sigprocmask: return emulate_sigprocmask(call, context, BIT(SIGSYS));
  case SYS_sigaltstack: {
    /* The return from this handler sets the stack that its context has. */
    long result = system_call(call);
    if (!result && arguments[0]) context->uc_stack = *(const stack_t *)arguments[0];
    return result;
  }
  case SYS_exit_group:
    if (RUN.refused_call && !arguments[0] && REPORT.hindered_children)
      __atomic_fetch_sub(&REPORT.hindered_children, 1, __ATOMIC_RELAXED);
    break;
    /* The program's waits take real time, so the run is not stuck while it sleeps. */
#ifndef __x86_64__
  case SYS_clock_nanosleep_time64:
  case SYS__newselect:
#endif
  case SYS_nanosleep:
  case SYS_clock_nanosleep:
  case SYS_alarm:
  case SYS_setitimer:
  case SYS_timer_create:
  case SYS_timerfd_create:
  case SYS_select:
  case SYS_pselect6:
  case SYS_poll:
  case SYS_ppoll:
  case SYS_epoll_wait:
  case SYS_epoll_pwait:
  case SYS_rt_sigtimedwait: REPORT.has_timer = 1; break;
  case SYS_futex:
    if ((arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET && arguments[3]) REPORT.has_timer = 1;
    break;
  }
  return system_call(call);
}

static void on_system_call(int signal, siginfo_t *info, void *raw_context) {
  (void)signal;
  ucontext_t *context = raw_context;
  struct call call;
  if (info->si_code != SYS_USER_DISPATCH_CODE ||
      !read_call(&call, info, context->uc_mcontext.gregs))
    return;
  long result = dispatch(&call, context);
  /* Shells and tools try out terminals and file systems with `ioctl`. */
  if (result == -EPERM && call.number != SYS_ioctl && !is_local_socket(&call))
    note_refusal(call.number, "");
  context->uc_mcontext.gregs[RESULT] = result == -EPERM ? refusal_of(&call) : result;
}

__attribute__((constructor)) static void start(void) {
  /* If the program is the target itself, its runtime has this memory already. */
  if (is_error(map_zeroed(PRIVATE, sizeof *PRIVATE))) return;
  long shared = SYS(open, held_link(HELD_SHARED).text, O_RDWR);
  bool is_mapped = !is_error(map_shared_file(shared, 0, LOG_OFFSET, PROT_READ | PROT_WRITE)) &&
                   !is_error(map_shared_file(shared, FOLDER_OFFSET, PAGE, PROT_READ));
  SYS(close, shared);
  if (!is_mapped) return;
  /* With SA_NODEFER, a handler of the program's can interrupt a call and make others. */
  struct action action = {on_system_call, SA_SIGINFO | SA_NODEFER | SA_RESTORER, return_from_signal,
                          0};
  SYS(rt_sigaction, SIGSYS, &action, NULL, sizeof action.mask);
  set_mask(SIG_UNBLOCK, BIT(SIGSYS));
  intercept_system_calls();
}
