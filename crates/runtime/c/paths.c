/* The system calls that name files, which are turned to the view's files. */

/* The input's file has the name of a descriptor, which is the same everywhere and leaves nothing
   behind. */
#define FILE_NAME "/dev/fd/63"

/* Comes after a call that opens a file. */
static void note_opening(const char *path, long result);
/* Comes before a call that may change a file. */
static void note_escape(const char *path);

/* A path among a call's arguments, and the one before it if that is the descriptor of a folder. */
struct path_argument {
  uint8_t index;
  bool has_folder, follows; /* the second: a link at its end */
  enum intent intent;
};

static enum intent intent_of_opening(long flags) {
  if ((flags & O_TMPFILE) == O_TMPFILE) return ENTERS;
  if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) return MAKES;
  if (flags & O_TRUNC) return TRUNCATES;
  return flags & (O_ACCMODE | O_CREAT) ? CHANGES : READS;
}

/* Returns how many paths a call has. */
static int find_paths(const struct call *call, struct path_argument *paths) {
  const long *arguments = call->arguments;
#define PATH(number, index, follows, intent) \
  paths[number] = (struct path_argument) { index, false, follows, intent }
#define PATH_AT(number, index, follows, intent) \
  paths[number] = (struct path_argument) { index, true, follows, intent }
#define UNLESS_NOFOLLOW(index) !(arguments[index] & AT_SYMLINK_NOFOLLOW)
  switch (call->number) {
  case SYS_open:
  case SYS_openat: {
    bool has_folder = call->number == SYS_openat;
    long flags = arguments[1 + has_folder];
    enum intent intent = intent_of_opening(flags);
    *paths = (struct path_argument){has_folder, has_folder,
                                    !(flags & O_NOFOLLOW) && intent != MAKES, intent};
    return 1;
  }
  case SYS_creat: return PATH(0, 0, true, TRUNCATES), 1;
#ifndef __x86_64__
  case SYS_lstat64: return PATH(0, 0, false, LOOKS), 1;
  case SYS_lchown32: return PATH(0, 0, false, CHANGES), 1;
  case SYS_truncate64:
  case SYS_chown32: return PATH(0, 0, true, CHANGES), 1;
  case SYS_stat64:
  case SYS_statfs64:
#endif
  case SYS_stat:
  case SYS_statfs:
  case SYS_access:
  case SYS_getxattr:
  case SYS_listxattr:
  case SYS_execve: return PATH(0, 0, true, LOOKS), 1;
  case SYS_lstat:
  case SYS_readlink:
  case SYS_lgetxattr:
  case SYS_llistxattr: return PATH(0, 0, false, LOOKS), 1;
  case SYS_faccessat: return PATH_AT(0, 1, true, LOOKS), 1;
  case SYS_readlinkat: return PATH_AT(0, 1, false, LOOKS), 1;
  case SYS_statx: return PATH_AT(0, 1, UNLESS_NOFOLLOW(2), LOOKS), 1;
  case SYS_fstatat64:
  case SYS_faccessat2: return PATH_AT(0, 1, UNLESS_NOFOLLOW(3), LOOKS), 1;
  case SYS_execveat: return PATH_AT(0, 1, UNLESS_NOFOLLOW(4), LOOKS), 1;
  case SYS_chdir: return PATH(0, 0, true, ENTERS), 1;
  case SYS_truncate:
  case SYS_chmod:
  case SYS_chown: return PATH(0, 0, true, CHANGES), 1;
  case SYS_lchown: return PATH(0, 0, false, CHANGES), 1;
  case SYS_fchmodat: return PATH_AT(0, 1, true, CHANGES), 1;
  case SYS_fchownat: return PATH_AT(0, 1, UNLESS_NOFOLLOW(4), CHANGES), 1;
#ifndef __x86_64__
  case SYS_utimensat_time64:
#endif
  case SYS_fchmodat2:
  case SYS_utimensat: return PATH_AT(0, 1, UNLESS_NOFOLLOW(3), CHANGES), arguments[1] != 0;
  case SYS_mkdir:
  case SYS_mknod: return PATH(0, 0, false, MAKES), 1;
  case SYS_mkdirat:
  case SYS_mknodat: return PATH_AT(0, 1, false, MAKES), 1;
  case SYS_rmdir: return PATH(0, 0, false, REPLACES), 1;
  case SYS_unlink: return PATH(0, 0, false, UNLINKS), 1;
  case SYS_unlinkat:
    return PATH_AT(0, 1, false, arguments[2] & AT_REMOVEDIR ? REPLACES : UNLINKS), 1;
  case SYS_rename: return PATH(0, 0, false, MOVES), PATH(1, 1, false, REPLACES), 2;
  case SYS_renameat:
  case SYS_renameat2: {
    long flags = call->number == SYS_renameat2 ? arguments[4] : 0;
    enum intent second = flags & RENAME_EXCHANGE    ? MOVES
                         : flags & RENAME_NOREPLACE ? MAKES
                                                    : REPLACES;
    return PATH_AT(0, 1, false, MOVES), PATH_AT(1, 3, false, second), 2;
  }
  case SYS_link: return PATH(0, 0, false, CHANGES), PATH(1, 1, false, MAKES), 2;
  case SYS_linkat:
    return PATH_AT(0, 1, arguments[4] & AT_SYMLINK_FOLLOW, CHANGES), PATH_AT(1, 3, false, MAKES), 2;
  case SYS_symlink: return PATH(0, 1, false, MAKES), 1;
  case SYS_symlinkat: return PATH_AT(0, 2, false, MAKES), 1;
  default: return 0;
  }
}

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

