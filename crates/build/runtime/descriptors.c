/* Calls on descriptors and paths. In a clean run, only the standard descriptors are really open. */

/* The model of a descriptor that reads a stream. */
static inline struct source *find_source(int number) {
  bool may_be = number == STDIN_FILENO || (number > STDERR_FILENO && number < MAX_DESCRIPTORS);
  if (!may_be || !use_files() || !(FILES.open_descriptors >> number & 1)) return NULL;
  return FILES.descriptors[number].bytes.start ? &FILES.descriptors[number] : NULL;
}

static inline int output_number(const FILE *file) {
  return file == FIXED.out ? STDOUT_FILENO : file == FIXED.err ? STDERR_FILENO : -1;
}

static inline bool is_open_output(int number) {
  return (number == STDOUT_FILENO || number == STDERR_FILENO) &&
         !(RUN.closed_outputs >> number & 1);
}

static inline bool is_sink_number(int number) {
  return !DIRTY && RUN.sink_number && number == RUN.sink_number;
}

static inline bool is_sink(const FILE *file) {
  return file == FIXED.sink && !DIRTY && RUN.sink_number;
}

/* Whether stdout's or stderr's descriptor has been closed in the model alone. */
static bool close_output(int number) {
  if (!is_open_output(number) || ORDERS.show_output || !use_files()) return false;
  RUN.closed_outputs |= 1u << number;
  return true;
}

/* The stream that a path names, or 0. A descriptor's name that is not modelled makes the run dirty.
 */
static uint8_t stream_named(const char *path) {
  if (DIRTY || !(RUN.used & USED_FILES) || !path || *path != '/') return 0;
  if (RUN.streams[SLALOM_FILE].start && !strcmp(path, FILE_NAME)) return SLALOM_FILE;
  bool is_stdin = !strcmp(path, "/dev/stdin") || !strcmp(path, "/dev/fd/0");
  const struct source *input = is_stdin ? find_source(STDIN_FILENO) : NULL;
  if (input) return input->stream;
  if (is_stdin || (strstr(path, "/fd/") && isdigit((uint8_t)path[strlen(path) - 1]))) make_dirty();
  return 0;
}

/* ---- Opening and closing ---- */

/* Opens a stream under the lowest free number. Without one, or with odd flags, the run is dirty. */
static struct source *open_stream(uint8_t stream, int flags) {
  int number = __builtin_ctz(~FILES.open_descriptors);
  bool is_usual = !(flags & ~(O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_LARGEFILE));
  if (number < MAX_DESCRIPTORS && is_usual && !RUN.closed_outputs)
    return open_descriptor(number, stream, flags);
  make_dirty();
  return NULL;
}

static int open_path(int folder, const char *path, int flags, mode_t mode) {
  uint8_t stream = stream_named(path);
  struct source *source = stream ? open_stream(stream, flags) : NULL;
  if (source) return (int)(source - FILES.descriptors);
  charge(2 * SYSTEM_CALL_STEPS);
  return note_opened(openat(folder, path, flags, mode));
}

#define OPENS(name, parameters, folder, more_flags)                     \
  int HOOK(name) parameters {                                           \
    va_list arguments;                                                  \
    va_start(arguments, flags);                                         \
    bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE; \
    mode_t mode = creates ? va_arg(arguments, mode_t) : 0;              \
    va_end(arguments);                                                  \
    return open_path(folder, path, flags | more_flags, mode);           \
  }

OPENS(open, (const char *path, int flags, ...), AT_FDCWD, 0)
OPENS(open64, (const char *path, int flags, ...), AT_FDCWD, O_LARGEFILE)
OPENS(openat, (int folder, const char *path, int flags, ...), folder, 0)
OPENS(openat64, (int folder, const char *path, int flags, ...), folder, O_LARGEFILE)
ALIAS(__open_2, open)
ALIAS(__open64_2, open64)

/* How many FILEs read a source. */
static int readers_of(const struct source *source) {
  int count = 0;
  for (uint32_t left = FILES.open_readers; left; left &= left - 1)
    count += FILES.readers[__builtin_ctz(left)].source == source;
  return count;
}

