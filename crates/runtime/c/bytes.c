/* Bytes and strings. A sanitizer replaces libc's functions for these, and would check the runtime's
   accesses as if they were the program's. */

WEAK void __msan_unpoison(const volatile void *start, size_t size);

static inline void copy(void *to, const void *from, size_t size) {
  if (LIKELY(!IS(SANITIZED)))
    memcpy(to, from, size);
  else
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void clear(void *to, size_t size) {
  if (LIKELY(!IS(SANITIZED)))
    memset(to, 0, size);
  else
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}

/* Tells MemorySanitizer of memory that the runtime has written for the program. */
static inline void mark_initialised(const void *start, size_t size) {
  if (__msan_unpoison) __msan_unpoison(start, size);
}

static inline uintptr_t round_up(uintptr_t value, uintptr_t power_of_two) {
  return (value + power_of_two - 1) & -power_of_two;
}

static inline size_t least(size_t one, size_t other) { return one < other ? one : other; }

static inline char *page_start(const void *address) { return (char *)((uintptr_t)address & -PAGE); }

static inline char *page_end(const void *address) {
  return (char *)round_up((uintptr_t)address, PAGE);
}

/* These keep the compiler from turning their loops back into calls of libc. */
#define OWN_LOOP __attribute__((no_builtin))

static OWN_LOOP size_t length_of(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

/* What follows `prefix` in `text`, or null if it does not start so. */
static const char *after_prefix(const char *text, const char *prefix) {
  for (; *prefix; text++, prefix++)
    if (*text != *prefix) return NULL;
  return text;
}

static bool has_prefix(const char *text, const char *prefix) { return after_prefix(text, prefix); }

static bool is_same_text(const char *one, const char *other) {
  const char *rest = after_prefix(one, other);
  return rest && !*rest;
}

static bool contains(const char *text, const char *part) {
  for (; text && *text; text++)
    if (has_prefix(text, part)) return true;
  return false;
}

/* Adds as much of `text` as fits to the string in the `room` bytes at `to`. Says whether all did.
 */
static OWN_LOOP bool append(char *to, size_t room, const char *text) {
  size_t length = length_of(to);
  for (; text && *text && length + 1 < room; text++) to[length++] = *text;
  to[length] = 0;
  return !text || !*text;
}

#define APPEND(array, text) append(array, sizeof(array), text)

static void append_number(char *to, size_t room, unsigned long number) {
  if (number > 9) append_number(to, room, number / 10);
  append(to, room, (char[]){(char)('0' + number % 10), 0});
}

struct link {
  char text[40];
};

/* The path in /proc of a process's descriptor. The process 0 is this one. */
static struct link descriptor_link(long process, int number) {
  struct link link = {"/proc/"};
  if (process) append_number(link.text, sizeof link.text, (unsigned long)process);
  APPEND(link.text, process ? "/fd/" : "self/fd/");
  append_number(link.text, sizeof link.text, (unsigned long)number);
  return link;
}

/* Copies one of the program's strings. Says whether it could be read, and fitted. */
static bool try_copy_text(char *to, size_t room, const char *text) {
  for (size_t done = 0; done < room;) {
    size_t count = least(least(room - done, 128), PAGE - (uintptr_t)(text + done) % PAGE);
    if (!try_copy(to + done, text + done, count)) return false;
    while (count--)
      if (!to[done++]) return true;
  }
  return false;
}
