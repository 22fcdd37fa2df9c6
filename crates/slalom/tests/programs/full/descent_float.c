// A narrow window of a cubic, far from any value that would be guessed.
//
// flags: --m32
// executions: 1000
// needs: descent

#include <stdlib.h>

double __VERIFIER_nondet_double(void);
void reach_error(void) { abort(); }

int main(void) {
  double x = __VERIFIER_nondet_double();
  if (!(x > 10.0 && x < 1e6)) return 0;
  double y = x * x * x - 3.0 * x;
  if (y > 123456789.25 && y < 123456789.2501) reach_error();
  return 0;
}
