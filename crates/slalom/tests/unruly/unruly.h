/* What the unruly programs share. Each misbehaves, and must still have `finish` solved. */
extern int __VERIFIER_nondet_int(void);
extern unsigned __VERIFIER_nondet_uint(void);

void reach_error(void) {}

/* True for the first input and for most others, so that the search cannot miss the misbehaviour. */
static inline int misbehaves(void) { return __VERIFIER_nondet_int() < 1000; }

static inline int finish(void) {
  if (__VERIFIER_nondet_int() == 271828) reach_error();
  return 0;
}
