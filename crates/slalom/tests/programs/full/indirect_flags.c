// Stored Booleans decide the branch, and each of them is covered on its own long before.
//
// executions: 40000
// needs: indirect

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

static int is(int value, int wanted) { return value * 3 + 1 == wanted; }

int main(void) {
  int first = is(__VERIFIER_nondet_int(), 30001);
  int second = is(__VERIFIER_nondet_int(), 600001);
  int third = is(__VERIFIER_nondet_int(), -8999);
  if (first & second & third) reach_error();
  return 0;
}