/* `lchmod` names a file by its descriptor. This gives the file's own path instead, if it has one.
 */
static __attribute__((noinline)) void name_open_file(char *path) {
  path_buffer target;
  if (has_prefix(path, "/proc/self/fd/") && read_link(target, path) && is_same_file(target, path))
    join(path, target, "", "");
}

/* The sandbox cannot judge a path that gets a new mode, owner or time, but its supervisor makes
   the change for a descriptor. Gives -EPERM if the call is not of that kind. */
static long change_through_descriptor(const struct call *call, const struct path_argument *path) {
  const long *from_path = &call->arguments[path->index];
  struct call change = {call->number, {0, from_path[1], from_path[2]}};
  switch (call->number) {
  case SYS_chmod:
  case SYS_fchmodat:
  case SYS_fchmodat2: change.number = SYS_fchmod; break;
  case SYS_chown32:
  case SYS_lchown32:
  case SYS_fchownat: change.number = SYS_fchown32; break;
#ifndef __x86_64__
  case SYS_utimensat_time64:
#endif
  case SYS_utimensat: change = (struct call){call->number, {0, 0, from_path[1]}}; break;
  default: return -EPERM;
  }
  long file = change.arguments[0] =
      SYS(open, *from_path, O_PATH | O_CLOEXEC | (path->follows ? 0 : O_NOFOLLOW));
  long result = file < 0 ? file : supervised_call(&change);
  SYS(close, file);
  return result;
}

/* Makes a call that has `count` paths, each of them in the view. */
static __attribute__((noinline)) long emulate_path_call(struct call call,
                                                        const struct path_argument *paths,
                                                        int count) {
  path_buffer given;
  struct file files[2];
  bool executes = call.number == SYS_execve || call.number == SYS_execveat;
  bool is_own[2] = {false, false}, removes[2] = {false, false}, is_guarded = false;
  const char *ends[2] = {NULL, NULL}; /* what is to follow each path that has been resolved */
  for (int i = count; i--;) {
    struct file *file = &files[i];
    enum intent intent = paths[i].intent;
    long *argument = &call.arguments[paths[i].index];
    if (!try_copy_text(given, sizeof given, (const char *)*argument)) return system_call(&call);
    if (!*given) continue;
    if (intent >= ENTERS) note_escape(given);
    if (intent == CHANGES) name_open_file(given);
    charge(2 * SYSTEM_CALL_STEPS);
    long error =
        resolve(file, paths[i].has_folder ? (int)argument[-1] : AT_FDCWD, given, paths[i].follows);
    if (error == TOO_LONG) continue;
    if (intent == LOOKS && names_program(given, executes, error || !mode_in_view(file)))
      error = resolve(file, AT_FDCWD, held_link(HELD_PROGRAM).text, true);
    if (error) return error;
    /* The program has no terminal, as under cron or in CI. */
    if (intent != LOOKS && is_same_text(file->path, "/dev/tty")) return -ENXIO;
    const char *name = file_name_of(given);
    ends[i] = is_dots(name) ? "/." : *name ? "" : "/";
    if (!*file->own || !file->real_mode) continue;
    if (intent == MAKES && inside(file->path, USERS_FOLDER)) return -EEXIST;
    if (intent == REPLACES && S_ISDIR(file->real_mode) && has_real_entries(file->path))
      return -ENOTEMPTY;
    removes[i] = intent == MOVES || (intent >= UNLINKS && count == 1);
    if (removes[i] && REPORT.whiteouts >= MAX_WHITEOUTS)
      return note_refusal(call.number, given), -EACCES;
  }

  char *added[2] = {NULL, NULL};
  for (int i = 0; i < count; i++) {
    if (!ends[i]) continue;
    is_own[i] = prepare_own(&files[i], paths[i].intent);
    char *path = is_own[i] ? files[i].own : files[i].path;
    call.arguments[paths[i].index] = (long)path;
    added[i] = path + length_of(path);
    append(path, MAX_PATH, ends[i]);
    is_guarded |= !is_own[i] && (paths[i].intent >= MAKES || inside(files[i].path, "/dev"));
  }
  if (is_same_text(given, FILE_NAME)) follow_link(&call);
  long result = executes ? execute(call, paths->index, given) : system_call(&call);
  if (result == -EPERM && *is_own) result = change_through_descriptor(&call, paths);

  for (int i = 0; i < count; i++) {
    enum intent intent = paths[i].intent;
    if (added[i]) *added[i] = 0;
    bool is_empty_copy = is_own[i] && files[i].real_mode && !files[i].own_mode &&
                         intent != CHANGES && intent != MOVES;
    if (result < 0 && is_empty_copy) SYS(unlink, files[i].own);
    if (result >= 0 && is_empty_copy && intent == TRUNCATES) move_descriptors(files[i].own, files[i].path);
    if (!result && removes[i]) add_whiteout(files[i].path);
  }
  if (call.number == SYS_open || call.number == SYS_openat || call.number == SYS_creat)
    note_opening(given, result);
  if (is_guarded && (result == -EACCES || result == -EXDEV || result == -EROFS))
    note_refusal(call.number, given);
  return result;
}

