/* Output. In a clean run it goes nowhere, so these calls need no kernel. A dirty run may have
   redirected it, and gets the real calls. */

/* Whether output to `stream` can be dropped. If not, the real call is about to be made. */
static inline bool discards(FILE *stream) {
  if (DIRTY) return false;
  if (is_sink(stream)) return true;
  if (!is_open_output(output_number(stream))) make_dirty();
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

int HOOK(__vfprintf_chk)(FILE *stream, int level, const char *format, va_list arguments) {
  (void)level;
  return HOOK(vfprintf)(stream, format, arguments);
}

int HOOK(vprintf)(const char *format, va_list arguments) {
  return HOOK(vfprintf)(stdout, format, arguments);
}

VARIADIC(printf, (const char *format, ...), HOOK(vfprintf)(stdout, format, arguments))
VARIADIC(fprintf, (FILE * stream, const char *format, ...),
         HOOK(vfprintf)(stream, format, arguments))
VARIADIC(__printf_chk, (int level, const char *format, ...),
         ((void)level, HOOK(vfprintf)(stdout, format, arguments)))
VARIADIC(__fprintf_chk, (FILE * stream, int level, const char *format, ...),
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
WRITES(stream, int, __overflow, (FILE * stream, int byte), (uint8_t)byte, __overflow(stream, byte))

/* A null stream means all that are written to. */
int HOOK(fflush)(FILE *stream) {
  struct reader *reader = find_reader(stream);
  if (reader && give_back(reader)) return 0;
  if (!stream && !DIRTY && !ORDERS.show_output) return 0;
  return stream && discards(stream) ? 0 : fflush(stream);
}

int HOOK(fflush_unlocked)(FILE *stream) { return HOOK(fflush)(stream); }

void HOOK(perror)(const char *text) {
  if (!discards(stderr)) perror(text);
}

#define COMPLAINS(warns, ends)                                     \
  void HOOK(v##warns)(const char *format, va_list arguments) {     \
    if (!discards(stderr)) v##warns(format, arguments);            \
  }                                                                \
  void HOOK(warns)(const char *format, ...) {                      \
    va_list arguments;                                             \
    va_start(arguments, format);                                   \
    HOOK(v##warns)(format, arguments);                             \
    va_end(arguments);                                             \
  }                                                                \
  _Noreturn void HOOK(ends)(int status, const char *format, ...) { \
    va_list arguments;                                             \
    va_start(arguments, format);                                   \
    HOOK(v##warns)(format, arguments);                             \
    va_end(arguments);                                             \
    HOOK(exit)(status);                                            \
  }

COMPLAINS(warn, err)
COMPLAINS(warnx, errx)

int HOOK(vasprintf)(char **text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  if (length < 0 || !(*text = reallocate_for_program(NULL, (size_t)length + 1))) return -1;
  return vsnprintf(*text, (size_t)length + 1, format, arguments);
}

VARIADIC(asprintf, (char **text, const char *format, ...), HOOK(vasprintf)(text, format, arguments))

ssize_t HOOK(write)(int number, const void *buffer, size_t size) {
  if (is_sink_number(number)) return (ssize_t)size;
  if (DIRTY || ORDERS.show_output) return write(number, buffer, size);
  return is_open_output(number) ? (ssize_t)size : fail(EBADF);
}
