// Two values must be equal, and only a hash of each is compared.
//
// executions: 2500
// needs: mutation

#include <stdlib.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) { abort(); }

static unsigned hash(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3bu;
  return x ^ x >> 16;
}

int main(void) {
  unsigned a = __VERIFIER_nondet_uint(), b = __VERIFIER_nondet_uint();
  if (a > 100000 && hash(a) == hash(b)) reach_error();
  return 0;
}
