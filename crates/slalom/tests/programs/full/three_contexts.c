// One comparison must hold in three calling contexts.
//
// executions: 3000

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

static int is(int value, int wanted) { return value * 3 + 1 == wanted; }

int main(void) {
  if (!is(__VERIFIER_nondet_int(), 30001)) return 0;
  if (!is(__VERIFIER_nondet_int(), 600001)) return 0;
  if (is(__VERIFIER_nondet_int(), -8999)) reach_error();
  return 0;
}
