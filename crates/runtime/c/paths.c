/* The program's view of the files. It seems to run in the user's folder, and to have /tmp and its
   like. What it makes or changes in those goes to the scratch folder, and hides the real file.

   This only gives the program what it expects. The sandbox is what keeps it from harm. */

/* Where in the scratch folder the temporary folders are. The rest stands for the user's folder. */
#define TEMPORARY_ROOT "/.slalom"

static const char TEMPORARY_FOLDERS[][10] = {"/tmp", "/var/tmp", "/dev/shm"};

typedef char path_buffer[MAX_PATH];

/* What a call does with the file that a path names. */
enum intent { LOOKS, LISTS, ENTERS, MAKES, CHANGES, REPLACES, REMOVES };

/* What follows `folder` in `path`, if that is it or lies in it. */
static const char *inside(const char *path, const char *folder) {
  if (is_same_text(folder, "/")) return path;
  const char *rest = *folder ? after_prefix(path, folder) : NULL;
  return rest && (!*rest || *rest == '/') ? rest : NULL;
}

static bool join(char *to, const char *first, const char *second, const char *third) {
  *to = 0;
  return append(to, MAX_PATH, first) && append(to, MAX_PATH, second) && append(to, MAX_PATH, third);
}

/* Drops each `.` and repeated slash of an absolute path, and each `..` with the name before it. */
static OWN_LOOP void normalise(char *to, const char *path) {
  size_t length = 0;
  while (*path) {
    while (*path == '/') path++;
    size_t size = 0;
    while (path[size] && path[size] != '/') size++;
    if (size == 2 && has_prefix(path, "..")) {
      while (length && to[--length] != '/') continue;
    } else if (size > 1 || (size && *path != '.')) {
      to[length++] = '/';
      for (size_t i = 0; i < size; i++) to[length++] = path[i];
    }
    path += size;
  }
  if (!length) to[length++] = '/';
  to[length] = 0;
}

/* What the program knows a real path as. */
static bool as_seen(char *to, const char *real) {
  const char *rest = inside(real, FIXED.scratch),
             *temporary = rest ? inside(rest, TEMPORARY_ROOT) : NULL;
  if (temporary && *temporary) return join(to, temporary, "", "");
  if (!rest || !*USERS_FOLDER) return join(to, real, "", "");
  return join(to, *rest && is_same_text(USERS_FOLDER, "/") ? "" : USERS_FOLDER, rest, "");
}

static bool path_of_descriptor(char *to, long number) {
  char link[32] = "/proc/self/fd/", digits[4] = {0};
  if (number < 0 || number > 999) return false;
  for (int i = number > 99 ? 2 : number > 9; i >= 0; i--, number /= 10)
    digits[i] = (char)('0' + number % 10);
  APPEND(link, digits);
  long length = SYS(readlink, link, to, MAX_PATH);
  if (length <= 0 || length == MAX_PATH) return false;
  to[length] = 0;
  return *to == '/';
}

/* The absolute path, as the program knows it, of `path` in the folder with that descriptor. */
static bool make_absolute(char *to, long folder, const char *path) {
  if (*path == '/') return join(to, path, "", "");
  path_buffer real;
  bool is_known = (int)folder == AT_FDCWD ? SYS(getcwd, real, sizeof real) > 0
                                          : path_of_descriptor(real, (int)folder);
  return is_known && as_seen(to, real) && append(to, MAX_PATH, "/") && append(to, MAX_PATH, path);
}

enum zone { ELSEWHERE, IN_SCRATCH, IN_USERS_FOLDER, IN_TEMPORARY, IS_TEMPORARY };

/* Says where a normalised path lies, and gives the file in the scratch folder that would hide it.
 */