int HOOK(close)(int number) {
  if (close_output(number)) return 0;
  if (is_sink_number(number)) make_dirty();
  struct source *source = find_source(number);
  /* A stdin that has not been used is left to libc, if it ever is. */
  if (source && FILES.open_readers & 1 && FILES.readers[0].source == source &&
      !FILES.readers[0].has_read && !FILES.readers[0].pushed_count)
    FILES.open_readers &= ~1u;
  if (source && !readers_of(source)) {
    FILES.open_descriptors &= ~(1u << number);
    return 0;
  }
  if (source || (number >= 0 && number <= STDERR_FILENO) || number == FILE_DESCRIPTOR) make_dirty();
  return DIRTY ? close(number) : fail(EBADF);
}

/* ---- Reading and seeking ---- */

static inline bool can_read(const void *to, size_t size) {
  return size <= MAX_READ && ((uintptr_t)to >= PAGE || !size);
}

ssize_t HOOK(read)(int number, void *to, size_t size) {
  struct source *source = find_source(number);
  if (source && can_read(to, size)) {
    struct bytes got = read_source(source, size);
    hand_out(to, got.start, got.size);
    return (ssize_t)got.size;
  }
  if (source) make_dirty();
  if (DIRTY) return note_read(NULL, number, UNKNOWN_OFFSET, to, read(number, to, size));
  return number == STDIN_FILENO && FILES.open_descriptors & 1 ? 0 : fail(EBADF);
}

ssize_t HOOK(pread64)(int number, void *to, size_t size, off64_t offset) {
  struct source *source = find_source(number);
  if (!source || !can_read(to, size) || offset > MAX_OFFSET) {
    make_dirty();
    ssize_t count = pread64(number, to, size, offset);
    return note_read(NULL, number, wrapping_sum(offset, count), to, count);
  }
  if (offset < 0) return fail(EINVAL);
  struct bytes got = bytes_at(source, offset, size);
  hand_out(to, got.start, got.size);
  return (ssize_t)got.size;
}

ssize_t HOOK(pread)(int number, void *to, size_t size, off_t offset) {
  return HOOK(pread64)(number, to, size, offset);
}

ssize_t HOOK(readv)(int number, const struct iovec *parts, int count) {
  bool is_modelled = find_source(number) && count >= 0 && count <= UIO_MAXIOV && parts;
  for (int i = 0; is_modelled && i < count; i++)
    is_modelled = can_read(parts[i].iov_base, parts[i].iov_len);
  if (!is_modelled) return make_dirty(), readv(number, parts, count);
  ssize_t total = 0;
  for (int i = 0; i < count; i++) total += HOOK(read)(number, parts[i].iov_base, parts[i].iov_len);
  return total;
}

/* What _FORTIFY_SOURCE checks. */
static inline void check_room(bool is_enough) {
  if (!is_enough) HOOK(abort)();
}

ssize_t HOOK(__read_chk)(int number, void *to, size_t size, size_t room) {
  check_room(size <= room);
  return HOOK(read)(number, to, size);
}

off64_t HOOK(lseek64)(int number, off64_t offset, int whence) {
  struct source *source = find_source(number);
  if (source && can_seek(source, offset, whence)) return seek_source(source, offset, whence);
  make_dirty();
  return lseek64(number, offset, whence);
}

static inline off_t short_offset(off64_t offset) {
  return offset == (off_t)offset ? (off_t)offset : fail(EOVERFLOW);
}

off_t HOOK(lseek)(int number, off_t offset, int whence) {
  return short_offset(HOOK(lseek64)(number, offset, whence));
}

#define ADVISES(name, offset_type)                                                                 \
  int HOOK(name)(int number, offset_type offset, offset_type size, int advice) {                   \
    if (find_source(number) && size >= 0 && advice >= 0 && advice <= POSIX_FADV_NOREUSE) return 0; \
    return make_dirty(), name(number, offset, size, advice);                                       \
  }

ADVISES(posix_fadvise, off_t)
ADVISES(posix_fadvise64, off64_t)

/* ---- Questions ---- */

/* What the kernel says of a file in memory, apart from its times and its identity. */
#define DESCRIPTION(type, stream)                                                                \
  (type) {                                                                                       \
    .st_dev = 1, .st_ino = stream, .st_mode = S_IFREG | ACCESSPERMS, .st_uid = FIXED.user,       \
    .st_gid = FIXED.group, .st_size = (off_t)RUN.streams[stream].size, .st_blksize = FILE_BLOCK, \
    .st_blocks = (blkcnt_t)(round_up(RUN.streams[stream].size, PAGE) / 512)                      \
  }

