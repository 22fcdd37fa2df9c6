// A linear equation in two values takes a few steps along its gradient.
//
// flags: --strategy classic --m32
// executions: 1000
// needs: typed-descent
// without: recovery

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  long long a = __VERIFIER_nondet_int();
  long long b = __VERIFIER_nondet_int();
  if (1000 * a + b == 987654321987) reach_error();
  return 0;
}
