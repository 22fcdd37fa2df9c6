/* ---- The paths that a test names ----

   As under Slalom, a test changes no real file. A change in the user's folder or to another's
   temporary file goes to the copy, and one anywhere else is refused. */

/* What a call does with a path. From MAKES on, it does not follow a link at its end. */
enum use { LOOKS, OPENS, CREATES, CHANGES, CHANGES_OPEN_FILE, MAKES, REMOVES, MOVES, MOVES_TO };

/* Which argument of a system call is a path, and whether the one before is its folder. */
static const struct path_use {
  long number;
  int index, has_folder;
  enum use use;
} PATH_USES[] = {
    {SYS_openat, 1, 1, OPENS}, {SYS_mkdirat, 1, 1, MAKES}, {SYS_mknodat, 1, 1, MAKES},
    {SYS_symlinkat, 2, 1, MAKES}, {SYS_linkat, 1, 1, MOVES}, {SYS_linkat, 3, 1, MAKES},
    {SYS_renameat2, 1, 1, MOVES}, {SYS_renameat2, 3, 1, MOVES_TO}, {SYS_unlinkat, 1, 1, REMOVES},
    {SYS_faccessat, 1, 1, LOOKS}, {SYS_readlinkat, 1, 1, LOOKS}, {SYS_fchmodat, 1, 1, CHANGES},
    {SYS_utimensat, 1, 1, CHANGES}, {SYS_fchownat, 1, 1, CHANGES}, {SYS_truncate, 0, 0, CHANGES},
    {SYS_chdir, 0, 0, LOOKS}, {SYS_execve, 0, 0, LOOKS}, {SYS_statx, 1, 1, LOOKS},
    {SYS_fchmod, 1, 1, CHANGES_OPEN_FILE}, {SYS_fchown, 1, 1, CHANGES_OPEN_FILE},
#ifdef SYS_faccessat2
    {SYS_faccessat2, 1, 1, LOOKS},
#endif
#ifdef SYS_fchmodat2
    {SYS_fchmodat2, 1, 1, CHANGES},
#endif
#ifdef SYS_newfstatat
    {SYS_newfstatat, 1, 1, LOOKS},
#endif
#ifdef SYS_stat64
    {SYS_stat64, 0, 0, LOOKS}, {SYS_lstat64, 0, 0, LOOKS}, {SYS_fstatat64, 1, 1, LOOKS},
    {SYS_truncate64, 0, 0, CHANGES}, {SYS_chown32, 0, 0, CHANGES}, {SYS_lchown32, 0, 0, CHANGES},
    {SYS_fchown32, 1, 1, CHANGES_OPEN_FILE},
#endif
#ifdef SYS_utimensat_time64
    {SYS_utimensat_time64, 1, 1, CHANGES},
#endif
#ifdef SYS_open
    {SYS_open, 0, 0, OPENS}, {SYS_creat, 0, 0, CREATES}, {SYS_mkdir, 0, 0, MAKES},
    {SYS_symlink, 1, 0, MAKES}, {SYS_link, 0, 0, MOVES}, {SYS_link, 1, 0, MAKES},
    {SYS_rename, 0, 0, MOVES}, {SYS_rename, 1, 0, MOVES_TO}, {SYS_renameat, 1, 1, MOVES},
    {SYS_renameat, 3, 1, MOVES_TO}, {SYS_unlink, 0, 0, REMOVES}, {SYS_rmdir, 0, 0, REMOVES},
    {SYS_stat, 0, 0, LOOKS}, {SYS_lstat, 0, 0, LOOKS}, {SYS_access, 0, 0, LOOKS},
    {SYS_readlink, 0, 0, LOOKS}, {SYS_chmod, 0, 0, CHANGES}, {SYS_chown, 0, 0, CHANGES},
    {SYS_lchown, 0, 0, CHANGES},
#endif
    {-1, 0, 0, LOOKS}};

#if defined(__x86_64__) || defined(__i386__)

/* Where the tracer finds a call's first arguments, and its number. */
#ifdef __x86_64__
static const size_t ARGUMENT_REGISTERS[] = {112, 104, 96, 56}, NUMBER_REGISTER = 120;
#else
static const size_t ARGUMENT_REGISTERS[] = {0, 4, 8, 12}, NUMBER_REGISTER = 44;
#endif

static void refuse(pid_t thread) {
  thread_of(thread)->is_refused = 1;
  trace(PTRACE_POKEUSER, thread, NUMBER_REGISTER, (size_t)-1);
}

