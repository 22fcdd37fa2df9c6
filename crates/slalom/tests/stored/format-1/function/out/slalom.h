/* slalom.h: inputs for a harness. Slalom searches for the value of each call.
 *
 * Slalom finds this file by itself, and `slalom header` prints it. It is C99 for gcc and clang.
 * Names that start with `slalom_` are reserved, and those that end in `_` are not for harnesses. */
#ifndef SLALOM_H
#define SLALOM_H

/* No more than this is included, since a preprocessed file has its own copy of each header. */
#define __need_size_t
#define __need_NULL
#include <stddef.h>

/* Any value of a type. Floating values include the infinities and NaN. */
_Bool slalom_bool(void) __asm__("__VERIFIER_nondet_bool");
char slalom_char(void) __asm__("__VERIFIER_nondet_char");
unsigned char slalom_uchar(void) __asm__("__VERIFIER_nondet_uchar");
short slalom_short(void) __asm__("__VERIFIER_nondet_short");
unsigned short slalom_ushort(void) __asm__("__VERIFIER_nondet_ushort");
int slalom_int(void) __asm__("__VERIFIER_nondet_int");
unsigned slalom_uint(void) __asm__("__VERIFIER_nondet_uint");
long slalom_long(void) __asm__("__VERIFIER_nondet_long");
unsigned long slalom_ulong(void) __asm__("__VERIFIER_nondet_ulong");
long long slalom_longlong(void) __asm__("__VERIFIER_nondet_longlong");
unsigned long long slalom_ulonglong(void) __asm__("__VERIFIER_nondet_ulonglong");
float slalom_float(void) __asm__("__VERIFIER_nondet_float");
double slalom_double(void) __asm__("__VERIFIER_nondet_double");

void slalom_assume_(int holds) __asm__("__VERIFIER_assume");
void slalom_memory_(void *to, size_t size) __asm__("__VERIFIER_nondet_memory");
size_t slalom_length_(size_t max) __asm__("__slalom_nondet_length");
void slalom_fail_(const char *what, const char *file, unsigned line, const char *function)
    __asm__("__assert_fail") __attribute__((__noreturn__));

/* These functions have no branches, and are inlined so that each use reads at its own line. */
#ifdef __clang__
#define SLALOM_INLINE_ static __inline__ __attribute__((__always_inline__, __nodebug__, __unused__))
#define SLALOM_APART_ static __attribute__((__noinline__, __nodebug__, __unused__))
#else
#define SLALOM_INLINE_ static __inline__ __attribute__((__always_inline__, __unused__))
#define SLALOM_APART_ static __attribute__((__unused__))
#endif

/* This one is not inlined, so that its branch is not taken for one of the caller's. */
SLALOM_APART_ void slalom_check_ends_(unsigned long long low, unsigned long long high) {
  if (low > high) slalom_fail_("low <= high, in a range of slalom.h", "slalom.h", __LINE__, "range");
}

/* Ends the run quietly unless `condition` holds. */
#define slalom_assume(condition) slalom_assume_(!!(condition))

/* A value from `low` to `high`, both included; an assertion fails if `low` is the greater. The
   value that is read stands for itself if it is in the range, and is wrapped into it otherwise. */
SLALOM_INLINE_ unsigned long long slalom_urange(unsigned long long low, unsigned long long high) {
  unsigned long long offset = slalom_ulonglong() - low, count = high - low + 1;
  unsigned long long is_everything = ~(count | (0 - count)) >> 63;
  slalom_check_ends_(low, high);
  return low + offset % (count | is_everything) + (offset & (0 - is_everything));
}

SLALOM_INLINE_ long long slalom_range(long long low, long long high) {
  unsigned long long first = (unsigned long long)low, count = (unsigned long long)high - first + 1;
  unsigned long long offset = (unsigned long long)slalom_longlong() - first;
  unsigned long long is_everything = ~(count | (0 - count)) >> 63;
  slalom_check_ends_(first ^ 1ull << 63, (unsigned long long)high ^ 1ull << 63);
  return (long long)(first + offset % (count | is_everything) + (offset & (0 - is_everything)));
}

SLALOM_INLINE_ double slalom_frange(double low, double high) {
  union {
    double value;
    unsigned long long bits;
  } input;
  double share, choices[3];
  int is_inside, is_wrapped_inside;
  input.value = slalom_double();
  slalom_check_ends_(low > high, 0);
  share = (double)(input.bits >> 11) / 9007199254740992.0;
  choices[0] = low;
  choices[1] = low * (1 - share) + high * share;
  choices[2] = input.value;
  is_wrapped_inside = (choices[1] >= low) & (choices[1] <= high);
  is_inside = (input.value >= low) & (input.value <= high);
  return choices[is_inside + (is_inside | is_wrapped_inside)];
}

/* Fills the `size` bytes at `to`, and returns `to`. */
SLALOM_INLINE_ void *slalom_bytes(void *to, size_t size) {
  slalom_memory_(to, size);
  return to;
}

/* The rest return heap blocks of exactly their size, so that a sanitizer sees each overrun.
   A harness may free them, and need not. */

/* A block of `size` zero bytes, which are not searched. */
SLALOM_INLINE_ void *slalom_alloc(size_t size) { return __builtin_calloc(size, 1); }

/* void *slalom_buffer(size_t *size, size_t max): a block of up to `max` bytes, and their number. */
#define slalom_buffer(size, max) slalom_buffer_(size, slalom_length_(max))

/* char *slalom_string(size_t max): a string of up to `max` characters, and its terminator. */
#define slalom_string(max) slalom_string_(slalom_length_(max))

SLALOM_INLINE_ void *slalom_buffer_(size_t *size, size_t length) {
  *size = length;
  return slalom_bytes(__builtin_malloc(length), length);
}

SLALOM_INLINE_ char *slalom_string_(size_t length) {
  char *bytes = (char *)slalom_bytes(__builtin_malloc(length + 1), length), *string;
  size_t size;
  bytes[length] = 0;
  /* A zero among the bytes ends the string, and so it must end the block. */
  size = __builtin_strlen(bytes) + 1;
  string = (char *)__builtin_memcpy(__builtin_malloc(size), bytes, size);
  __builtin_free(bytes);
  return string;
}

#endif
