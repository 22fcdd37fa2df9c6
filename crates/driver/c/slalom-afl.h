/* The macros of AFL++'s persistent mode, for one input that comes on standard input. */
#ifndef SLALOM_AFL_H
#define SLALOM_AFL_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

/* This comes before a source's own feature macros, so it can include no header. */
extern __PTRDIFF_TYPE__ slalom_afl_read(int, void *, __SIZE_TYPE__) __asm__("read");

__attribute__((weak)) unsigned char slalom_afl_buffer[1 << 20];
__attribute__((weak)) unsigned slalom_afl_length, slalom_afl_is_loaded;

/* A harness that does not ask for the buffer reads standard input by itself. */
static __inline__ void slalom_afl_load(void) {
  if (!slalom_afl_is_loaded) {
    __PTRDIFF_TYPE__ length = slalom_afl_read(0, slalom_afl_buffer, sizeof slalom_afl_buffer);
    slalom_afl_is_loaded = 1;
    if (length > 0) slalom_afl_length = (unsigned)length;
  }
}

#ifdef __cplusplus
}
#endif

#define __AFL_COMPILER 1
#define __AFL_HAVE_MANUAL_CONTROL 1
#define __AFL_FUZZ_INIT() extern unsigned slalom_afl_length;
#define __AFL_INIT() do { } while (0)
#define __AFL_LOOP(count) __extension__({ static int slalom_rounds; (void)(count); !slalom_rounds++; })
#define __AFL_FUZZ_TESTCASE_BUF (slalom_afl_load(), &slalom_afl_buffer[0])
#define __AFL_FUZZ_TESTCASE_LEN (slalom_afl_load(), slalom_afl_length)

/* Slalom counts all code. */
#define __AFL_COVERAGE()
#define __AFL_COVERAGE_START_OFF()
#define __AFL_COVERAGE_ON() ((void)0)
#define __AFL_COVERAGE_OFF() ((void)0)
#define __AFL_COVERAGE_DISCARD() ((void)0)
#define __AFL_COVERAGE_SKIP() ((void)0)

#endif
