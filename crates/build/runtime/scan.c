/* `scanf` and its kin. libc does the scanning, on a FILE that is fed from the model. */

typedef int scan_file(FILE *file, const char *format, va_list arguments);
typedef int scan_text(const char *text, const char *format, va_list arguments);

static ssize_t feed_scanner(void *unused, char *to, size_t size) {
  (void)unused;
  struct reader *reader = FILES.scanned;
  struct bytes next = peek(reader);
  size = least(size, next.size);
  FILES.scanned_pushed = reader->pushed_count;
  memcpy(to, next.start, size);
  consume(reader, size);
  return (ssize_t)size;
}

static void make_scanner(void) {
  FIXED.scanner = fopencookie(NULL, "r", (cookie_io_functions_t){.read = feed_scanner});
  require(FIXED.scanner);
  setvbuf(FIXED.scanner, FILES.scan_buffer, _IOFBF, sizeof FILES.scan_buffer);
  __fsetlocking(FIXED.scanner, FSETLOCKING_BYCALLER);
}

/* Whether a format may ask for a block of libc's heap. */
static bool allocates(const char *format) {
  for (const char *at = format; (at = strchr(at, '%')); at += *at != 0) {
    at += 1 + strspn(at + 1, "0123456789$*'I");
    if (*at == 'm' || (*at == 'a' && at[1] && strchr("sS[", at[1]))) return true;
  }
  return false;
}

static int scan(scan_file *real, FILE *file, const char *format, va_list arguments) {
  struct reader *reader = allocates(format) ? NULL : find_reader(file);
  if (!reader) return make_dirty(), real(file, format, arguments);
  charge(SYSTEM_CALL_STEPS / 10);
  FILE *scanner = FIXED.scanner;
  FILES.scanned = reader;
  RUN.in_libc++;
  int result = real(scanner, format, arguments);
  RUN.in_libc--;
  ptrdiff_t unread = scanner->_IO_read_end - scanner->_IO_read_ptr;
  if (FILES.scanned_pushed)
    reader->pushed_count += unread;
  else
    reader->next -= unread;
  scanner->_IO_read_ptr = scanner->_IO_read_end;
  clearerr_unlocked(scanner);
  return result;
}

/* Each standard has its own functions. An older libc lacks the newest, and no program calls them.
 */
#define SCANS(prefix)                                                                         \
  __attribute__((weak)) scan_file real##prefix##vfscanf __asm__(#prefix "vfscanf");           \
  __attribute__((weak)) scan_text real##prefix##vsscanf __asm__(#prefix "vsscanf");           \
  int HOOK(prefix##vfscanf)(FILE * file, const char *format, va_list arguments) {             \
    return scan(real##prefix##vfscanf, file, format, arguments);                              \
  }                                                                                           \
  int HOOK(prefix##vscanf)(const char *format, va_list arguments) {                           \
    return scan(real##prefix##vfscanf, stdin, format, arguments);                             \
  }                                                                                           \
  int HOOK(prefix##vsscanf)(const char *text, const char *format, va_list arguments) {        \
    if (allocates(format)) make_dirty();                                                      \
    return real##prefix##vsscanf(text, format, arguments);                                    \
  }                                                                                           \
  VARIADIC(prefix##scanf, (const char *format, ...), HOOK(prefix##vscanf)(format, arguments)) \
  VARIADIC(prefix##fscanf, (FILE * file, const char *format, ...),                            \
           HOOK(prefix##vfscanf)(file, format, arguments))                                    \
  VARIADIC(prefix##sscanf, (const char *text, const char *format, ...),                       \
           HOOK(prefix##vsscanf)(text, format, arguments))

SCANS()
SCANS(__isoc99_)
SCANS(__isoc23_)
