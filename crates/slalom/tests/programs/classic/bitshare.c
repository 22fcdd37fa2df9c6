// One slow comparison must hold in eight calling contexts. The bytes that solved it in the first
// solve it in all the others.
//
// flags: --strategy classic
// executions: 3500
// needs: bitshare

#include <stdlib.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) { abort(); }

static int key(void) { return (__VERIFIER_nondet_uint() ^ 0x5a5aa5a5u) == 0x12345678u; }

int main(void) {
  if (key() && key() && key() && key() && key() && key() && key() && key()) reach_error();
  return 0;
}
