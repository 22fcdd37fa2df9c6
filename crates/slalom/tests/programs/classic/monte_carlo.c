// No input byte reaches `hits`. The pivots show that paths with more matches come closer.
//
// flags: --strategy classic
// executions: 50000
// needs: monte-carlo
// without: recovery

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int hits = 0;
  for (int round = 0; round < 10; round++) {
    if (__VERIFIER_nondet_int() == 1000 + 37 * round) hits++;
  }
  if (hits == 10) reach_error();
  return 0;
}
