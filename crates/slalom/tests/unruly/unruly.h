/* What the unruly programs share. Each misbehaves, and must still have `finish` solved. */
extern int __VERIFIER_nondet_int(void);
extern unsigned __VERIFIER_nondet_uint(void);

void reach_error(void) {}

/* True for the first input and for most others, so that the search cannot miss the misbehaviour. */
static inline int misbehaves(void) { return __VERIFIER_nondet_int() < 1000; }

/* A branch of its own for each of the low 16 bits, so that other bits cover other branches. */
#define BRANCH_ON_1(value) if ((value) & 1) odd++;
#define BRANCH_ON_2(value) BRANCH_ON_1(value) BRANCH_ON_1((value) >> 1)
#define BRANCH_ON_4(value) BRANCH_ON_2(value) BRANCH_ON_2((value) >> 2)
#define BRANCH_ON_8(value) BRANCH_ON_4(value) BRANCH_ON_4((value) >> 4)
#define BRANCH_ON_BITS(value) BRANCH_ON_8(value) BRANCH_ON_8((value) >> 8)

static inline int finish(void) {
  if (__VERIFIER_nondet_int() == 271828) reach_error();
  return 0;
}