static bool changes_open_file(const struct call *call) {
  bool sets_times = call->number == SYS_utimensat;
#ifndef __x86_64__
  sets_times |= call->number == SYS_utimensat_time64;
#endif
  return call->number == SYS_fchmod || call->number == SYS_fchown32 ||
         (sets_times && !call->arguments[1]);
}

/* Gives an open file a new mode, owner or time. A real file's copy gets that in its place. */
static __attribute__((noinline)) long emulate_change_of_open_file(const struct call *call) {
  struct file file;
  const long *arguments = call->arguments;
  if (SYS(fcntl64, arguments[0], F_GETFD) < 0) return -EBADF;
  if (!path_of_descriptor(file.path, (int)arguments[0])) return -EPERM;
  if (inside(file.path, SCRATCH_FOLDER)) return use_scratch(), supervised_call(call);
  if (look_up(&file) || !*file.own) return -EPERM;
  struct call by_path = {call->number, {AT_FDCWD, (long)file.path, arguments[2]}};
  if (call->number == SYS_fchmod || call->number == SYS_fchown32) {
    by_path.number = call->number == SYS_fchmod ? SYS_fchmodat : SYS_fchownat;
    by_path.arguments[2] = arguments[1], by_path.arguments[3] = arguments[2];
  }
  return emulate_path_call(by_path, &(struct path_argument){1, true, true, CHANGES}, 1);
}

static __attribute__((noinline)) long emulate_getcwd(const struct call *call) {
  path_buffer real, seen;
  if (!path_of_descriptor(real, AT_FDCWD) || !as_seen(seen, real)) return system_call(call);
  size_t size = length_of(seen) + 1;
  if (size > (size_t)call->arguments[1]) return -ERANGE;
  return try_copy((void *)call->arguments[0], seen, size) ? (long)size : -EFAULT;
}

/* ---- Listing a folder: its real entries, and then those that the run has added ---- */

/* Finds an open folder of the view, and whether the descriptor is that of its own version. */
static bool find_open_folder(struct file *folder, int descriptor, bool *is_own) {
  if (!path_of_descriptor(folder->own, descriptor) || !as_seen(folder->path, folder->own))
    return false;
  *is_own = inside(folder->own, SCRATCH_FOLDER);
  return !look_up(folder) && *folder->own;
}

/* Reads entries of a folder's own or real version until some are to be shown. */
static long read_entries(struct call call, struct file *folder, bool is_own) {
  char *entries = (char *)call.arguments[1];
  size_t path_length = length_of(folder->path);
  long size, kept = 0;
  while (!kept && (size = system_call(&call)) > 0) {
    for (long at = 0, length; at < size; at += length, folder->path[path_length] = 0) {
      const struct dirent64 *entry = (const void *)(entries + at);
      length = entry->d_reclen;
      bool is_real =
          folder->real_mode && push_name(folder->path, entry->d_name) && !is_removed(folder->path);
      bool is_listed = is_own && is_real && mode_of(folder->path, AT_SYMLINK_NOFOLLOW);
      if (is_own ? is_listed || is_same_text(entry->d_name, &TEMPORARY_ROOT[1]) : !is_real)
        continue;
      try_copy(entries + kept, entry, (size_t)length);
      kept += length;
    }
  }
  return kept ? kept : size;
}

static __attribute__((noinline)) long emulate_getdents(struct call call) {
  struct file folder;
  bool is_own;
  long descriptor = (int)call.arguments[0];
  if (!find_open_folder(&folder, (int)descriptor, &is_own)) return system_call(&call);
  long size = read_entries(call, &folder, is_own);
  if (size || is_own || !folder.real_mode || !S_ISDIR(folder.own_mode)) return size;
  long own = call.arguments[0] = open_folder(folder.own);
  size = own < 0 ? 0 : read_entries(call, &folder, true);
  if (size > 0) replace_descriptor(descriptor, own), RUN.has_listed_own = true;
  SYS(close, own);
  return size;
}

/* Comes before a seek, which may start a listing again. */
static __attribute__((noinline)) void rewind_listing(int descriptor) {
  struct file folder;
  bool is_own;
  if (!find_open_folder(&folder, descriptor, &is_own) || !is_own || !S_ISDIR(folder.real_mode))
    return;
  long real = open_folder(folder.path);
  replace_descriptor(descriptor, real), SYS(close, real);
}
