/* Every input meets the first two bugs, and the others must be found behind them. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

static int table[10], runs;

static int shift(int by) {
  return 1 << by; /* BUG: invalid-shift-exponent */
}

static int peek(void) {
  char *block = calloc(8, 1);
  int first = block[8]; /* BUG: heap-buffer-overflow */
  /* The same mistake again is not another finding. */
  int second = block[9];
  free(block);
  return first == second;
}

static int look_up(unsigned index) {
  return table[index % 11]; /* BUG: global-buffer-overflow */
}

static int follow(int *pointer) {
  return *pointer ^ table[0]; /* BUG: SIGSEGV */
}

static int next(int value) {
  return value + 1; /* BUG: signed-integer-overflow */
}

int main(void) {
  /* Neither a leak nor an earlier run in the same process is a finding. */
  char *volatile leak = malloc(100);
  if (runs++ || !leak) abort();
  shift(40);
  peek();
  look_up((unsigned)__VERIFIER_nondet_int());
  next(__VERIFIER_nondet_int());
  return follow(__VERIFIER_nondet_int() == 77 ? NULL : table);
}
