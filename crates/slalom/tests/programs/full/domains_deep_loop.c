// Each iteration turns away nearly all values, and the error is 3,000 iterations deep.
//
// executions: 3000

// needs: domains

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  unsigned hash = 1;
  for (int round = 0;; round++) {
    int code = __VERIFIER_nondet_int();
    if (code < 5000 || code > 5003) return 0;
    hash = hash * 31 + (unsigned)code;
    if (round > 3000 && hash % 64 == 7) reach_error();
  }
}
