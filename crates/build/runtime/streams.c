/* Standard streams and descriptors.

   In a clean run, stdin is empty, output goes nowhere and no other descriptor is open, so these
   calls need no kernel. A dirty run may have changed any of that, and gets the real calls. */

/* Whether output to `stream` can be dropped. If not, the real call is about to be made. */
static inline bool discards(FILE *stream) {
  if (DIRTY) return false;
  if (stream != FIXED.out && stream != FIXED.err) DIRTY = 1;
  return !DIRTY && !ORDERS.show_output;
}

static bool stores_count(const char *format) {
  for (const char *at = format; (at = strchr(at, '%')); at += *at != 0) {
    for (at++; *at && (*at < 'A' || *at == 'l' || *at == 'h' || *at == 'z') && *at != '%';) at++;
    if (*at == 'n') return true;
  }
  return false;
}

/* Skips the formatting, unless it has an effect. The result is exact for plain text only. */
static int pretend_to_print(const char *format, va_list arguments) {
  return stores_count(format) ? vsnprintf(NULL, 0, format, arguments) : (int)strlen(format);
}

int HOOK(vfprintf)(FILE *stream, const char *format, va_list arguments) {
  return discards(stream) ? pretend_to_print(format, arguments)
                          : vfprintf(stream, format, arguments);
}

int HOOK(vprintf)(const char *format, va_list arguments) {
  return HOOK(vfprintf)(stdout, format, arguments);
}

#define VARIADIC(name, parameters, call) \
  int HOOK(name) parameters {            \
    va_list arguments;                   \
    va_start(arguments, format);         \
    int result = call;                   \
    va_end(arguments);                   \
    return result;                       \
  }

VARIADIC(printf, (const char *format, ...), HOOK(vfprintf)(stdout, format, arguments))
VARIADIC(fprintf, (FILE *stream, const char *format, ...),
         HOOK(vfprintf)(stream, format, arguments))
VARIADIC(__printf_chk, (int level, const char *format, ...),
         ((void)level, HOOK(vfprintf)(stdout, format, arguments)))
VARIADIC(__fprintf_chk, (FILE *stream, int level, const char *format, ...),
         ((void)level, HOOK(vfprintf)(stream, format, arguments)))

#define WRITES(stream, type, name, parameters, pretended, real) \
  type HOOK(name) parameters { return discards(stream) ? (type)(pretended) : real; }

