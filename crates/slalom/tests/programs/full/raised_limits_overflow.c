// Every branch but one is covered by short runs. That one needs 70,000 rounds or more, and a count
// that still lets the loop end.
//
// executions: 300000
// needs: raised-limits
// seeds: 2

#include <stdlib.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) { abort(); }

int main(void) {
  unsigned count = __VERIFIER_nondet_uint(), narrow = 0;
  unsigned long long wide = 0;
  if (count > 300000) return 0;
  for (unsigned i = 0; i < count; i++) {
    narrow += 61357;
    wide += 61357;
  }
  if (narrow != wide) reach_error();
  return 0;
}
