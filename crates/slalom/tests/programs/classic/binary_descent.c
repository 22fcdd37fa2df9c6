// An xor gives the distance many local minima, but each bit still points the right way.
//
// flags: --strategy classic
// executions: 3000
// needs: binary-descent
// without: recovery

#include <stdlib.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) { abort(); }

int main(void) {
  unsigned x = __VERIFIER_nondet_uint();
  if ((x ^ 0x5a5aa5a5u) == 0x12345678u) reach_error();
  return 0;
}