static enum zone find_own_copy(char *to, const char *path) {
  if (inside(path, FIXED.scratch)) return IN_SCRATCH;
  const char *rest = inside(path, USERS_FOLDER);
  if (rest) return join(to, FIXED.scratch, rest, "") ? IN_USERS_FOLDER : ELSEWHERE;
  for (size_t i = 0; i < COUNT(TEMPORARY_FOLDERS); i++)
    if ((rest = inside(path, TEMPORARY_FOLDERS[i])) &&
        join(to, FIXED.scratch, TEMPORARY_ROOT, path))
      return *rest ? IN_TEMPORARY : IS_TEMPORARY;
  return ELSEWHERE;
}

static void use_scratch(void) {
  forbid_in_server();
  if (!(RUN.changed & CHANGED_SCRATCH)) charge(DIRTY_STEPS / 4);
  RUN.changed |= CHANGED_SCRATCH;
}

/* Makes the folders of a path in the scratch folder, up to its last slash. */
static void make_parents(char *own) {
  for (char *at = own + length_of(FIXED.scratch) + 1; at[-1] && *at; at++) {
    if (*at != '/') continue;
    *at = 0, SYS(mkdir, own, 0777), *at = '/';
  }
}

static bool has_real_parent(char *path) {
  char *name = (char *)file_name_of(path), first = *name;
  *name = 0;
  bool has = S_ISDIR(mode_of(path, 0));
  *name = first;
  return has;
}

static void copy_file(const char *own, const char *real, mode_t mode, bool with_contents) {
  long to = SYS(open, own, O_WRONLY | O_CREAT | O_EXCL | O_LARGEFILE, mode & ACCESSPERMS);
  long from = with_contents ? SYS(open, real, O_RDONLY | O_LARGEFILE) : -1;
  while (to >= 0 && from >= 0 && SYS(sendfile, to, from, NULL, 16 * MEGABYTE) > 0) continue;
  SYS(close, to), SYS(close, from);
}

/* Whether a call is to get the file in the scratch folder, which is then ready for it. */
static bool prepare_own_copy(char *own, char *path, enum zone zone, enum intent intent) {
  mode_t own_mode = mode_of(own, AT_SYMLINK_NOFOLLOW);
  bool is_users = zone == IN_USERS_FOLDER;
  /* A folder of the user's is listed first, and what the program has added to it afterwards. */
  if (own_mode)
    return !(intent == LISTS && is_users && S_ISDIR(own_mode) && S_ISDIR(mode_of(path, 0)));
  if (zone != IS_TEMPORARY && (intent == LOOKS || intent == LISTS || intent == REMOVES))
    return false;
  mode_t mode = zone == IS_TEMPORARY ? S_IFDIR : mode_of(path, 0);
  bool is_entered = zone == IS_TEMPORARY || (intent == ENTERS && S_ISDIR(mode));
  bool is_copied = S_ISREG(mode) && (intent == CHANGES || intent == REPLACES);
  bool is_new = intent != ENTERS && (!mode || (intent == MAKES && !is_users));
  if (!is_entered && !is_copied && !is_new) return false;
  bool is_in_temporary_folder = false;
  for (size_t i = 0; i < COUNT(TEMPORARY_FOLDERS); i++)
    is_in_temporary_folder |= inside(path, TEMPORARY_FOLDERS[i]) == file_name_of(path) - 1;
  use_scratch();
  if (is_entered || is_in_temporary_folder || has_real_parent(path)) make_parents(own);
  if (is_entered) SYS(mkdir, own, 0777);
  if (is_copied) copy_file(own, path, mode, intent == CHANGES);
  return true;
}

/* Gives the path that the kernel is to see in place of `path`, which it is unless it is `to`. */
static const char *redirect(char *to, long folder, const char *path, enum intent intent) {
  path_buffer absolute, normal;
  if (!*path || !make_absolute(absolute, folder, path)) return path;
  normalise(normal, absolute);
  enum zone zone = find_own_copy(to, normal);
  bool is_own = zone > IN_SCRATCH && prepare_own_copy(to, normal, zone, intent);
  if ((is_own || zone == IN_SCRATCH) && intent >= MAKES) use_scratch();
  if (zone == IN_SCRATCH) return path;
  if (!is_own) return join(to, absolute, "", ""), to;
  if (path[length_of(path) - 1] == '/') append(to, MAX_PATH, "/");
  return to;
}

