// One kind of iteration must be taken exactly 4,321 times.
//
// executions: 60000
// needs: counters

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int total = 0;
  for (;;) {
    int command = __VERIFIER_nondet_int();
    if (command == 0) break;
    if (command == 1) total += 3;
  }
  if (total == 3 * 4321) reach_error();
  return 0;
}
