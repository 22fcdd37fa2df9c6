/* The program's view of the files, which works like an overlay file system. The program seems to
   run in the user's folder, and to have /tmp and its like. A file that it makes or changes there is
   in the scratch folder and hides the real one, and a real file that it removes gets a whiteout.

   This only gives the program what it expects. The sandbox is what keeps it from harm. */

/* Where in the scratch folder the temporary folders are. The rest stands for the user's folder. */
#define TEMPORARY_ROOT "/.slalom"

static const char TEMPORARY_FOLDERS[][10] = {"/tmp", "/var/tmp", "/dev/shm"};

/* The runtime's own descriptors come after the program's. */
enum { MAX_LINKS = 40, PROGRAMS_DESCRIPTORS = 224 };

typedef char path_buffer[MAX_PATH];

/* Comes before any change to the scratch folder. */
static void use_scratch(void);

/* ---- Paths ---- */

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

static bool push_name(char *path, const char *name) {
  return (is_same_text(path, "/") || append(path, MAX_PATH, "/")) && append(path, MAX_PATH, name);
}

static void pop_name(char *path) {
  char *slash = (char *)file_name_of(path) - 1;
  slash[slash == path] = 0;
}

static bool is_dots(const char *name) {
  return is_same_text(name, ".") || is_same_text(name, "..");
}

/* What the program knows a real path as. */
static bool as_seen(char *to, const char *real) {
  const char *rest = inside(real, SCRATCH_FOLDER);
  const char *temporary = rest ? inside(rest, TEMPORARY_ROOT) : NULL;
  if (temporary && *temporary) return join(to, temporary, "", "");
  if (!rest || !*USERS_FOLDER) return join(to, real, "", "");
  return join(to, *rest && is_same_text(USERS_FOLDER, "/") ? "" : USERS_FOLDER, rest, "");
}

static bool read_link(char *to, const char *link) {
  long length = SYS(readlink, link, to, MAX_PATH);
  if (length <= 0 || length == MAX_PATH) return false;
  to[length] = 0;
  return true;
}

/* The real path of an open file, or of the working folder. */
static bool path_of_descriptor(char *to, int number) {
  if (number == AT_FDCWD) return SYS(getcwd, to, MAX_PATH) > 0;
  return number >= 0 && read_link(to, descriptor_link(0, number).text) && *to == '/';
}

/* ---- Whiteouts: the hashes of the real paths that the run has removed ---- */

static const uint64_t EMPTY_HASH = 0xcbf29ce484222325;

static uint64_t hash_on(uint64_t hash, char next) { return (hash ^ (uint8_t)next) * 0x100000001b3; }

/* Whether a real file, or a folder that it is in, has been removed. */
static bool is_removed(const char *path) {
  size_t count = least(REPORT.whiteouts, MAX_WHITEOUTS);
  for (uint64_t hash = EMPTY_HASH; count && *path;) {
    hash = hash_on(hash, *path++);
    for (size_t i = 0; i < count && (!*path || *path == '/'); i++)
      if (WHITEOUTS[i] == hash) return true;
  }
  return false;
}

static void add_whiteout(const char *path) {
  uint64_t hash = EMPTY_HASH;
  while (*path) hash = hash_on(hash, *path++);
  WHITEOUTS[__atomic_fetch_add(&REPORT.whiteouts, 1, __ATOMIC_RELAXED) % MAX_WHITEOUTS] = hash;
}

/* ---- Finding a file ---- */

struct file {
  path_buffer path; /* absolute, with no link or dots in it */
  path_buffer own; /* where the run's own version is or would be, or empty outside the view */
  mode_t own_mode, real_mode; /* 0 for one that is not there */
  bool is_temporary_folder;
};

static mode_t mode_in_view(const struct file *file) {
  return file->is_temporary_folder ? S_IFDIR : file->own_mode ? file->own_mode : file->real_mode;
}

