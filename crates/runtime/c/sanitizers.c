/* Files the sanitizers' reports, and lets a run go on past them where that does no harm.

   The same object serves a build without sanitizers, so their functions are weak. */

enum {
  REDZONE = 16, /* the least room that AddressSanitizer leaves around an object */
  MAX_BAD_ACCESSES = 16,
  SAMPLED_WRITES = 16,
  LARGEST_CHECKED_COPY = 1 << 20,
  LARGEST_CLASS = 128 << 10
};

WEAK const char *__asan_get_report_description(void);
WEAK void *__asan_get_report_address(void);
WEAK int __asan_get_report_access_type(void);
WEAK size_t __asan_get_report_access_size(void);
WEAK const char *__asan_locate_address(void *address, char *name, size_t room, void **start,
                                       size_t *size);
WEAK size_t __asan_get_free_stack(void *address, void **frames, size_t room, int *thread);
WEAK void __asan_report_load_n_noabort(uintptr_t address, size_t size);
WEAK void __asan_report_store_n_noabort(uintptr_t address, size_t size);
WEAK void *__asan_memcpy(void *to, const void *from, size_t size);
WEAK void *__asan_memmove(void *to, const void *from, size_t size);
WEAK void *__asan_memset(void *to, int byte, size_t size);
WEAK void __ubsan_get_current_report_data(const char **kind, const char **message,
                                          const char **file, unsigned *line, unsigned *column,
                                          char **address);
WEAK void __ubsan_handle_type_mismatch_v1(void *data, uintptr_t address);
WEAK void __ubsan_handle_pointer_overflow(void *data, uintptr_t base, uintptr_t result);
WEAK void __sanitizer_set_death_callback(void (*callback)(void));

/* The runtime takes the signals and the stacks, and looks for leaks itself. */
#define COMMON_OPTIONS                                                                          \
  "symbolize=0:print_summary=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:" \
  "handle_abort=0:use_sigaltstack=0:allocator_may_return_null=1:"                               \
  "allocator_release_to_os_interval_ms=-1:intercept_tls_get_addr=0"

const char *__asan_default_options(void) {
  return COMMON_OPTIONS ":halt_on_error=0:suppress_equal_pcs=0:print_legend=0:detect_leaks=0:"
                        "detect_odr_violation=0:malloc_context_size=12:quarantine_size_mb=16";
}

const char *__ubsan_default_options(void) { return COMMON_OPTIONS; }

const char *__msan_default_options(void) { return COMMON_OPTIONS; }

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

/* Called with AddressSanitizer's locks held, before it prints. */
void __asan_on_error(void) {
  const char *kind = __asan_get_report_description();
  struct fault fault;
  if (!kind || !begin_fault(&fault, CAUSE_ASAN)) finish(END_ABORTED, 0);
  void *address = __asan_get_report_address();
  APPEND(fault.kind, kind);
  fault.address = (uintptr_t)address, fault.size = __asan_get_report_access_size();
  fault.is_write = (uint32_t)__asan_get_report_access_type();
  if (RUN.detail == DETAIL_THOROUGH && address) {
    if (take_origin(fault.allocated, ORIGIN_FRAMES, __asan_get_alloc_stack, address))
      locate(address);
    take_origin(fault.freed, ORIGIN_FRAMES, __asan_get_free_stack, address);
    fault.object = (uintptr_t)nearest.start, fault.object_size = nearest.size;
    if (nearest.start) APPEND(fault.text, nearest.name);
    nearest.start = NULL;
  }
  file_fault(&fault);
  bool is_small = fault.size && fault.size <= (fault.is_write ? 4 * REDZONE : 4096);
  if (!is_small || ++RUN.bad_accesses > MAX_BAD_ACCESSES) finish(END_ABORTED, 0);
}

void __ubsan_on_report(void) {
  const char *kind, *message, *file;
  unsigned line, column;
  char *address;
  struct fault fault;
  if (!begin_fault(&fault, CAUSE_UBSAN)) return;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  APPEND(fault.kind, kind);
  APPEND(fault.text, message);
  file_fault(&fault);
}

/* MemorySanitizer ends the process at its first report. The others have filed theirs by now. */
static void on_death_by_sanitizer(void) {
  if (__msan_unpoison) report_fault(CAUSE_MSAN, NULL);
  finish(END_ABORTED, 0);
}

/* Maps memory for each size of block before the snapshot, so that few runs have to. */
static void start_sanitizers(void) {
  if (__sanitizer_set_death_callback) __sanitizer_set_death_callback(on_death_by_sanitizer);
  for (size_t size = 1; __interceptor_malloc && size < LARGEST_CLASS; size += 8 + size / 8)
    allocate_for_input(size);
}

