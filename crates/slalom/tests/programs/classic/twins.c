// The last comparison reads no input on the first path, and becomes a pivot. On the other path it
// comes closer, and there it does read input.
//
// flags: --strategy classic
// executions: 2000
// needs: twins
// without: monte-carlo recovery

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int mode = __VERIFIER_nondet_int();
  int level = 0;
  if (mode == 777) level = 1000 + __VERIFIER_nondet_int();
  if (level == 7654321) reach_error();
  return 0;
}
