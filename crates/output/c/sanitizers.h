/* ---- The sanitizers, set up to report what Slalom reports ---- */

/* Each is there only in a build with that sanitizer. */
extern void has_address_sanitizer(void) __asm__("__asan_init") WEAK;
extern void has_memory_sanitizer(void) __asm__("__msan_init") WEAK;
extern void has_thread_sanitizer(void) __asm__("__tsan_init") WEAK;
extern void get_undefined_report(const char **kind, const char **message, const char **file,
                                 unsigned *line, unsigned *column, char **address)
    __asm__("__ubsan_get_current_report_data") WEAK;
extern void print_stack(void) __asm__("__sanitizer_print_stack_trace") WEAK;
extern int is_sanitizers_block(const void *block) __asm__("__sanitizer_get_ownership") WEAK;
extern void ignore_new_blocks(void) __asm__("__lsan_disable") WEAK;
extern void watch_new_blocks(void) __asm__("__lsan_enable") WEAK;
extern void add_leak_roots(const void *start, size_t size)
    __asm__("__lsan_register_root_region") WEAK;

extern int program_main(void) __asm__("main");
extern void *stack_end __asm__("__libc_stack_end");

static int is_kind(const struct test *test, const char *kind) {
  return test->kind && strcmp(test->kind, kind) == 0;
}

/* Puts a sanitizer's options before the user's own, which then win. */
static void add_options(const char *variable, const char *options) {
  const char *own = getenv(variable) ? getenv(variable) : "";
  size_t size = strlen(options) + strlen(own) + 2;
  char *all = allocate(size);
  snprintf(all, size, "%s:%s", options, own);
  setenv(variable, all, 1);
}

static void set_sanitizer_options(const struct test *test) {
  int leaks = is_kind(test, "memory-leak"), is_huge = is_kind(test, "allocation-size-too-big");
  unsigned long most = MEMORY_MIB;
  char options[200];
  /* A huge block has at least 2 GB, and at least the limit on memory. */
  if (is_huge) most = (most > 2048 ? most : 2048) - 1;
  snprintf(options, sizeof options,
           "abort_on_error=1:detect_leaks=%d:detect_stack_use_after_return=%d:"
           "allocator_may_return_null=%d:max_allocation_size_mb=%lu",
           leaks, !leaks, !is_huge, most);
  add_options("ASAN_OPTIONS", options);
  /* What ended calls have left on the stack would hide a leak. */
  if (leaks) add_options("LSAN_OPTIONS", "use_stacks=0:use_registers=0");
  add_options("MSAN_OPTIONS", "abort_on_error=1:allocator_may_return_null=1");
  add_options("UBSAN_OPTIONS", "abort_on_error=1");
}

/* Ends the test at undefined behaviour. To add 0 to a null pointer is harmless. */
void on_undefined_report(void) __asm__("__ubsan_on_report");
void on_undefined_report(void) {
  const char *kind = "", *message = "", *file = "";
  unsigned line = 0, column = 0;
  char *address;
  if (get_undefined_report) get_undefined_report(&kind, &message, &file, &line, &column, &address);
  if (strcmp(kind, "nullptr-with-offset") == 0) return;
  fprintf(stderr, "%s:%u:%u: runtime error: %s\n", file, line, column, message);
  if (print_stack) print_stack();
  save_coverage();
  signal(SIGABRT, SIG_DFL);
  abort();
}

static _Unwind_Reason_Code look_for_main(struct _Unwind_Context *frame, void *is_found) {
  if (_Unwind_GetRegionStart(frame) == (uintptr_t)program_main) *(int *)is_found = 1;
  return _URC_NO_REASON;
}

/* A program that calls `exit` still has the blocks that its local variables point to. */
static void keep_live_stack(void) {
  char *start = __builtin_frame_address(0);
  int is_in_main = 0;
  _Unwind_Backtrace(look_for_main, &is_in_main);
  if (is_in_main) add_leak_roots(start, (uintptr_t)stack_end - (uintptr_t)start);
}

/* The blocks of constructors and of `LLVMFuzzerInitialize` are never leaks. */
static void begin_set_up(void) {
  if (!ignore_new_blocks || !is_kind(current, "memory-leak")) return;
  ignore_new_blocks();
  atexit(keep_live_stack);
}

static void end_set_up(void) {
  if (watch_new_blocks && is_kind(current, "memory-leak")) watch_new_blocks();
}

#if !HAS_FUZZER_ENTRY
__attribute__((constructor)) static void follow_constructors(void) { end_set_up(); }
#endif

/* What this build lacks to show a finding, if anything. */
static const char *missing_sanitizer(const struct test *test) {
  static void *block;
  if (test->needs == ADDRESS && !has_address_sanitizer) return "-fsanitize=address";
  if (test->needs == UNDEFINED && !get_undefined_report) return "-fsanitize=undefined";
  if (test->needs == MEMORY && !has_memory_sanitizer) return "clang and -fsanitize=memory";
  if (!is_kind(test, "memory-leak") && !is_kind(test, "allocation-size-too-big")) return NULL;
  if (!block) block = malloc(1);
  if (is_sanitizers_block && is_sanitizers_block(block)) return NULL;
  return "AddressSanitizer's malloc, and the program has its own";
}
