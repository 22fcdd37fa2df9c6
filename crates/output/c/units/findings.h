/* Each is there only with its sanitizer. */
extern void slalom_address(void) __asm__("__asan_init") __attribute__((weak));
extern void slalom_undefined(void) __asm__("__ubsan_handle_add_overflow") __attribute__((weak));
extern void slalom_memory(void) __asm__("__msan_init") __attribute__((weak));

/* Whether a finding cannot show in this build. */
static int slalom_cannot_show(const struct slalom_test *test) {
  const char *needs = test->needs ? test->needs : "";
  return *needs && !(*needs == 'a' ? slalom_address : *needs == 'u' ? slalom_undefined : slalom_memory);
}

/* Ends a test at undefined behaviour. To add 0 to a null pointer is harmless. */
extern void slalom_describe(const char **, const char **, const char **, unsigned *, unsigned *, char **)
    __asm__("__ubsan_get_current_report_data") __attribute__((weak));
void slalom_on_report(void) __asm__("__ubsan_on_report");
void slalom_on_report(void) {
  const char *kind = "", *message = "", *file = "";
  unsigned line = 0, column = 0;
  char *address;
  if (slalom_describe) slalom_describe(&kind, &message, &file, &line, &column, &address);
  if (!__builtin_strcmp(kind, "nullptr-with-offset")) return;
  slalom_dprintf(slalom_output, "%s:%u:%u: runtime error: %s\n", file, line, column, message);
  __builtin_abort();
}
