// The error lies behind a loop that is longer than the trace limit.
//
// flags: --strategy classic
// executions: 1000
// needs: optimizer

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int x = __VERIFIER_nondet_int();
  if (x != 4242) return 0;
  int sum = 0;
  for (int i = 0; i < 100000; i++) sum += i % 7;
  if (__VERIFIER_nondet_int() < sum) reach_error();
  return 0;
}