/* The same for a function and its twin that takes no lock. */
#define BOTH_WRITE(stream, type, name, parameters, pretended, arguments) \
  WRITES(stream, type, name, parameters, pretended, name arguments)      \
  WRITES(stream, type, name##_unlocked, parameters, pretended, name arguments)

WRITES(stdout, int, puts, (const char *text), strlen(text) + 1, puts(text))
WRITES(stream, int, _IO_putc, (int byte, FILE *stream), (uint8_t)byte, putc(byte, stream))
BOTH_WRITE(stdout, int, putchar, (int byte), (uint8_t)byte, (byte))
BOTH_WRITE(stream, int, putc, (int byte, FILE *stream), (uint8_t)byte, (byte, stream))
BOTH_WRITE(stream, int, fputc, (int byte, FILE *stream), (uint8_t)byte, (byte, stream))
BOTH_WRITE(stream, int, fputs, (const char *text, FILE *stream),
           ((void)*(const volatile char *)text, 1), (text, stream))
BOTH_WRITE(stream, size_t, fwrite, (const void *items, size_t size, size_t count, FILE *stream),
           size ? count : 0, (items, size, count, stream))

/* A null stream means all of them. */
int HOOK(fflush)(FILE *stream) {
  return discards(stream && stream != FIXED.in ? stream : FIXED.out) ? 0 : fflush(stream);
}

int HOOK(fflush_unlocked)(FILE *stream) { return HOOK(fflush)(stream); }

void HOOK(perror)(const char *text) {
  if (!discards(stderr)) perror(text);
}

int HOOK(setvbuf)(FILE *stream, char *buffer, int mode, size_t size) {
  if (stream != FIXED.in && stream != FIXED.out && stream != FIXED.err) DIRTY = 1;
  return DIRTY ? setvbuf(stream, buffer, mode, size) : 0;
}

void HOOK(setbuf)(FILE *stream, char *buffer) {
  HOOK(setvbuf)(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

/* Whether `stream` is the empty stdin. It is then put at its end, where libc makes no system call.
 */
static bool is_empty(FILE *stream) {
  if (stream != FIXED.in) DIRTY = 1;
  if (DIRTY) return false;
  RUN.used |= USED_STDIN;
  stream->_flags |= _IO_EOF_SEEN;
  return true;
}

#define READS(stream, type, name, parameters, at_end, arguments)                    \
  type HOOK(name) parameters { return is_empty(stream) ? at_end : name arguments; } \
  type HOOK(name##_unlocked) parameters { return is_empty(stream) ? at_end : name arguments; }

READS(stdin, int, getchar, (void), EOF, ())
READS(stream, int, getc, (FILE *stream), EOF, (stream))
READS(stream, int, fgetc, (FILE *stream), EOF, (stream))
READS(stream, char *, fgets, (char *line, int size, FILE *stream), NULL, (line, size, stream))
READS(stream, size_t, fread, (void *items, size_t size, size_t count, FILE *stream), 0,
      (items, size, count, stream))

int HOOK(_IO_getc)(FILE *stream) { return HOOK(getc)(stream); }

static int scan(FILE *stream, const char *format, va_list arguments) {
  return is_empty(stream) ? vsscanf("", format, arguments) : vfscanf(stream, format, arguments);
}

VARIADIC(scanf, (const char *format, ...), scan(stdin, format, arguments))
VARIADIC(__isoc99_scanf, (const char *format, ...), scan(stdin, format, arguments))
VARIADIC(__isoc23_scanf, (const char *format, ...), scan(stdin, format, arguments))
VARIADIC(fscanf, (FILE *stream, const char *format, ...), scan(stream, format, arguments))
VARIADIC(__isoc99_fscanf, (FILE *stream, const char *format, ...), scan(stream, format, arguments))
VARIADIC(__isoc23_fscanf, (FILE *stream, const char *format, ...), scan(stream, format, arguments))

ssize_t HOOK(getdelim)(char **line, size_t *size, int delimiter, FILE *stream) {
  if (is_empty(stream)) return -1;
  if (line) *line = move_to_libc(*line);
  return getdelim(line, size, delimiter, stream);
}

ssize_t HOOK(getline)(char **line, size_t *size, FILE *stream) {
  return HOOK(getdelim)(line, size, '\n', stream);
}

static int bad_descriptor(void) {
  errno = EBADF;
  return -1;
}

static inline bool is_standard(int descriptor) {
  return descriptor >= 0 && descriptor <= STDERR_FILENO;
}

ssize_t HOOK(read)(int descriptor, void *buffer, size_t size) {
  if (DIRTY) return read(descriptor, buffer, size);
  return descriptor == STDIN_FILENO ? 0 : bad_descriptor();
}

ssize_t HOOK(write)(int descriptor, const void *buffer, size_t size) {
  if (DIRTY || ORDERS.show_output) return write(descriptor, buffer, size);
  return descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO ? (ssize_t)size
                                                                    : bad_descriptor();
}

int HOOK(close)(int descriptor) {
  if (is_standard(descriptor)) DIRTY = 1;
  return DIRTY ? close(descriptor) : bad_descriptor();
}

/* An attempt to open a file that fails changes nothing. */
#define OPENS(bits)                                                     \
  int HOOK(open##bits)(const char *path, int flags, ...) {              \
    va_list arguments;                                                  \
    va_start(arguments, flags);                                         \
    bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE; \
    mode_t mode = creates ? va_arg(arguments, mode_t) : 0;              \
    va_end(arguments);                                                  \
    charge(2 * SYSTEM_CALL_STEPS);                                      \
    int descriptor = open##bits(path, flags, mode);                     \
    if (descriptor >= 0) DIRTY = 1;                                     \
    return descriptor;                                                  \
  }                                                                     \
  FILE *HOOK(fopen##bits)(const char *path, const char *mode) {         \
    charge(2 * SYSTEM_CALL_STEPS);                                      \
    FILE *stream = fopen##bits(path, mode);                             \
    if (stream) DIRTY = 1;                                              \
    return stream;                                                      \
  }

OPENS()
OPENS(64)
