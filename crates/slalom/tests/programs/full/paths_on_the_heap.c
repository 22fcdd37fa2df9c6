// A machine whose state is in no variable of its own, and shows only in the branches that it takes.
//
// executions: 200000
// needs: paths

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int *state = calloc(1, sizeof *state);
  for (;;) {
    int digit = __VERIFIER_nondet_int(), ones = 0;
    if (digit < 1 || digit > 6) return 0;
    for (int bit = 0; bit < 4; bit++)
      if (*state >> bit & 1) ones++;
    if (ones == 4) reach_error();
    *state = digit == (*state * 7 + 3) % 11 % 6 + 1 ? *state + 1 : 0;
  }
}
