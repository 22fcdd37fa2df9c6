// A combination lock whose state is compared only for equality, in an order that gives no slope.
//
// executions: 150000

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

static const int key[] = {3, 1, 4, 1, 5, 2, 6, 5, 3, 5, 2, 4, 6, 1};
static const int next[] = {9, 7, 11, 2, 13, 1, 4, 12, 14, 5, 3, 8, 6, 10};
static int state;

int main(void) {
  for (;;) {
    int digit = __VERIFIER_nondet_int();
    if (digit < 1 || digit > 6) return 0;
    if (state == 14) reach_error();
    if (digit != key[state]) return 0;
    state = next[state];
  }
}