/* ---- What the build sends here in place of UndefinedBehaviorSanitizer ---- */

void __slalom_check_alignment(void *data, uintptr_t address, uintptr_t mask) {
  if (UNLIKELY(address & mask)) __ubsan_handle_type_mismatch_v1(data, address);
}

/* Adding zero to a null pointer is defined in C++ and in the next C, and no compiler breaks it. */
void HOOK(__ubsan_handle_pointer_overflow)(void *data, uintptr_t base, uintptr_t result) {
  if (base || result) __ubsan_handle_pointer_overflow(data, base, result);
}

/* ---- What the build sends here in place of AddressSanitizer ---- */

#define CHECKED_ACCESS(name) __slalom_asan_##name

/* Deals with a bad access at a place that has been reported often, and says whether it did. A read
   goes on, and now and then a write does. */
static bool skips_report(void *place, uintptr_t address, bool is_write) {
  if (RUN.detail == DETAIL_THOROUGH) return locate((void *)address), false;
  /* A common misuse of one function must not hide another's bug in a helper that they share. */
  uint32_t count = count_visit((uint32_t)(uintptr_t)place ^ CALLS.id);
  if (is_sampled(count)) return false;
  if (++RUN.bad_accesses > MAX_BAD_ACCESSES || (is_write && count % SAMPLED_WRITES))
    finish(END_ABORTED, 0);
  return true;
}

#ifdef __x86_64__
#define SHADOW(address) (*(const int8_t *)(((address) >> 3) + 0x7fff8000))
#else
#define SHADOW(address) (*(const int8_t *)(((address) >> 3) + 0x20000000))
#endif

/* For an access that is aligned to its size. A shadow byte counts the usable bytes of its eight. */
static inline bool is_poisoned(uintptr_t address, size_t size) {
  if (size > 8) return SHADOW(address) || SHADOW(address + 8);
  int8_t usable = SHADOW(address);
  return UNLIKELY(usable) && (int8_t)((address & 7) + size - 1) >= usable;
}

static COLD void on_bad_access(void *place, uintptr_t address, size_t size, bool is_write) {
  if (!skips_report(place, address, is_write))
    (is_write ? __asan_report_store_n_noabort : __asan_report_load_n_noabort)(address, size);
}

#define CHECKER(access, size, is_write)                                     \
  void CHECKED_ACCESS(access##size##_noabort)(uintptr_t address) {          \
    if (is_poisoned(address, size))                                         \
      on_bad_access(__builtin_return_address(0), address, size, is_write);  \
  }
#define CHECKERS(access, is_write)                                                        \
  CHECKER(access, 1, is_write) CHECKER(access, 2, is_write) CHECKER(access, 4, is_write)  \
  CHECKER(access, 8, is_write) CHECKER(access, 16, is_write)                              \
  void CHECKED_ACCESS(access##N_noabort)(uintptr_t address, size_t size) {                \
    bool is_plain = size <= 8 && !SHADOW(address) && !SHADOW(address + size - 1);         \
    void *bad = is_plain ? NULL : __asan_region_is_poisoned((void *)address, size);       \
    if (bad) on_bad_access(__builtin_return_address(0), (uintptr_t)bad, size, is_write);  \
  }

CHECKERS(load, false)
CHECKERS(store, true)

/* Ends a run before a bad copy at a place that has been reported often. */
static void check_copy(void *place, const void *to, const void *from, size_t size) {
  charge(size / BYTES_PER_SANITIZED_STEP);
  if (size > LARGEST_CHECKED_COPY || !to || !from) return;
  void *bad = __asan_region_is_poisoned(from, size);
  if (!bad) bad = __asan_region_is_poisoned(to, size);
  if (bad && RUN.detail == DETAIL_THOROUGH)
    locate(bad);
  else if (bad && !is_sampled(count_visit((uint32_t)(uintptr_t)place)))
    finish(END_ABORTED, 0);
}

void *CHECKED_ACCESS(memcpy)(void *to, const void *from, size_t size) {
  check_copy(__builtin_return_address(0), to, from, size);
  return __asan_memcpy(to, from, size);
}

void *CHECKED_ACCESS(memmove)(void *to, const void *from, size_t size) {
  check_copy(__builtin_return_address(0), to, from, size);
  return __asan_memmove(to, from, size);
}

void *CHECKED_ACCESS(memset)(void *to, int byte, size_t size) {
  check_copy(__builtin_return_address(0), to, to, size);
  return __asan_memset(to, byte, size);
}
