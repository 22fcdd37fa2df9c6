/* Files the sanitizers' reports, and lets a run go on past them where that does no harm.

   The same object serves a build without sanitizers, so their functions are weak. */

#define WEAK __attribute__((weak))

/* The least room that AddressSanitizer leaves around an object. */
enum { REDZONE = 16, MAX_BAD_ACCESSES = 16, FAMILIAR = 16, LARGEST_CHECKED_COPY = 1 << 20 };

WEAK const char *__asan_get_report_description(void);
WEAK void *__asan_get_report_address(void);
WEAK int __asan_get_report_access_type(void);
WEAK size_t __asan_get_report_access_size(void);
WEAK const char *__asan_locate_address(void *address, char *name, size_t room, void **start,
                                       size_t *size);
WEAK size_t __asan_get_alloc_stack(void *address, void **frames, size_t room, int *thread);
WEAK size_t __asan_get_free_stack(void *address, void **frames, size_t room, int *thread);
WEAK void *__asan_region_is_poisoned(const void *start, size_t size);
WEAK void __asan_report_load_n_noabort(uintptr_t address, size_t size);
WEAK void __asan_report_store_n_noabort(uintptr_t address, size_t size);
WEAK void *__asan_memcpy(void *to, const void *from, size_t size);
WEAK void *__asan_memmove(void *to, const void *from, size_t size);
WEAK void *__asan_memset(void *to, int byte, size_t size);
WEAK void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                          unsigned *line, unsigned *column, char **address);

/* The object that is nearest to the latest bad access. */
static struct {
  void *start;
  size_t size;
  char name[64];
} nearest;

/* Unless the address is on the heap, this needs a lock that is held during a report. */
static void locate(void *address) {
  __asan_locate_address(address, nearest.name, sizeof nearest.name, &nearest.start, &nearest.size);
}

static size_t take_origin(uint32_t *to, __typeof__(__asan_get_alloc_stack) *get, void *address) {
  void *frames[ORIGIN_FRAMES];
  int thread;
  size_t count = get(address, frames, ORIGIN_FRAMES, &thread);
  for (size_t i = 0; i < count; i++)
    if (is_in_executable((uintptr_t)frames[i])) *to++ = (uint32_t)(uintptr_t)frames[i];
  return count;
}

/* Called with AddressSanitizer's locks held, before it prints. */
void __asan_on_error(void) {
  const char *kind = __asan_get_report_description();
  if (!kind) die();
  struct report report = begin_report(BY_ASAN, NULL);
  void *address = __asan_get_report_address();
  set_text(report.kind, sizeof report.kind, kind);
  report.address = (uintptr_t)address, report.size = __asan_get_report_access_size();
  report.is_write = (uint32_t)__asan_get_report_access_type();
  if (orders.thorough && address) {
    if (take_origin(report.allocated, __asan_get_alloc_stack, address)) locate(address);
    take_origin(report.freed, __asan_get_free_stack, address);
    report.object = (uintptr_t)nearest.start, report.object_size = nearest.size;
    if (nearest.start) set_text(report.text, sizeof report.text, nearest.name);
    nearest.start = NULL;
  }
  file_report(&report);
  bool is_small = report.size && report.size <= (report.is_write ? 4 * REDZONE : 4096);
  if (!is_small || ++run.bad_accesses > MAX_BAD_ACCESSES) die();
  __slalom_dirty |= report.is_write;
}

void __ubsan_on_report(void) {
  const char *kind, *message, *file;
  unsigned line, column;
  char *address;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  struct report report = begin_report(BY_UBSAN, NULL);
  set_text(report.kind, sizeof report.kind, kind);
  set_text(report.text, sizeof report.text, message);
  file_report(&report);
}

void __sanitizer_malloc_hook(const volatile void *start, size_t size) {
  (void)start;
  if (run.is_active) shared->head.allocated += size + 4096;
}

/* Deals with a bad access at a place that has been reported often, and says whether it did. A read
   goes on. A write would cost the process, so only now and then does a run go on past it. */
static bool passes_quietly(void *place, uintptr_t address, bool is_write) {
  if (orders.thorough) return locate((void *)address), false;
  uint32_t count = count_visit((uint32_t)(uintptr_t)place);
  if (is_worth_a_look(count)) return false;
  if (++run.bad_accesses > MAX_BAD_ACCESSES || (is_write && count % FAMILIAR)) finish();
  __slalom_dirty |= is_write;
  return true;
}

#define REPORTERS(access, is_write)                                                   \
  REPORTER(access, 1, is_write, 1) REPORTER(access, 2, is_write, 2)                   \
  REPORTER(access, 4, is_write, 4) REPORTER(access, 8, is_write, 8)                   \
  REPORTER(access, 16, is_write, 16) REPORTER(access, _n, is_write, size, size_t size)
#define REPORTER(access, suffix, is_write, bytes, ...)                                           \
  void REPLACE(__asan_report_##access##suffix##_noabort)(uintptr_t address, ##__VA_ARGS__) {     \
    if (!passes_quietly(__builtin_return_address(0), address, is_write))                         \
      __asan_report_##access##_n_noabort(address, bytes);                                        \
  }

REPORTERS(load, false)
REPORTERS(store, true)

/* Ends a run before a bad copy at a place that has been reported often. */
static void check_copy(void *place, const void *to, const void *from, size_t size) {
  if (size > LARGEST_CHECKED_COPY || !to || !from) return;
  void *bad = __asan_region_is_poisoned(from, size);
  if (!bad) bad = __asan_region_is_poisoned(to, size);
  if (bad && orders.thorough) locate(bad);
  else if (bad && !is_worth_a_look(count_visit((uint32_t)(uintptr_t)place))) finish();
}

void *REPLACE(__asan_memcpy)(void *to, const void *from, size_t size) {
  check_copy(__builtin_return_address(0), to, from, size);
  return __asan_memcpy(to, from, size);
}

void *REPLACE(__asan_memmove)(void *to, const void *from, size_t size) {
  check_copy(__builtin_return_address(0), to, from, size);
  return __asan_memmove(to, from, size);
}

void *REPLACE(__asan_memset)(void *to, int byte, size_t size) {
  check_copy(__builtin_return_address(0), to, to, size);
  return __asan_memset(to, byte, size);
}
