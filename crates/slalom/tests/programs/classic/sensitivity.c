// The second comparison depends on `b` alone. A descent that also draws `a` and `c` at random
// never gets past the first.
//
// flags: --strategy classic
// executions: 3000
// needs: sensitivity

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int a = __VERIFIER_nondet_int();
  int b = __VERIFIER_nondet_int();
  int c = __VERIFIER_nondet_int();
  if (a != 0 || c != 0) return 0;
  if (b == 7654321) reach_error();
  return 0;
}
