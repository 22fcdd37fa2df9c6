/* A model of a regular file that is only read, and of glibc's buffering on top of it.

   In a clean run, each FILE that the program reads is one of a few that the server has made. libc
   sees only its flags and its number. The model knows what libc would have read ahead, so that
   the descriptor's offset is right too, and so that libc can take over at any time: see dirty.c. */

enum { FILE_BLOCK = 4096, UNKNOWN_OFFSET = -1 };

/* Past these, the kernel's checks for overflow decide, so the real call is made. */
#define MAX_READ ((size_t)1 << 30)
#define MAX_OFFSET (INT64_MAX - 4 * (int64_t)MAX_READ)

static inline int64_t wrapping_sum(int64_t one, int64_t other) {
  return (int64_t)((uint64_t)one + (uint64_t)other);
}

/* Copies input for the program. */
static inline void hand_out(void *to, const void *from, size_t size) {
  charge(size / BYTES_PER_STEP);
  memcpy(to, from, size);
  if (__slalom_shadow_copy) __slalom_shadow_copy(to, from, size);
}

/* ---- Sources ---- */

/* Up to `size` of the bytes at `offset`. */
static inline struct bytes bytes_at(const struct source *source, int64_t offset, size_t size) {
  struct bytes all = source->bytes;
  if ((uint64_t)offset >= all.size) return (struct bytes){all.start, 0};
  return (struct bytes){all.start + offset, least(size, all.size - (size_t)offset)};
}

static inline struct bytes read_source(struct source *source, size_t size) {
  struct bytes got = bytes_at(source, source->offset, size);
  source->offset += got.size;
  return got;
}

static int64_t seek_source(struct source *source, int64_t offset, int whence) {
  int64_t size = (int64_t)source->bytes.size;
  offset = wrapping_sum(offset, whence == SEEK_CUR   ? source->offset
                                : whence == SEEK_END ? size
                                                     : 0);
  if (offset < 0 || (!source->stream && offset > size)) return fail(EINVAL);
  return source->offset = offset;
}

/* Whether a seek is one that the model knows the result of. */
static bool can_seek(const struct source *source, int64_t offset, int whence) {
  int64_t from = whence == SEEK_CUR ? source->offset : 0;
  return source->bytes.start && whence >= SEEK_SET && whence <= SEEK_END && offset > -MAX_OFFSET &&
         offset < MAX_OFFSET - from;
}

/* ---- The FILEs ---- */

static ssize_t read_memory_file(void *source, char *to, size_t size) {
  struct bytes got = read_source(source, size);
  memcpy(to, got.start, got.size);
  return (ssize_t)got.size;
}

static int seek_memory_file(void *source, off64_t *offset, int whence) {
  return (*offset = seek_source(source, *offset, whence)) < 0 ? -1 : 0;
}

static void make_files(void) {
  cookie_io_functions_t in_memory = {.read = read_memory_file, .seek = seek_memory_file};
  FIXED.files[0] = stdin;
  for (int i = 1; i < MAX_READERS; i++) {
    FIXED.files[i] = i < MEMORY_READERS
                         ? fdopen(STDIN_FILENO, "r")
                         : fopencookie(&FILES.memories[i - MEMORY_READERS], "r", in_memory);
    require(FIXED.files[i]);
  }
  FIXED.sink = fdopen(STDOUT_FILENO, "w");
  require(FIXED.sink);
}

static inline void renew_file(FILE *file, int number) {
  file->_flags &= ~(_IO_EOF_SEEN | _IO_ERR_SEEN);
  file->_fileno = number;
}

static FILE *open_reader(int index, struct source *source) {
  FILE *file = FIXED.files[index];
  FILES.open_readers |= 1u << index;
  FILES.readers[index] = (struct reader){.source = source,
                                         .file = file,
                                         .known_offset = UNKNOWN_OFFSET,
                                         .buffer_size = source->stream ? FILE_BLOCK : BUFSIZ};
  renew_file(file, source->stream ? (int)(source - FILES.descriptors) : file->_fileno);
  return file;
}

static struct source *open_descriptor(int number, uint8_t stream, int flags) {
  FILES.open_descriptors |= 1u << number;
  FILES.descriptors[number] = (struct source){RUN.streams[stream], 0, flags, stream};
  return &FILES.descriptors[number];
}

/* Whether the model is in charge. It starts with only stdin, which is empty unless it is given. */
static inline bool use_files(void) {
  if (UNLIKELY(DIRTY)) return false;
  if (UNLIKELY(!(RUN.used & USED_FILES))) {
    RUN.used |= USED_FILES;
    FILES.open_descriptors = 1u << STDOUT_FILENO | 1u << STDERR_FILENO;
    FILES.open_readers = 0;
    open_reader(0, open_descriptor(STDIN_FILENO, SLALOM_STDIN, O_RDONLY));
  }
  return true;
}