/* Gives a negated errno, unless the file is there or plainly is not. */
static long read_mode(mode_t *mode, const char *path) {
  struct stat64 status;
  long result = SYS(fstatat64, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
  *mode = result ? 0 : status.st_mode;
  return result == -ENOENT ? 0 : result;
}

/* Fills in a file from its path. Gives 0, or the negated errno of an access to it. */
static long look_up(struct file *file) {
  const char *path = file->path, *rest = inside(path, USERS_FOLDER);
  bool is_in_scratch = inside(path, SCRATCH_FOLDER), fits = true;
  *file->own = 0, file->own_mode = file->real_mode = 0, file->is_temporary_folder = false;
  if (is_in_scratch)
    join(file->own, path, "", "");
  else if (rest)
    fits = join(file->own, SCRATCH_FOLDER, rest, "");
  for (size_t i = 0; i < COUNT(TEMPORARY_FOLDERS) && !*file->own; i++) {
    if (!(rest = inside(path, TEMPORARY_FOLDERS[i]))) continue;
    fits = join(file->own, SCRATCH_FOLDER, TEMPORARY_ROOT, path);
    file->is_temporary_folder = !*rest;
  }
  if (!fits) *file->own = 0;
  long error = *file->own ? read_mode(&file->own_mode, file->own) : 0;
  if (error || is_in_scratch || file->is_temporary_folder || is_removed(path)) return error;
  error = read_mode(&file->real_mode, path);
  return file->own_mode ? 0 : error;
}

/* The links below these folders are not paths, and only the kernel can follow them. */
static bool is_special(const char *path) {
  return inside(path, "/proc") || (has_prefix(path, "/dev/") && !inside(path, "/dev/shm"));
}

enum { TOO_LONG = 1 };

/* Finds `given` in the folder with that descriptor, as the kernel would if the view were real.
   Gives 0, a negated errno, or TOO_LONG if the runtime cannot tell. */
static long resolve(struct file *file, int folder, const char *given, bool follows) {
  path_buffer left, name;
  char *path = file->path;
  if (*given == '/'
          ? !as_seen(left, given)
          : !path_of_descriptor(name, folder) || !as_seen(left, name) || !push_name(left, given))
    return TOO_LONG;
  /* The path of the user's folder has no links. */
  const char *at = inside(left, USERS_FOLDER);
  join(path, at ? USERS_FOLDER : "/", "", "");
  if (!at) at = left;
  for (int links = 0;;) {
    size_t size = 0;
    while (*at == '/') at++;
    while (*at && *at != '/') name[size++] = *at++;
    name[size] = 0;
    if (is_same_text(name, "..")) pop_name(path);
    if (size && !is_dots(name) && !push_name(path, name)) return TOO_LONG;
    if (is_special(path)) {
      *file->own = 0, file->own_mode = file->real_mode = 0, file->is_temporary_folder = false;
      return append(path, MAX_PATH, at) ? 0 : TOO_LONG;
    }
    long error = look_up(file);
    mode_t mode = mode_in_view(file);
    if (error) return error;
    if (S_ISLNK(mode) && (*at || follows)) {
      if (++links > MAX_LINKS) return -ELOOP;
      if (!read_link(name, file->own_mode ? file->own : path) || !APPEND(name, at) ||
          !as_seen(left, name))
        return TOO_LONG;
      at = left;
      if (*left == '/')
        path[1] = 0;
      else
        pop_name(path);
      continue;
    }
    while (*at == '/') at++;
    if (!*at) return 0;
    if (!S_ISDIR(mode)) return mode ? -ENOTDIR : -ENOENT;
  }
}

/* ---- Copying a real file into the scratch folder ---- */

/* Goes through the entries of a real folder that have not been removed. */
struct listing {
  long folder, at, size;
  _Alignas(8) char entries[512];
};

/* Adds the next entry's name to `path`, which is the folder's, and gives it. Null at the end. */
static const char *push_next_name(struct listing *listing, char *path) {
  for (size_t length = length_of(path);; path[length] = 0) {
    if (listing->at >= listing->size)
      listing->at = 0,
      listing->size = SYS(getdents64, listing->folder, listing->entries, sizeof listing->entries);
    if (listing->size <= 0) return NULL;
    const struct dirent64 *entry = (const void *)(listing->entries + listing->at);
    listing->at += entry->d_reclen;
    if (!is_dots(entry->d_name) && push_name(path, entry->d_name) && !is_removed(path) &&
        !inside(path, SCRATCH_FOLDER))
      return entry->d_name;
  }
}

static long open_folder(const char *path) {
  return SYS(open, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_LARGEFILE);
}

static bool has_real_entries(char *path) {
  struct listing listing = {.folder = open_folder(path)};
  bool has = push_next_name(&listing, path);
  if (has) pop_name(path);
  SYS(close, listing.folder);
  return has;
}

/* Makes the folders of a path in the scratch folder, up to its last slash. */
static void make_parents(char *own) {
  for (char *at = own + length_of(SCRATCH_FOLDER) + 1; at[-1] && *at; at++) {
    if (*at != '/') continue;
    *at = 0, SYS(mkdir, own, 0777), *at = '/';
  }
}

static void change_descriptor(long number);

static void replace_descriptor(long number, long replacement) {
  SYS(dup3, replacement, number, SYS(fcntl64, number, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
}

/* Moves this process's descriptors of a real file to its new copy, so that they see its changes. */
static __attribute__((noinline)) void move_descriptors(const char *own, const char *real) {
  struct stat64 file, open_file;
  if (SYS(fstatat64, AT_FDCWD, real, &file, 0)) return;
  for (int number = 0; number < PROGRAMS_DESCRIPTORS; number++) {
    if (SYS(fstatat64, number, "", &open_file, AT_EMPTY_PATH) || open_file.st_ino != file.st_ino ||
        open_file.st_dev != file.st_dev)
      continue;
    long copy = SYS(open, own, O_RDONLY | O_LARGEFILE);
    seek(copy, seek(number, 0, SEEK_CUR), SEEK_SET);
    change_descriptor(number), replace_descriptor(number, copy), SYS(close, copy);
  }
}

/* Leaves an own version that is there already. A folder's entries are not copied. */
static __attribute__((noinline)) mode_t copy_up(const char *own, const char *real,
                                                bool with_contents) {
  struct stat64 status;
  path_buffer target;
  if (SYS(fstatat64, AT_FDCWD, real, &status, AT_SYMLINK_NOFOLLOW)) return 0;
  mode_t mode = status.st_mode;
  if (S_ISDIR(mode)) return SYS(mkdir, own, mode | S_IRWXU), mode;
  if (S_ISLNK(mode)) return read_link(target, real) && SYS(symlink, target, own), mode;
  long to = SYS(open, own, O_WRONLY | O_CREAT | O_EXCL | O_LARGEFILE, mode & ACCESSPERMS);
  if (to >= 0 && with_contents && S_ISREG(mode)) {
    long from = SYS(open, real, O_RDONLY | O_LARGEFILE);
    while (SYS(sendfile, to, from, NULL, 16 * MEGABYTE) > 0) continue;
    SYS(close, from);
    struct timespec times[] = {status.st_atim, status.st_mtim};
    supervised_call(&(struct call){SYS_fchmod, {to, mode & ACCESSPERMS}});
    supervised_call(&(struct call){SYS_utimensat, {to, 0, (long)times}});
    move_descriptors(own, real);
  }
  SYS(close, to);
  return mode;
}

static void copy_tree(char *own, char *real) {
  if (!S_ISDIR(copy_up(own, real, true))) return;
  struct listing listing = {.folder = open_folder(real)};
  size_t length = length_of(own);
  for (const char *name; (name = push_next_name(&listing, real)); pop_name(real), own[length] = 0)
    if (push_name(own, name)) copy_tree(own, real);
  SYS(close, listing.folder);
}

/* What a call does with a file. From MAKES on, it changes something. */
enum intent { LOOKS, READS, ENTERS, MAKES, CHANGES, TRUNCATES, MOVES, UNLINKS, REPLACES };

/* Whether a call is to get the run's own version of a file, which is then ready for it. */
static bool prepare_own(struct file *file, enum intent intent) {
  mode_t real = file->real_mode;
  if (!*file->own) return false;
  /* A real folder is listed first, and what the program has added to it afterwards. */
  if (intent <= READS && !file->is_temporary_folder)
    return !real || (file->own_mode && !(intent == READS && S_ISDIR(real)));
  if (!mode_in_view(file) && (intent == ENTERS || intent == MOVES || intent == UNLINKS))
    return true;
  /* What others have in a temporary folder does not stand in the way of a new file. */
  if (intent == MAKES) real = 0;
  /* A device or a named pipe has no contents to copy. */
  bool is_plain = !real || S_ISREG(real) || S_ISDIR(real) || S_ISLNK(real);
  if (!file->own_mode && !is_plain && intent < UNLINKS) return false;
  if (intent >= MAKES || !file->own_mode) use_scratch();
  if (!file->own_mode) make_parents(file->own);
  if (file->is_temporary_folder) SYS(mkdir, file->own, 0777);
  if (real && intent == MOVES)
    copy_tree(file->own, file->path);
  else if (real && !file->own_mode)
    copy_up(file->own, file->path, intent == CHANGES);
  return true;
}
