// The error lies at the bottom of a recursion that is deeper than the limit on the stack.
//
// executions: 60000
// needs: raised-limits

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

static int descend(int depth) {
  if (depth == 30000 && __VERIFIER_nondet_int() == 0) reach_error();
  return depth < 30000 ? descend(depth + 1) + 1 : 0;
}

int main(void) { return __VERIFIER_nondet_int() == 5 ? descend(0) : 0; }
