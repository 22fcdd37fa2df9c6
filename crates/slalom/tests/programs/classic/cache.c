// Five comparisons that cannot hold come first, since each depends on one byte. A descent makes
// 800 calls on each, and a Boolean has only two values to run.
//
// flags: --strategy classic
// executions: 1000
// needs: cache

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
_Bool __VERIFIER_nondet_bool(void);
void reach_error(void) { abort(); }

int main(void) {
  int a = __VERIFIER_nondet_bool();
  int b = __VERIFIER_nondet_bool();
  int c = __VERIFIER_nondet_bool();
  int d = __VERIFIER_nondet_bool();
  int e = __VERIFIER_nondet_bool();
  int x = __VERIFIER_nondet_int();
  if (a == 2 || b == 3 || c == 4 || d == 5 || e == 6) return 1;
  if (x == 7654321) reach_error();
  return 0;
}
