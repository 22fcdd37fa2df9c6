/* ---- The process that traces a test ----

   It sees the paths that the test names, and the crashes that its status does not show: those of
   a child, and those that a handler turns into an exit. */

enum { GET_SYSTEM_CALL = 0x420e, CALL_ENTRY = 1, CALL_EXIT = 2, CALL_STOP = SIGTRAP | 0x80 };
enum { MAX_CRASHES = 64 };

enum use { LOOKS, OPENS, MAKES, MOVES_TO };

/* Which argument of a system call is a path, and whether the one before is its folder. */
static const struct path_use {
  long number;
  int index, has_folder;
  enum use use;
} PATH_USES[] = {
    {SYS_openat, 1, 1, OPENS},    {SYS_mkdirat, 1, 1, MAKES},     {SYS_mknodat, 1, 1, MAKES},
    {SYS_symlinkat, 2, 1, MAKES}, {SYS_linkat, 1, 1, LOOKS},      {SYS_linkat, 3, 1, MAKES},
    {SYS_renameat2, 1, 1, LOOKS}, {SYS_renameat2, 3, 1, MOVES_TO}, {SYS_unlinkat, 1, 1, LOOKS},
    {SYS_faccessat, 1, 1, LOOKS}, {SYS_readlinkat, 1, 1, LOOKS},  {SYS_fchmodat, 1, 1, LOOKS},
    {SYS_utimensat, 1, 1, LOOKS}, {SYS_chdir, 0, 0, LOOKS},       {SYS_execve, 0, 0, LOOKS},
    {SYS_truncate, 0, 0, LOOKS},  {SYS_statx, 1, 1, LOOKS},
#ifdef SYS_faccessat2
    {SYS_faccessat2, 1, 1, LOOKS},
#endif
#ifdef SYS_newfstatat
    {SYS_newfstatat, 1, 1, LOOKS},
#endif
#ifdef SYS_stat64
    {SYS_stat64, 0, 0, LOOKS},    {SYS_lstat64, 0, 0, LOOKS},     {SYS_fstatat64, 1, 1, LOOKS},
#endif
#ifdef SYS_open
    {SYS_open, 0, 0, OPENS},      {SYS_creat, 0, 0, MAKES},       {SYS_mkdir, 0, 0, MAKES},
    {SYS_symlink, 1, 0, MAKES},   {SYS_link, 0, 0, LOOKS},        {SYS_link, 1, 0, MAKES},
    {SYS_rename, 0, 0, LOOKS},    {SYS_rename, 1, 0, MOVES_TO},   {SYS_renameat, 1, 1, LOOKS},
    {SYS_renameat, 3, 1, MOVES_TO}, {SYS_unlink, 0, 0, LOOKS},    {SYS_rmdir, 0, 0, LOOKS},
    {SYS_stat, 0, 0, LOOKS},      {SYS_lstat, 0, 0, LOOKS},       {SYS_access, 0, 0, LOOKS},
    {SYS_readlink, 0, 0, LOOKS},  {SYS_chmod, 0, 0, LOOKS},
#endif
    {-1, 0, 0, LOOKS}};

/* The crashes from which no handler has returned. One may have been left by `siglongjmp`. */
static struct crash {
  pid_t thread;
  int signal, may_be_left;
} crashes[MAX_CRASHES];

static int read_folder(char *to, pid_t thread, int descriptor) {
  char link[64];
  ssize_t size;
  if (descriptor == AT_FDCWD) snprintf(link, sizeof link, "/proc/%d/cwd", (int)thread);
  else snprintf(link, sizeof link, "/proc/%d/fd/%d", (int)thread, descriptor);
  size = readlink(link, to, PATH_MAX - 1);
  if (size > 0) to[size] = 0;
  return size > 0;
}

/* Reads the path that a call names, and makes it absolute. */
static int read_path(char *to, pid_t thread, const struct call *call, const struct path_use *use) {
  static char name[PATH_MAX + sizeof(long)], folder[PATH_MAX];
  size_t at, address = (size_t)call->arguments[use->index], skipped = address % sizeof(long);
  const char *text = name + skipped;
  for (at = 0; at <= skipped || !memchr(text, 0, at - skipped); at += sizeof(long))
    if (at == PATH_MAX || trace(PTRACE_PEEKDATA, thread, address - skipped + at, (size_t)(name + at)))
      return 0;
  if (*text == '/') return join(to, "", text + 1);
  return *text &&
         read_folder(folder, thread, use->has_folder ? (int)call->arguments[use->index - 1] : AT_FDCWD) &&
         join(to, folder, text);
}

static void on_paths(pid_t thread, const struct call *call) {
  const struct path_use *use;
  char path[PATH_MAX];
  int is_source_new = 0;
  if (call->number == SYS_getdents64 && read_folder(path, thread, (int)call->arguments[0]))
    provide_entries(path);
  for (use = PATH_USES; use->number >= 0; use++) {
    if (call->number != (uint64_t)use->number || !read_path(path, thread, call, use)) continue;
    provide(path);
    if (use->use == MAKES || (use->use == OPENS && call->arguments[use->index + 1] & O_CREAT) ||
        (use->use == MOVES_TO && is_source_new))
      note_new_file(path);
    is_source_new = is_in(path, root) || has_path(&notes->made, path);
  }
}