/* ---- The program's system calls ---- */

/* A path among a call's arguments, and the one before it if that is the descriptor of a folder. */
struct path_argument {
  uint8_t index;
  bool has_folder;
  enum intent intent;
};

static enum intent intent_of_opening(long flags) {
  if ((flags & O_TMPFILE) == O_TMPFILE) return ENTERS;
  if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) return MAKES;
  if (flags & O_TRUNC) return REPLACES;
  return flags & (O_ACCMODE | O_CREAT) ? CHANGES : LISTS;
}

/* Returns how many paths a call has. */
static int find_paths(const struct call *call, struct path_argument *paths) {
#define PATH(number, index, intent) paths[number] = (struct path_argument){index, false, intent}
#define PATH_AT(number, index, intent) paths[number] = (struct path_argument){index, true, intent}
  switch (call->number) {
  case SYS_open: return PATH(0, 0, intent_of_opening(call->arguments[1])), 1;
  case SYS_openat: return PATH_AT(0, 1, intent_of_opening(call->arguments[2])), 1;
  case SYS_creat: return PATH(0, 0, REPLACES), 1;
#ifndef __x86_64__
  case SYS_stat64:
  case SYS_lstat64:
  case SYS_statfs64:
#endif
  case SYS_stat:
  case SYS_lstat:
  case SYS_statfs:
  case SYS_access:
  case SYS_readlink:
  case SYS_getxattr:
  case SYS_lgetxattr:
  case SYS_listxattr:
  case SYS_llistxattr:
  case SYS_execve: return PATH(0, 0, LOOKS), 1;
  case SYS_fstatat64:
  case SYS_statx:
  case SYS_faccessat:
  case SYS_faccessat2:
  case SYS_readlinkat:
  case SYS_execveat: return PATH_AT(0, 1, LOOKS), 1;
  case SYS_chdir: return PATH(0, 0, ENTERS), 1;
#ifndef __x86_64__
  case SYS_truncate64:
#endif
  case SYS_truncate: return PATH(0, 0, CHANGES), 1;
  case SYS_mkdir:
  case SYS_mknod: return PATH(0, 0, MAKES), 1;
  case SYS_mkdirat:
  case SYS_mknodat: return PATH_AT(0, 1, MAKES), 1;
  case SYS_rmdir:
  case SYS_unlink: return PATH(0, 0, REMOVES), 1;
  case SYS_unlinkat: return PATH_AT(0, 1, REMOVES), 1;
  case SYS_rename: return PATH(0, 0, REMOVES), PATH(1, 1, REPLACES), 2;
  case SYS_renameat:
  case SYS_renameat2: return PATH_AT(0, 1, REMOVES), PATH_AT(1, 3, REPLACES), 2;
  case SYS_link: return PATH(0, 0, CHANGES), PATH(1, 1, MAKES), 2;
  case SYS_linkat: return PATH_AT(0, 1, CHANGES), PATH_AT(1, 3, MAKES), 2;
  case SYS_symlink: return PATH(0, 1, MAKES), 1;
  case SYS_symlinkat: return PATH_AT(0, 2, MAKES), 1;
  default: return 0;
  }
}

static void note_opening(const char *path);

/* The input's file is reached through a link, which the program is not to see. */
static void follow_link(struct call *call) {
  switch (call->number) {
  case SYS_open: call->arguments[1] &= ~O_NOFOLLOW; break;
  case SYS_openat: call->arguments[2] &= ~O_NOFOLLOW; break;
  case SYS_lstat: call->number = SYS_stat; break;
  case SYS_statx: call->arguments[2] &= ~AT_SYMLINK_NOFOLLOW; break;
  case SYS_fstatat64: call->arguments[3] &= ~AT_SYMLINK_NOFOLLOW; break;
  }
}

