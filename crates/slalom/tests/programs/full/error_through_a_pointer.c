// Every branch is covered at once, and the error is still to be found.
//
// executions: 200000

#include <stdlib.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) { abort(); }
static void nothing(void) {}

int main(void) {
  static void (*const handlers[])(void) = {nothing, nothing, nothing, nothing, nothing, reach_error};
  unsigned index = __VERIFIER_nondet_uint();
  if (index < 1000) handlers[index % 97 / 17]();
  return 0;
}
