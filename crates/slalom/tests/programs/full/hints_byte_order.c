// A magic number in the other byte order.
//
// executions: 3000
// needs: hints

#include <stdlib.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) { abort(); }

int main(void) {
  unsigned x = __VERIFIER_nondet_uint();
  unsigned swapped = x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
  if (swapped == 0x89504e47u) reach_error();
  return 0;
}
