/* Test-Comp's input functions, for plain builds. They take decimal values from `bench_values`. */
#include <stdlib.h>
#include <unistd.h>

#define WEAK __attribute__((weak))

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 widest;
#else
typedef unsigned long long widest;
#endif

/* The values that are left, with one space between them. */
const char *bench_values = "";

/* A test ends when its values do. */
static const char *next_value(void) {
  const char *value = bench_values;
  if (*value == '\0') _exit(0);
  while (*bench_values != '\0' && *bench_values++ != ' ') {}
  return value;
}

static widest next_integer(void) {
  const char *text = next_value();
  widest magnitude = 0;
  for (const char *digit = text + (*text == '-'); *digit >= '0' && *digit <= '9'; digit++) {
    magnitude = 10 * magnitude + (widest)(*digit - '0');
  }
  return *text == '-' ? -magnitude : magnitude;
}

#define READER(type, name) \
  WEAK type __VERIFIER_nondet_##name(void) { return (type)next_integer(); }

READER(_Bool, bool)
READER(char, char)
READER(short, short)
READER(int, int)
READER(long, long)
READER(long long, longlong)
READER(long long, loff_t)
READER(size_t, size_t)
READER(unsigned char, u8)
READER(unsigned char, uchar)
READER(unsigned char, unsigned_char)
READER(unsigned short, u16)
READER(unsigned short, ushort)
READER(unsigned short, unsigned_short)
READER(unsigned, u32)
READER(unsigned, U32)
READER(unsigned, uint)
READER(unsigned, unsigned)
READER(unsigned, unsigned_int)
READER(unsigned long, ulong)
READER(unsigned long, pthread_t)
READER(unsigned long long, ulonglong)
READER(unsigned long long, sector_t)
#ifdef __SIZEOF_INT128__
READER(__int128, int128)
READER(unsigned __int128, uint128)
#endif

WEAK void *__VERIFIER_nondet_pointer(void) { return (void *)(size_t)next_integer(); }
WEAK float __VERIFIER_nondet_float(void) { return strtof(next_value(), NULL); }
WEAK double __VERIFIER_nondet_double(void) { return strtod(next_value(), NULL); }

WEAK void __VERIFIER_nondet_memory(unsigned char *bytes, size_t size) {
  while (size-- > 0) *bytes++ = (unsigned char)next_integer();
}

WEAK void __VERIFIER_assume(int condition) {
  if (!condition) _exit(0);
}