static struct crash *crash_of(pid_t thread) {
  int i;
  for (i = 0; i < MAX_CRASHES; i++)
    if (crashes[i].thread == thread) return &crashes[i];
  return NULL;
}

/* Ends a process that has more memory in use than it may. To get more takes a system call. */
static void check_memory(pid_t thread) {
  char path[64];
  unsigned long pages = 0;
  FILE *file;
  snprintf(path, sizeof path, "/proc/%d/statm", (int)thread);
  if (!(file = fopen(path, "r"))) return;
  if (fscanf(file, "%*s %lu", &pages) == 1 && (uint64_t)pages * (uint64_t)getpagesize() >> 20 >= MEMORY_MIB)
    notes->is_out_of_memory = !kill(thread, SIGKILL);
  fclose(file);
}

/* Fails for a program of another word size, which has other numbers for its calls. */
static int get_call(pid_t thread, struct call *call) {
  static uint32_t machine;
  memset(call, 0, sizeof *call);
  if (trace(GET_SYSTEM_CALL, thread, sizeof *call, (size_t)call) < 0 && errno == EIO)
    notes->is_untraced = 1;
  if (!machine) machine = call->machine;
  return machine && call->machine == machine;
}

/* Says whether to go on tracing the thread. */
static int on_call(pid_t thread) {
  struct crash *crash = crash_of(thread);
  struct call call;
  int returns;
  if (!get_call(thread, &call)) return 1;
  if (call.stage == CALL_EXIT) leave_call(thread, (long)call.number);
  if (call.stage != CALL_ENTRY) return 1;
  enter_call(thread, &call);
  on_paths(thread, &call);
  if (current->is_slow || is_kind(current, "out-of-memory")) check_memory(thread);
  returns = call.number == SYS_rt_sigreturn;
#ifdef SYS_sigreturn
  returns |= call.number == SYS_sigreturn;
#endif
  if (crash && returns) crash->thread = 0;
  if (crash && call.number == SYS_rt_sigprocmask && call.arguments[0] == SIG_SETMASK)
    crash->may_be_left = 1;
  /* LeakSanitizer is about to trace the process itself. */
  return call.number != SYS_prctl || call.arguments[0] != PR_SET_PTRACER;
}

static void on_signal(pid_t thread, int number) {
  struct crash *crash = crash_of(thread) ? crash_of(thread) : crash_of(0);
  if (!crash || !is_crash(number)) return;
  crash->thread = thread;
  crash->signal = number;
  crash->may_be_left = 0;
}

static void resume(pid_t thread, int status) {
  static int has_options;
  int number = WSTOPSIG(status), event = status >> 16;
  unsigned long started = 0;
  struct call call;
  add_thread(thread);
  if (event && event != PTRACE_EVENT_EXEC && !trace(PTRACE_GETEVENTMSG, thread, 0, (size_t)&started))
    add_thread((pid_t)started);
  if (notes->has_own_clock && (!has_options || event == PTRACE_EVENT_EXEC) && get_call(thread, &call))
    hide_vdso(thread, (size_t)call.stack);
  if (!has_options++) {
    trace(PTRACE_SETOPTIONS, thread, 0,
          PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
              PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);
    number = 0;
  }
  if (number == CALL_STOP && !on_call(thread)) {
    trace(PTRACE_DETACH, thread, 0, 0);
    return;
  }
  /* Each new thread starts with a SIGSTOP, and each event comes as a SIGTRAP. */
  if (number == CALL_STOP || number == SIGSTOP || event) number = 0;
  on_signal(thread, number);
  trace(PTRACE_SYSCALL, thread, 0, (size_t)number);
}

/* Runs `test` in a child of this process, and fills in the notes. */
static __attribute__((noreturn)) void trace_test(const struct test *test) {
  static const struct timespec moment = {0, 200000};
  double deadline = 0;
  sigset_t all, events;
  pid_t child, thread;
  int status = 0, i;
  current = test;
  sigemptyset(&events);
  sigaddset(&events, SIGCHLD);
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  if ((child = fork()) < 0) cannot("start a process");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (trace(PTRACE_TRACEME, 0, 0, 0)) notes->is_untraced = 1;
    become(test);
  }
  while (!notes->has_status || now() < deadline) {
    int looks_again = notes->has_status || pass_time();
    if ((thread = waitpid(-1, &status, __WALL | (looks_again ? WNOHANG : 0))) < 0) break;
    if (thread == 0) {
      sigtimedwait(&events, NULL, &moment);
    } else if (WIFSTOPPED(status)) {
      resume(thread, status);
    } else {
      struct crash *crash = crash_of(thread);
      remove_thread(thread);
      if (crash && crash->may_be_left && status == 0) crash->thread = 0;
      if (thread != child) continue;
      notes->status = status;
      notes->has_status = 1;
      /* The children that it has not waited for get a moment to crash. */
      deadline = now() + (test->kind ? time_limit / 10 : 0);
    }
  }
  for (i = 0; i < MAX_CRASHES; i++)
    if (crashes[i].thread) notes->crash = crashes[i].signal;
  _exit(notes->has_status ? 0 : CANNOT_START);
}