/* Gives an argument another path, which is put below the stack and its red zone. */
static void redirect(pid_t id, int index, char *path) {
  struct thread *thread = thread_of(id);
  size_t size = strlen(path) + 1;
  size_t address = (size_t)thread->call.stack - 128 - (thread->redirected_bytes += size);
  if (!copy_memory(id, address, path, size, 1) ||
      trace(PTRACE_POKEUSER, id, ARGUMENT_REGISTERS[index], address))
    refuse(id);
}

/* Comes when a call has ended. One that has started another program has no registers to get back. */
static void restore_call(pid_t id) {
  struct thread *thread = thread_of(id);
  int i;
  if (thread->is_refused) trace(PTRACE_POKEUSER, id, RESULT_REGISTER, (size_t)-EACCES);
  for (i = 0; i < 4 && thread->redirected_bytes && thread->call.number != SYS_execve; i++)
    trace(PTRACE_POKEUSER, id, ARGUMENT_REGISTERS[i], (size_t)thread->call.arguments[i]);
  thread->is_refused = 0, thread->redirected_bytes = 0;
}

#else
/* On other processors, a test is ended before it changes a real file. */
#define refuse(thread) (void)kill(thread, SIGKILL)
#define redirect(thread, index, path) refuse(thread)
#define restore_call(thread) (void)0
#endif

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

/* Copies what a call needs of a path in `root`, and then takes the links and dots out of the path,
   as far as it exists. */
static void locate(char *path, enum use use) {
  char real[PATH_MAX], *name = strrchr(path, '/');
  provide(path);
  if ((use < MAKES || !name[1]) && realpath(path, real)) {
    strcpy(path, real);
  } else if (name > path) {
    char last[PATH_MAX];
    strcpy(last, name + 1);
    *name = 0;
    if (!realpath(path, real) || !join(path, real[1] ? real : "", last)) *name = '/';
  }
  if (use >= REMOVES) provide_entries(path, use == MOVES);
}

static int is_device(const char *path) {
  return is_in(path, "/proc") || (is_in(path, "/dev") && !is_in(path, "/dev/shm"));
}

/* Coverage data is meant to stay, and so are the folders that the user has chosen for it. */
static int is_coverage(const char *path, const struct call *call) {
  const char *ending = strrchr(path, '.');
  int makes_folder = call->number == SYS_mkdirat;
#ifdef SYS_mkdir
  makes_folder |= call->number == SYS_mkdir;
#endif
  if (makes_folder) return getenv("GCOV_PREFIX") || getenv("LLVM_PROFILE_FILE");
  return ending && (strcmp(ending, ".gcda") == 0 || strcmp(ending, ".profraw") == 0);
}

static void on_path(pid_t thread, const struct call *call, const struct path_use *use, char *path) {
  int flags = use->use == OPENS ? (int)call->arguments[use->index + 1] : 0;
  int changes = use->use > OPENS || flags & (O_ACCMODE | O_CREAT | O_TRUNC), is_real, is_users;
  char copy[PATH_MAX];
  struct stat about;
  if (is_device(path)) return;
  locate(path, use->use);
  if (is_in(path, root) || has_path(&notes->made, path)) return;
  if (is_device(path) || is_coverage(path, call)) return;
  is_real = lstat(path, &about) == 0;
  is_users = is_in(path, working_folder + strlen(root));
  if (!join(copy, root, path + 1) || !(is_users || is_temporary(path))) {
    if (changes && !(is_real && use->use == MAKES)) refuse(thread);
  } else if (!is_users && !is_real && !is_provided(copy)) {
    if (changes) add_path(&notes->made, path);
  } else if (changes || (is_provided(copy) && (is_users || !is_real || !S_ISDIR(about.st_mode)))) {
    locate(copy, use->use);
    if (is_in(copy, root)) redirect(thread, use->index, copy);
    else if (changes) refuse(thread);
  }
}

static void on_paths(pid_t thread, const struct call *call) {
  const struct path_use *use;
  char path[PATH_MAX];
  int descriptor = (int)call->arguments[0];
  if (call->number == SYS_getdents64 && read_folder(path, thread, descriptor)) provide_entries(path, 0);
  for (use = PATH_USES; use->number >= 0; use++) {
    if (call->number != (uint64_t)use->number) continue;
    if (use->use != CHANGES_OPEN_FILE && call->arguments[use->index]) {
      if (read_path(path, thread, call, use)) on_path(thread, call, use, path);
    } else if (use->use >= CHANGES && use->has_folder && read_folder(path, thread, descriptor)) {
      if (!is_in(path, root) && !has_path(&notes->made, path) && !access(path, F_OK)) refuse(thread);
    }
  }
}
