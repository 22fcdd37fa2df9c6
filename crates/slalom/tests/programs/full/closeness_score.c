// Only a total says how many of twelve values are right.
//
// executions: 18000
// needs: closeness

#include <stdlib.h>

unsigned char __VERIFIER_nondet_uchar(void);
void reach_error(void) { abort(); }

int main(void) {
  int score = 0;
  for (int i = 0; i < 12; i++) score += __VERIFIER_nondet_uchar() % 16 == (i * 5 + 2) % 9;
  if (score == 12) reach_error();
  return 0;
}