/* The model of a FILE, if it has one. */
static inline struct reader *find_reader(FILE *file) {
  if (!use_files()) return NULL;
  for (uint32_t left = FILES.open_readers; left; left &= left - 1)
    if (FIXED.files[__builtin_ctz(left)] == file) return &FILES.readers[__builtin_ctz(left)];
  return NULL;
}

/* The same for a call that is about to be made for real if there is none. */
static inline struct reader *reader_or_dirty(FILE *file) {
  struct reader *reader = find_reader(file);
  if (UNLIKELY(!reader)) make_dirty();
  return reader;
}

/* ---- Buffering ---- */

static inline void set_buffer(struct reader *reader, struct bytes bytes) {
  reader->base = reader->next = bytes.start;
  reader->end = bytes.start + bytes.size;
}

/* Reads from the source, and leaves the buffer empty. */
static struct bytes fetch(struct reader *reader, size_t size) {
  struct bytes got = read_source(reader->source, size);
  set_buffer(reader, (struct bytes){0});
  reader->has_read = true;
  if (!got.size) reader->file->_flags |= _IO_EOF_SEEN;
  if (reader->known_offset >= 0) reader->known_offset += got.size;
  return got;
}

/* The next bytes that need no read from the source. */
static inline struct bytes waiting(struct reader *reader) {
  if (UNLIKELY(reader->pushed_count))
    return (struct bytes){reader->pushed + MAX_PUSHED - reader->pushed_count, reader->pushed_count};
  return (struct bytes){(uint8_t *)reader->next, (size_t)(reader->end - reader->next)};
}

/* Some of the next bytes, or none at the end of the file. */
static inline struct bytes peek(struct reader *reader) {
  if (UNLIKELY(!waiting(reader).size) && !(reader->file->_flags & _IO_EOF_SEEN)) {
    set_buffer(reader, fetch(reader, reader->buffer_size));
    if (reader->next == reader->end) reader->known_offset = UNKNOWN_OFFSET;
  }
  return waiting(reader);
}

/* Passes over bytes that `peek` has shown. */
static inline void consume(struct reader *reader, size_t count) {
  if (UNLIKELY(reader->pushed_count))
    reader->pushed_count -= count;
  else
    reader->next += count;
}

/* Returns to the source what has been read ahead, as `fflush` does, unless that takes libc. */
static bool give_back(struct reader *reader) {
  int64_t offset = reader->source->offset - (reader->end - reader->next);
  if (reader->pushed_count || offset < 0) return false;
  reader->source->offset = offset;
  reader->end = reader->next;
  reader->known_offset = UNKNOWN_OFFSET;
  return true;
}

static int64_t tell(struct reader *reader) {
  const struct source *source = reader->source;
  bool is_known = source->stream && reader->known_offset >= 0;
  return (is_known ? reader->known_offset : source->offset) - (reader->end - reader->next) -
         reader->pushed_count;
}

/* Seeks in the source alone. */
static int seek_unbuffered(struct reader *reader, int64_t offset, int whence) {
  if ((offset = seek_source(reader->source, offset, whence)) < 0) return -1;
  set_buffer(reader, (struct bytes){0});
  reader->known_offset = offset;
  return 0;
}

/* Goes to the start of the block that holds `offset`, and reads from there. */
static int seek_by_block(struct reader *reader, int64_t offset) {
  int64_t block = offset & -(int64_t)reader->buffer_size;
  if (seek_source(reader->source, block, SEEK_SET) < 0) return -1;
  size_t inside = (size_t)(offset - block);
  bool reads_ahead = inside && reader->base != reader->end;
  struct bytes got = read_source(reader->source, reads_ahead ? reader->buffer_size : inside);
  if (got.size < inside) return seek_unbuffered(reader, (int64_t)(inside - got.size), SEEK_CUR);
  set_buffer(reader, got);
  reader->next += inside;
  reader->known_offset = reader->source->offset;
  return 0;
}

static int seek(struct reader *reader, int64_t offset, int whence) {
  struct source *source = reader->source;
  int64_t known = source->stream ? reader->known_offset : UNKNOWN_OFFSET;
  if (whence == SEEK_CUR) offset -= reader->end - reader->next + reader->pushed_count;
  reader->pushed_count = 0;
  if (whence == SEEK_CUR ? known < 0 : whence == SEEK_END && !source->stream)
    return seek_unbuffered(reader, offset, whence);
  offset += whence == SEEK_CUR ? known : whence == SEEK_END ? (int64_t)source->bytes.size : 0;
  if (offset < 0) return fail(EINVAL);
  if (offset >= known || offset < known - (reader->end - reader->base))
    return seek_by_block(reader, offset);
  reader->next = reader->end - (known - offset);
  source->offset = known;
  return 0;
}