/* Makes a call that has `count` paths, each of them redirected. */
static __attribute__((noinline)) long
emulate_path_call(struct call call, const struct path_argument *paths, int count) {
  path_buffer given, redirected[2];
  bool is_guarded = false;
  for (int i = count; i--;) {
    long *argument = &call.arguments[paths[i].index];
    if (!try_copy_text(given, sizeof given, (const char *)*argument)) return system_call(&call);
    const char *path = redirect(redirected[i], paths[i].has_folder ? argument[-1] : AT_FDCWD, given,
                                paths[i].intent);
    if (path != given) *argument = (long)path;
    bool is_real = path != given && !inside(path, FIXED.scratch);
    is_guarded |= is_real && (paths[i].intent >= MAKES || inside(path, "/dev"));
  }
  bool opens = call.number == SYS_open || call.number == SYS_openat || call.number == SYS_creat;
  bool executes = call.number == SYS_execve || call.number == SYS_execveat;
  if (*given) charge(2 * SYSTEM_CALL_STEPS);
  if (opens) note_opening(given);
  if (HAS_STREAM(SLALOM_FILE) && is_same_text(given, FILE_NAME)) follow_link(&call);
  if (executes && S_ISREG(mode_of((const char *)call.arguments[paths[0].index], 0)))
    give_notice(NOTICE_EXECUTED, 0, given), REPORT.has_executed = 1;
  long result = system_call(&call);
  if (opens) change_descriptor(result);
  if (is_guarded && (result == -EACCES || result == -EXDEV || result == -EROFS))
    give_notice(NOTICE_REFUSED, call.number, given), excuse_giving_up();
  return result;
}

/* The sandbox cannot tell whose file gets a new mode, owner or time, and refuses them all. To the
   program they succeed, without effect, if the file is there. */
static __attribute__((noinline)) long emulate_attribute_change(const struct call *call, int path) {
  long folder = path ? call->arguments[0] : AT_FDCWD;
  give_notice(NOTICE_REFUSED, call->number, "");
  if (path < 0 || !call->arguments[path]) return SYS(fcntl64, folder, F_GETFD) < 0 ? -EBADF : 0;
  struct call look = {SYS_faccessat, {folder, call->arguments[path], F_OK}};
  return emulate_path_call(look, &(struct path_argument){1, true, LOOKS}, 1);
}

static __attribute__((noinline)) long emulate_getcwd(const struct call *call) {
  path_buffer real, seen;
  if (SYS(getcwd, real, sizeof real) <= 0 || !as_seen(seen, real)) return system_call(call);
  size_t size = length_of(seen) + 1;
  if (size > (size_t)call->arguments[1]) return -ERANGE;
  return try_copy((void *)call->arguments[0], seen, size) ? (long)size : -EFAULT;
}

/* At the end of a folder of the user's, goes on with the files that the program has added to it. */
static __attribute__((noinline)) long list_added_files(const struct call *call) {
  path_buffer real, own;
  long folder = call->arguments[0];
  char *entries = (char *)call->arguments[1];
  if (!path_of_descriptor(real, folder) || find_own_copy(own, real) != IN_USERS_FOLDER) return 0;
  long added = SYS(open, own, O_RDONLY | O_DIRECTORY | O_CLOEXEC), kept = 0;
  long size = added < 0 ? 0 : SYS(getdents64, added, entries, call->arguments[2]);
  for (long at = 0, length; at < size; at += length) {
    const struct dirent64 *entry = (const void *)(entries + at);
    length = entry->d_reclen;
    bool is_listed = !SYS(faccessat, folder, entry->d_name, F_OK);
    if (is_listed || is_same_text(entry->d_name, &TEMPORARY_ROOT[1])) continue;
    try_copy(entries + kept, entry, (size_t)length);
    kept += length;
  }
  if (kept) SYS(dup3, added, folder, O_CLOEXEC);
  SYS(close, added);
  return kept;
}

static __attribute__((noinline)) void notice_loaded(long descriptor) {
  path_buffer path;
  if (path_of_descriptor(path, (int)descriptor)) notice_library(NOTICE_LOADED, path);
}
