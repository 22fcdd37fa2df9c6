/* What the user should hear of once: calls that the sandbox has refused, and code that has run
   without being searched. */

static const char *file_name_of(const char *path) {
  const char *name = path;
  for (; *path; path++)
    if (*path == '/') name = path + 1;
  return name;
}

/* A refused call gets one notice, whatever its path. */
static COLD void add_notice(enum notice_kind kind, long call, const char *path) {
  /* A sanitizer makes calls and needs libraries of its own. */
  if (IS(SANITIZED)) return;
  uint32_t count = REPORT.notices, of_kind = 0;
  if (count >= MAX_NOTICES) return;
  for (const struct notice *given = NOTICES; given < NOTICES + count; given++) {
    if (given->kind != kind) continue;
    bool is_same = kind == NOTICE_REFUSED || kind == NOTICE_EXCUSED
                       ? given->call == (uint32_t)call
                       : has_prefix(file_name_of(path), file_name_of(given->path));
    if (is_same || ++of_kind == MAX_NOTICES / NOTICE_EXCUSED) return;
  }
  struct notice *notice = &NOTICES[count];
  notice->kind = (uint16_t)kind, notice->pointer_size = sizeof path;
  notice->call = (uint32_t)call, notice->path[0] = 0;
  APPEND(notice->path, path);
  __atomic_store_n(&REPORT.notices, count + 1, __ATOMIC_RELEASE);
}

/* Names a library, unless it is the C library or a part of it. */
static void notice_library(enum notice_kind kind, const char *path) {
  static const char usual[][16] = {"linux-",    "ld-linux", "libc.so",   "libm.so",
                                   "libgcc_s.", "libnss_",  "libresolv.", "libstdc++."};
  const char *name = file_name_of(path);
  for (size_t i = 0; i < COUNT(usual); i++)
    if (has_prefix(name, usual[i])) return;
  if (*name && !contains(path, "/gconv/")) add_notice(kind, 0, path);
}

static int notice_linked_library(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  notice_library(NOTICE_LINKED, object->dlpi_name);
  return 0;
}
