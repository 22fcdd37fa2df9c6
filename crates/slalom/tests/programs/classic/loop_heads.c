// The loop's head is covered after one round, so it is a target again only because it is a head.
//
// flags: --strategy classic
// executions: 3000
// needs: loop-heads
// without: monte-carlo recovery

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int rounds = 0;
  while (__VERIFIER_nondet_int() == 123456 + 1000 * rounds) rounds++;
  if (rounds == 3) reach_error();
  return 0;
}
