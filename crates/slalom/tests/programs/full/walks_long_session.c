// The error needs a long and varied run of valid commands, which no distance leads to.
//
// executions: 12000

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  unsigned history = 0;
  for (int round = 0;; round++) {
    int command = __VERIFIER_nondet_int();
    if (command < 0 || command > 3) return 0;
    history = history * 1103515245u + (unsigned)command * 12345u;
    if (round > 500 && history >> 24 == 0x5a) reach_error();
  }
}
