// Two of 3,000 values matter.
//
// executions: 1500
// needs: group-testing

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  static int values[3000];
  for (int i = 0; i < 3000; i++) values[i] = __VERIFIER_nondet_int();
  if (3 * values[17] + 5 * values[411] == 1000001) reach_error();
  return 0;
}
