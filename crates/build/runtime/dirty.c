/* The step from a clean run to a dirty one, where the modelled files become real. */

/* Descriptors that are out of the program's way. */
#define STDIN_DESCRIPTOR 62
#define STDIN_NAME "/dev/fd/62"
#define SPARE_DESCRIPTOR 64

static void need(bool done) {
  if (!done) finish(END_MEMORY_LIMIT, 0);
}

static void make_stream_real(int stream, int number) {
  struct stat64 status;
  FILES.inodes[stream] = 0;
  if (!RUN.streams[stream].start) return;
  need(make_real_file(RUN.streams[stream], number) && !fstat64(number, &status));
  FILES.inodes[stream] = status.st_ino;
}

static void make_descriptor_real(int number) {
  const struct source *source = &FILES.descriptors[number];
  if (!source->bytes.start) return;
  int made = open64(source->stream == SLALOM_FILE ? FILE_NAME : STDIN_NAME, source->flags);
  need(made >= 0 && lseek64(made, source->offset, SEEK_SET) >= 0);
  if (made != number) need(dup3(made, number, source->flags & O_CLOEXEC) >= 0 && !close(made));
}

static void make_sink_real(int number) {
  int made = open64("/dev/null", O_WRONLY);
  need(made == number || (made >= 0 && dup2(made, number) >= 0 && !close(made)));
}

/* Puts in libc's buffer what it would hold by now. */
static void make_reader_real(struct reader *reader) {
  FILE *file = reader->file;
  size_t size = reader->buffer_size, held = (size_t)(reader->end - reader->base);
  if (size == 1) {
    setvbuf(file, NULL, _IONBF, 0);
  } else if (held || size != FILE_BLOCK) {
    char *buffer = malloc(size);
    need(buffer);
    setvbuf(file, buffer, _IOFBF, size);
  }
  if (held) {
    file->_IO_read_base = memcpy(file->_IO_buf_base, reader->base, held);
    file->_IO_read_ptr = file->_IO_read_base + (reader->next - reader->base);
    file->_IO_read_end = file->_IO_read_base + held;
  }
  file->_offset = reader->known_offset;
  if (reader->has_read) fwide(file, -1);
  for (int i = 1; i <= reader->pushed_count; i++) ungetc(reader->pushed[MAX_PUSHED - i], file);
}

static COLD void make_files_real(void) {
  int saved_errno = errno;
  make_stream_real(SLALOM_FILE, FILE_DESCRIPTOR);
  make_stream_real(SLALOM_STDIN, STDIN_DESCRIPTOR);
  if (FIXED.files[0]->_fileno < 0) {
    FIXED.files[0]->_fileno = STDIN_FILENO;
    fclose(FIXED.files[0]);
  } else if (!(FILES.open_descriptors & 1)) {
    close(STDIN_FILENO);
  }
  for (int number = 0; number < MAX_DESCRIPTORS; number++) {
    if (number == STDOUT_FILENO || number == STDERR_FILENO) continue;
    if (FILES.open_descriptors >> number & 1) make_descriptor_real(number);
  }
  if (RUN.sink_number) make_sink_real(RUN.sink_number);
  close(STDIN_DESCRIPTOR);
  for (int number = STDOUT_FILENO; number <= STDERR_FILENO; number++) {
    if (RUN.closed_output_files >> number & 1)
      fclose(number == STDOUT_FILENO ? FIXED.out : FIXED.err);
    else if (RUN.closed_outputs >> number & 1)
      close(number);
  }
  for (uint32_t left = FILES.open_readers; left; left &= left - 1)
    make_reader_real(&FILES.readers[__builtin_ctz(left)]);
  errno = saved_errno;
}

static __attribute__((noinline)) void make_dirty(void) {
  if (DIRTY) return;
  DIRTY = 1;
  if (RUN.used & USED_FILES) make_files_real();
}

void __slalom_make_dirty(void) { make_dirty(); }

/* Takes note of a real attempt to open a file, which changes nothing if it fails. The kernel may
   have given a number that the model is using, so this returns the right one. */
static int note_opened(int number) {
  if (number < 0 || DIRTY) return number;
  if (!(RUN.used & USED_FILES)) return make_dirty(), number;
  int command = fcntl(number, F_GETFD) & FD_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD;
  int spare = fcntl(number, F_DUPFD, SPARE_DESCRIPTOR);
  close(number);
  make_dirty();
  number = fcntl(spare, command, 0);
  close(spare);
  return number;
}

/* ---- Keeping the tracing build's sight ---- */

/* Where in a stream the `count` bytes are that a real call has read up to `end`, if they are. */
static const uint8_t *origin(int number, int64_t end, const void *bytes, size_t count) {
  struct stat64 status;
  if (!(RUN.used & USED_FILES) || end < (int64_t)count || fstat64(number, &status)) return NULL;
  for (int stream = SLALOM_FILE; stream <= SLALOM_STDIN; stream++) {
    struct bytes all = RUN.streams[stream];
    if (FILES.inodes[stream] == status.st_ino && end <= (int64_t)all.size &&
        !memcmp(all.start + end - count, bytes, count))
      return all.start + end - count;
  }
  return NULL;
}

/* `file` is null for a read from the descriptor itself, and `end` is negative if it is not known.
 */
static const uint8_t *find_origin(FILE *file, int number, int64_t end, const void *bytes,
                                  size_t count) {
  int saved_errno = errno;
  if (end < 0) end = file ? ftello64(file) : lseek64(number, 0, SEEK_CUR);
  const uint8_t *from = origin(file ? fileno(file) : number, end, bytes, count);
  errno = saved_errno;
  return from;
}

static inline ssize_t note_read(FILE *file, int number, int64_t end, void *to, ssize_t count) {
  if (!__slalom_shadow_copy || count <= 0) return count;
  const uint8_t *from = find_origin(file, number, end, to, (size_t)count);
  if (from) __slalom_shadow_copy(to, from, (size_t)count);
  return count;
}

static inline int note_byte(FILE *file, int byte) {
  if (!__slalom_shadow_result || byte == EOF) return byte;
  const uint8_t *from = find_origin(file, -1, UNKNOWN_OFFSET, &(uint8_t){(uint8_t)byte}, 1);
  if (from) __slalom_shadow_result(from);
  return byte;
}
