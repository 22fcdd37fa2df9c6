/* ---- A test's view of the files ----

   A test works in a temporary copy of the folder that the runner was started in. The copy starts
   empty, and gets each file just before the test first names it. */

/* The temporary folder, which stands for "/", and the test's working folder in it. */
static char root[PATH_MAX], working_folder[PATH_MAX];

/* Paths, each with a zero byte at its end. */
struct paths {
  size_t size;
  char text[1 << 18];
};

static void add_path(struct paths *list, const char *path) {
  size_t size = strlen(path) + 1;
  if (size > sizeof list->text - list->size) return;
  memcpy(list->text + list->size, path, size);
  list->size += size;
}

static int has_path(const struct paths *list, const char *path) {
  size_t at;
  for (at = 0; at < list->size; at += strlen(list->text + at) + 1)
    if (strcmp(list->text + at, path) == 0) return 1;
  return 0;
}

/* What a test's tracer tells the runner. */
static struct notes {
  int has_status, status;
  /* The signal of a crash, in any of its processes, from which no handler has returned. */
  int crash;
  int is_untraced, is_out_of_memory;
  /* Whether the test has to be started again because it sleeps, and whether it has been. */
  int needs_own_clock, has_own_clock;
  /* What has been copied, and what the test has made in /tmp and its like, where the next test
     would find it. */
  struct paths copied, made;
} *notes;

static int is_in(const char *path, const char *folder) {
  size_t size = strlen(folder);
  return strncmp(path, folder, size) == 0 && (path[size] == '/' || !path[size]);
}

static int join(char *to, const char *folder, const char *name) {
  return snprintf(to, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static int compare_text(const void *one, const void *other) { return strcmp(one, other); }

/* Each path is copied once, so that what the test removes stays away. */
static void *provided;

static int is_provided(const char *path) { return tfind(path, &provided, compare_text) != NULL; }

/* Copies one file, or makes one folder. A link becomes a copy too, so no write goes through it. */
static void copy_in(const char *path) {
  const char *real = path + strlen(root);
  struct stat about;
  struct timespec times[2];
  int from, to;
  if (stat(real, &about)) return;
  if (S_ISDIR(about.st_mode) && mkdir(path, 0700) == 0) add_path(&notes->copied, real);
  if (!S_ISREG(about.st_mode) || (from = open(real, O_RDONLY)) < 0) return;
  if ((to = open(path, O_WRONLY | O_CREAT | O_EXCL, about.st_mode & 0777)) >= 0) {
    while (sendfile(to, from, NULL, 1 << 30) > 0) continue;
    times[0] = about.st_atim;
    times[1] = about.st_mtim;
    futimens(to, times);
    close(to);
    add_path(&notes->copied, real);
  }
  close(from);
}

/* Copies what an absolute path names, and the folders on the way, as far as they are in `root`. */
static void provide(const char *path) {
  char part[PATH_MAX], folder[PATH_MAX], real[PATH_MAX];
  const char *name = path + strlen(root);
  if (!is_in(path, root)) return;
  strcpy(folder, root);
  while (*(name += strspn(name, "/"))) {
    int size = (int)strcspn(name, "/");
    if (snprintf(part, sizeof part, "%s/%.*s", folder, size, name) >= PATH_MAX) return;
    if (!is_provided(part) && tsearch(strdup(part), &provided, compare_text)) copy_in(part);
    if (!realpath(part, real) || !is_in(real, root)) return;
    strcpy(folder, real);
    name += size;
  }
}

/* Copies the entries of a folder, and with `is_deep` theirs too, but for those behind a link. */
static void provide_entries(const char *folder, int is_deep) {
  DIR *real = is_in(folder, root) ? opendir(folder + strlen(root)) : NULL;
  struct dirent *entry;
  char path[PATH_MAX];
  while (real && (entry = readdir(real))) {
    if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
    if (!join(path, folder, entry->d_name) || is_in(path + strlen(root), root)) continue;
    provide(path);
    if (is_deep && entry->d_type != DT_LNK) provide_entries(path, 1);
  }
  if (real) closedir(real);
}

static int is_temporary(const char *path) {
  return is_in(path, "/tmp") || is_in(path, "/var/tmp") || is_in(path, "/dev/shm");
}

static void make_folder(void) {
  const char *above = getenv("TMPDIR");
  char path[PATH_MAX], *slash;
  if (!join(path, above && *above ? above : "/tmp", "regression-XXXXXX") || !mkdtemp(path) ||
      !realpath(path, root) || !getcwd(path, sizeof path) || !join(working_folder, root, path + 1))
    cannot("make a temporary folder");
  for (slash = working_folder + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(working_folder, 0700);
  }
  mkdir(working_folder, 0700);
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  remove(path);
  return 0;
}

/* The latest goes first, and a folder stays if it has anything that the test has not made. */
static void remove_files(void) {
  struct paths *made = &notes->made;
  while (made->size) {
    for (made->size--; made->size && made->text[made->size - 1];) made->size--;
    remove(made->text + made->size);
  }
  nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