static inline void before_asking(void *answer, size_t size) {
  charge(SYSTEM_CALL_STEPS);
  expose(answer, size);
}

/* Whether the model has closed a descriptor that is really open. */
static inline bool is_closed(int number) {
  if (number < 0 || number > STDERR_FILENO || !use_files()) return false;
  return (~FILES.open_descriptors | RUN.closed_outputs) >> number & 1;
}

#define STATS(bits)                                                                 \
  int HOOK(stat##bits)(const char *path, struct stat##bits *status) {               \
    uint8_t stream = stream_named(path);                                            \
    if (stream) return *status = DESCRIPTION(struct stat##bits, stream), 0;         \
    before_asking(status, sizeof *status);                                          \
    return stat##bits(path, status);                                                \
  }                                                                                 \
  int HOOK(lstat##bits)(const char *path, struct stat##bits *status) {              \
    if (stream_named(path)) make_dirty();                                           \
    before_asking(status, sizeof *status);                                          \
    return lstat##bits(path, status);                                               \
  }                                                                                 \
  int HOOK(fstat##bits)(int number, struct stat##bits *status) {                    \
    const struct source *source = find_source(number);                              \
    if (source) return *status = DESCRIPTION(struct stat##bits, source->stream), 0; \
    if (is_closed(number)) return fail(EBADF);                                      \
    if (is_sink_number(number)) make_dirty();                                       \
    before_asking(status, sizeof *status);                                          \
    return fstat##bits(number, status);                                             \
  }

STATS()
STATS(64)

int HOOK(access)(const char *path, int mode) {
  if (!stream_named(path)) return access(path, mode);
  return mode & ~(R_OK | W_OK | X_OK) ? fail(EINVAL) : 0;
}

int HOOK(isatty)(int number) {
  if (find_source(number)) return fail(ENOTTY), 0;
  return is_closed(number) ? (fail(EBADF), 0) : isatty(number);
}

/* ---- Mappings, which are copies in whole pages of the private heap ---- */

void *HOOK(mmap64)(void *address, size_t size, int access, int flags, int number, off64_t offset) {
  struct source *source = flags & MAP_ANONYMOUS ? NULL : find_source(number);
  if (source && (!size || offset % (off64_t)PAGE)) return fail(EINVAL), MAP_FAILED;
  int kind = flags & ~(MAP_POPULATE | MAP_NORESERVE);
  bool is_copy = kind == MAP_PRIVATE ? (access & ~PROT_WRITE) == PROT_READ
                                     : kind == MAP_SHARED && access == PROT_READ;
  /* Only the kernel can make the pages past the file's end fault. */
  if (source && is_copy && size <= round_up(bytes_at(source, offset, SIZE_MAX).size, PAGE)) {
    struct bytes got = bytes_at(source, offset, round_up(size, PAGE));
    void *copy = allocate(round_up(size, PAGE), PAGE);
    if (!copy) return MAP_FAILED;
    hand_out(copy, got.start, got.size);
    return copy;
  }
  make_dirty();
  return mmap64(address, size, access, flags, number, offset);
}

void *HOOK(mmap)(void *address, size_t size, int access, int flags, int number, off_t offset) {
  return HOOK(mmap64)(address, size, access, flags, number, offset);
}

static inline bool is_mapped_copy(const void *address) {
  return is_private(address) && page_start(address) == address;
}

int HOOK(munmap)(void *address, size_t size) {
  if (!is_mapped_copy(address)) return make_dirty(), munmap(address, size);
  /* A dirty run may have protected the pages. */
  if (size && !DIRTY && chunk_of(address, BLOCK_USED) == chunk_size(round_up(size, PAGE)))
    HOOK(free)(address);
  return size ? 0 : fail(EINVAL);
}

#define ADVISES_ON_MEMORY(name)                                                      \
  int HOOK(name)(void *address, size_t size, int advice) {                           \
    if (is_mapped_copy(address) && advice >= 0 && advice <= MADV_WILLNEED) return 0; \
    return make_dirty(), name(address, size, advice);                                \
  }

ADVISES_ON_MEMORY(madvise)
ADVISES_ON_MEMORY(posix_madvise)
