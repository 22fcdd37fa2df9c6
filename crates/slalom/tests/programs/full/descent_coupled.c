// Three linear equations that share their values: no value can move alone.
//
// executions: 20000
// needs: descent

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int x = __VERIFIER_nondet_int(), y = __VERIFIER_nondet_int(), z = __VERIFIER_nondet_int();
  if (x < -100000 || x > 100000 || y < -100000 || y > 100000) return 0;
  if (3 * x + 5 * y - z != -33700) return 0;
  if (x - 2 * y + 4 * z != 48638) return 0;
  if (7 * x + y + z == 11972) reach_error();
  return 0;
}
