/* ---- The input functions. They are weak, so that the program may have its own. ---- */

/* Each is there only in a build that measures coverage. */
extern void gcc_writes_counts(void) __asm__("__gcov_exit") WEAK;
extern void clang_writes_counts(void) __asm__("__gcov_dump") WEAK;
extern int clang_writes_profile(void) __asm__("__llvm_profile_write_file") WEAK;

/* Saves the coverage of a process that will not get to run its exit handlers. */
static void save_coverage(void) {
  if (gcc_writes_counts) gcc_writes_counts();
  else if (clang_writes_counts) clang_writes_counts();
  if (clang_writes_profile) clang_writes_profile();
}

static __attribute__((noreturn)) void end_test(int status) {
  fflush(NULL);
  save_coverage();
  _exit(status);
}

/* A value in each form that a read can ask for. */
struct value {
  uint64_t low, high;
  double real;
  float single;
};

static const char *unread = "";

static uint64_t take_hexadecimal(void) {
  uint64_t bits = 0;
  for (unread++; *unread && *unread != ':' && *unread != ' '; unread++)
    bits = bits << 4 | (uint64_t)(*unread <= '9' ? *unread - '0' : *unread - 'a' + 10);
  return bits;
}

/* Leaves errno alone, and is the same in every locale. */
static struct value next_value(void) {
  struct value value = {0, 0, 0, 0};
  int is_negative;
  while (*unread == ' ') unread++;
  if (!*unread) end_test(OUT_OF_VALUES);
  is_negative = *unread == '-';
  for (unread += is_negative; *unread >= '0' && *unread <= '9'; unread++) {
    uint64_t bottom = (value.low & UINT32_MAX) * 10 + (uint64_t)(*unread - '0');
    uint64_t top = (value.low >> 32) * 10 + (bottom >> 32);
    value.high = value.high * 10 + (top >> 32);
    value.low = top << 32 | (bottom & UINT32_MAX);
  }
  if (is_negative) {
    value.high = ~value.high + !value.low;
    value.low = ~value.low + 1;
  }
  if (*unread == ':') {
    uint64_t wide = take_hexadecimal();
    uint32_t narrow = (uint32_t)take_hexadecimal();
    memcpy(&value.real, &wide, sizeof wide);
    memcpy(&value.single, &narrow, sizeof narrow);
  } else {
    value.real = (double)(int64_t)value.low;
    value.single = (float)(int64_t)value.low;
  }
  return value;
}

static int next_truth(void) {
  struct value value = next_value();
  return value.low || value.high;
}

/* The result fills the widest register, so the program may declare any integer type for it. */
#define INTEGER(name, type) \
  WEAK long long name(void) { return (long long)(type)next_value().low; }
#define TRUTH(name) \
  WEAK long long name(void) { return next_truth(); }
#define REAL(name, type, form) \
  WEAK type name(void) { return next_value().form; }

TRUTH(__VERIFIER_nondet_bool)
TRUTH(__VERIFIER_nondet__Bool)
INTEGER(__VERIFIER_nondet_char, int8_t)
INTEGER(__VERIFIER_nondet_uchar, uint8_t)
INTEGER(__VERIFIER_nondet_u8, uint8_t)
INTEGER(__VERIFIER_nondet_unsigned_char, uint8_t)
INTEGER(__VERIFIER_nondet_short, int16_t)
INTEGER(__VERIFIER_nondet_ushort, uint16_t)
INTEGER(__VERIFIER_nondet_u16, uint16_t)
INTEGER(__VERIFIER_nondet_unsigned_short, uint16_t)
INTEGER(__VERIFIER_nondet_int, int32_t)
INTEGER(__VERIFIER_nondet_uint, uint32_t)
INTEGER(__VERIFIER_nondet_unsigned, uint32_t)
INTEGER(__VERIFIER_nondet_unsigned_int, uint32_t)
INTEGER(__VERIFIER_nondet_u32, uint32_t)
INTEGER(__VERIFIER_nondet_U32, uint32_t)
INTEGER(__VERIFIER_nondet_long, long)
INTEGER(__VERIFIER_nondet_ulong, unsigned long)
INTEGER(__VERIFIER_nondet_unsigned_long, unsigned long)
INTEGER(__VERIFIER_nondet_size_t, unsigned long)
INTEGER(__VERIFIER_nondet_pthread_t, unsigned long)
INTEGER(__VERIFIER_nondet_pointer, unsigned long)
INTEGER(__VERIFIER_nondet_pchar, unsigned long)
INTEGER(__VERIFIER_nondet_charp, unsigned long)
INTEGER(__VERIFIER_nondet_const_char_pointer, unsigned long)
INTEGER(__VERIFIER_nondet_longlong, int64_t)
INTEGER(__VERIFIER_nondet_loff_t, int64_t)
INTEGER(__VERIFIER_nondet_ulonglong, uint64_t)
INTEGER(__VERIFIER_nondet_u64, uint64_t)
INTEGER(__VERIFIER_nondet_sector_t, uint64_t)
REAL(__VERIFIER_nondet_float, float, single)
REAL(__VERIFIER_nondet_double, double, real)

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 widest;

static widest next_wide(void) {
  struct value value = next_value();
  return (widest)value.high << 64 | value.low;
}

WEAK widest __VERIFIER_nondet_int128(void) { return next_wide(); }
WEAK widest __VERIFIER_nondet_uint128(void) { return next_wide(); }
#endif

WEAK void __VERIFIER_nondet_memory(void *to, size_t size) {
  unsigned char *byte;
  for (byte = to; size > 0; size--) *byte++ = (unsigned char)next_value().low;
}

WEAK size_t __slalom_nondet_length(size_t max) {
  uint32_t length = (uint32_t)next_value().low;
  return length < max ? length : max;
}

WEAK void __VERIFIER_assume(int holds) {
  if (!holds) end_test(BROKEN_ASSUMPTION);
}

WEAK void reach_error(void) { abort(); }
