/* Opening, closing and positioning a FILE. */

/* The flags for `open` if a mode only reads, and otherwise -1. */
static int reading_flags(const char *mode) {
  if (mode[0] != 'r' || mode[1 + strspn(mode + 1, "bte")]) return -1;
  return O_RDONLY | (strchr(mode, 'e') ? O_CLOEXEC : 0);
}

/* A reader from `first` to before `limit` that is not in use, or 0. */
static int free_reader(int first, int limit) {
  int index = first + __builtin_ctz(~FILES.open_readers >> first);
  return index < limit ? index : 0;
}

/* Whether the model has opened /dev/null for writing, as FIXED.sink. */
static bool open_sink(const char *path, const char *mode) {
  bool writes = (mode[0] == 'w' || mode[0] == 'a') && !mode[1 + strspn(mode + 1, "bt")];
  if (!writes || !path || strcmp(path, "/dev/null") || !use_files()) return false;
  int number = __builtin_ctz(~FILES.open_descriptors);
  if (!number || number >= MAX_DESCRIPTORS || RUN.sink_number || RUN.closed_outputs) return false;
  open_descriptor(number, 0, O_WRONLY)->bytes = (struct bytes){0};
  RUN.sink_number = (uint8_t)number;
  renew_file(FIXED.sink, number);
  return true;
}

static FILE *open_file(const char *path, const char *mode, __typeof__(fopen) *real) {
  if (open_sink(path, mode)) return FIXED.sink;
  uint8_t stream = stream_named(path);
  if (stream) {
    int index = free_reader(1, MEMORY_READERS);
    struct source *source = open_stream(stream, index ? reading_flags(mode) : -1);
    if (source) return open_reader(index, source);
  }
  charge(2 * SYSTEM_CALL_STEPS);
  FILE *file = real(path, mode);
  if (file) file->_fileno = note_opened(file->_fileno);
  return file;
}

FILE *HOOK(fopen)(const char *path, const char *mode) { return open_file(path, mode, fopen); }
FILE *HOOK(fopen64)(const char *path, const char *mode) { return open_file(path, mode, fopen64); }

FILE *HOOK(fdopen)(int number, const char *mode) {
  struct source *source = find_source(number);
  int index = source && reading_flags(mode) == O_RDONLY ? free_reader(1, MEMORY_READERS) : 0;
  return index ? open_reader(index, source) : (make_dirty(), fdopen(number, mode));
}

FILE *HOOK(fmemopen)(void *start, size_t size, const char *mode) {
  bool is_modelled = start && size <= MAX_READ && reading_flags(mode) >= 0 && use_files();
  int index = is_modelled ? free_reader(MEMORY_READERS, MAX_READERS) : 0;
  if (!index) return make_dirty(), fmemopen(start, size, mode);
  struct source *source = &FILES.memories[index - MEMORY_READERS];
  *source = (struct source){.bytes = {start, size}};
  return open_reader(index, source);
}

static FILE *reopen_file(const char *path, const char *mode, FILE *file,
                         __typeof__(freopen) *real) {
  uint8_t stream = stream_named(path);
  struct reader *reader = stream ? find_reader(file) : NULL;
  if (!reader || !reader->source->stream || readers_of(reader->source) > 1 ||
      reading_flags(mode) < 0)
    return make_dirty(), real(path, mode, file);
  struct source *source = open_descriptor(file->_fileno, stream, reading_flags(mode));
  return open_reader((int)(reader - FILES.readers), source);
}

FILE *HOOK(freopen)(const char *path, const char *mode, FILE *file) {
  return reopen_file(path, mode, file, freopen);
}

FILE *HOOK(freopen64)(const char *path, const char *mode, FILE *file) {
  return reopen_file(path, mode, file, freopen64);
}

int HOOK(fclose)(FILE *file) {
  if (is_sink(file)) {
    FILES.open_descriptors &= ~(1u << RUN.sink_number);
    RUN.sink_number = 0;
    return 0;
  }
  if (close_output(output_number(file))) {
    RUN.closed_output_files |= 1u << output_number(file);
    return 0;
  }
  struct reader *reader = find_reader(file);
  if (!reader || readers_of(reader->source) > 1) return make_dirty(), fclose(file);
  FILES.open_readers &= ~(1u << (reader - FILES.readers));
  if (reader->source->stream) {
    FILES.open_descriptors &= ~(1u << file->_fileno);
    renew_file(file, -1);
  }
  return 0;
}

int HOOK(setvbuf)(FILE *file, char *buffer, int mode, size_t size) {
  if (!DIRTY && (file == FIXED.out || file == FIXED.err || is_sink(file))) return 0;
  struct reader *reader = find_reader(file);
  bool buffers = mode == _IOFBF || mode == _IOLBF;
  if (reader && buffers && !buffer) return 0;
  size_t new_size = buffers && size ? size : 1;
  bool is_modelled = (buffers || mode == _IONBF) && !(new_size & (new_size - 1));
  if (!reader || !is_modelled || !give_back(reader))
    return make_dirty(), setvbuf(file, buffer, mode, size);
  set_buffer(reader, (struct bytes){0});
  reader->buffer_size = new_size;
  return 0;
}

void HOOK(setbuf)(FILE *file, char *buffer) {
  HOOK(setvbuf)(file, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

void HOOK(setlinebuf)(FILE *file) { HOOK(setvbuf)(file, NULL, _IOLBF, 0); }

/* ---- Positions ---- */

int HOOK(fseeko64)(FILE *file, off64_t offset, int whence) {
  struct reader *reader = find_reader(file);
  if (!reader || !can_seek(reader->source, offset, whence) || reader->known_offset > MAX_OFFSET / 2)
    return make_dirty(), fseeko64(file, offset, whence);
  if (seek(reader, offset, whence)) return -1;
  file->_flags &= ~_IO_EOF_SEEN;
  return 0;
}

int HOOK(fseek)(FILE *file, long offset, int whence) {
  return HOOK(fseeko64)(file, offset, whence);
}

void HOOK(rewind)(FILE *file) {
  HOOK(fseeko64)(file, 0, SEEK_SET);
  clearerr(file);
}

off64_t HOOK(ftello64)(FILE *file) {
  struct reader *reader = find_reader(file);
  int64_t offset = reader && reader->source->bytes.start ? tell(reader) : -1;
  return offset >= 0 ? offset : (make_dirty(), ftello64(file));
}

long HOOK(ftell)(FILE *file) { return short_offset(HOOK(ftello64)(file)); }

ALIAS(fseeko, fseek)
ALIAS(ftello, ftell)

#define POSITIONS(bits)                                                  \
  int HOOK(fgetpos##bits)(FILE * file, fpos##bits##_t * position) {      \
    if (!reader_or_dirty(file)) return fgetpos##bits(file, position);    \
    off##bits##_t offset = HOOK(ftello##bits)(file);                     \
    if (offset >= 0) position->__pos = offset;                           \
    return offset >= 0 ? 0 : -1;                                         \
  }                                                                      \
  int HOOK(fsetpos##bits)(FILE * file, const fpos##bits##_t *position) { \
    if (!reader_or_dirty(file)) return fsetpos##bits(file, position);    \
    return HOOK(fseeko64)(file, position->__pos, SEEK_SET);              \
  }

POSITIONS()
POSITIONS(64)
