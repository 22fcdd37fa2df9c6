// Forty values must each meet another condition, checked by one comparison.
//
// executions: 400000

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  for (int i = 0; i < 40; i++)
    if (__VERIFIER_nondet_int() * 3 + i != 3 * (i * i * 1001 + 77) + i) return 0;
  reach_error();
  return 0;
}
