/* ---- Checks. The C library's functions have names of their own here, since the code under test may
   have anything of the same name. ---- */

#include <stddef.h>
#define SLALOM_PRAGMA(text) _Pragma(#text)
#define SLALOM_ALLOW(warning) SLALOM_PRAGMA(GCC diagnostic ignored warning)
SLALOM_ALLOW("-Wpragmas") SLALOM_ALLOW("-Wunknown-warning-option") SLALOM_ALLOW("-Wclobbered")
SLALOM_ALLOW("-Wunused-function") SLALOM_ALLOW("-Wunused-parameter") SLALOM_ALLOW("-Wunused-result")
SLALOM_ALLOW("-Wunused-variable") SLALOM_ALLOW("-Wunused-but-set-variable") SLALOM_ALLOW("-Wpointer-sign")
SLALOM_ALLOW("-Wdeprecated-declarations") SLALOM_ALLOW("-Wmissing-field-initializers") SLALOM_ALLOW("-Wtype-limits")
#define SLALOM_LIBC(result, name, parameters) extern result slalom_##name parameters __asm__(#name)

static void slalom_report(int line, const char *message);
static char slalom_message[1024];
#define SLALOM_FAIL(line, ...) \
  (__builtin_snprintf(slalom_message, sizeof slalom_message, __VA_ARGS__), slalom_report(line, slalom_message))

static void slalom_numbers(int line, const char *what, long double actual, long double expected) {
  if (what && actual != expected && (actual == actual || expected == expected))
    SLALOM_FAIL(line, "%.600s is %.20Lg, expected %.20Lg", what, actual, expected);
}

#define CHECK_EQUAL(actual, expected) slalom_numbers(__LINE__, #actual, actual, expected)
#define CHECK_TRUE(condition) ((condition) ? (void)0 : SLALOM_FAIL(__LINE__, "expected %.900s", #condition))

/* A test says so if it only has to end well, or if it ends with `exit`. */
static int slalom_only_runs = 1, slalom_status = -1, slalom_status_line;
#define ONLY_RUNS() (slalom_only_runs = 1)
#define EXITS_WITH(status) (slalom_status = (status), slalom_status_line = __LINE__)

/* Each test lists itself. That of a finding fails until its bug is fixed, and may need a sanitizer. */
static struct slalom_test {
  const char *name; void (*run)(void); int line; const char *finding, *needs, *advice; int is_leak, is_known;
  struct slalom_test *next;
} *slalom_tests;
#define SLALOM_TEST(function, name, ...) static void function(void); \
  __attribute__((constructor(102))) static void function##_lists_itself(void) { \
    static struct slalom_test own = {name, function, __LINE__, __VA_ARGS__}, **place = &slalom_tests; \
    while (*place && (*place)->line < own.line) place = &(*place)->next; \
    own.next = *place, *place = &own; \
  } static void function(void)
#define UNIT_TEST(function) SLALOM_TEST(function, #function, "")
