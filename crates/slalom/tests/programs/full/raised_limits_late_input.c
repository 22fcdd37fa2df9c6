// The first read comes later than the longest trace.
//
// executions: 40
// needs: raised-limits
// seeds: 1

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int sum = 0;
  for (int i = 0; i < 1200000; i++) sum += i & 1;
  if (__VERIFIER_nondet_int() > 0 && sum > 0) reach_error();
  return 0;
}
