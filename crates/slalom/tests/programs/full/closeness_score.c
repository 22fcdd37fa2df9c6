// Only a total says how many of 24 values are right.
//
// executions: 55000
// needs: closeness

#include <stdlib.h>

unsigned char __VERIFIER_nondet_uchar(void);
void reach_error(void) { abort(); }

int main(void) {
  int score = 0;
  for (int i = 0; i < 24; i++) score += __VERIFIER_nondet_uchar() % 16 == (i * 5 + 2) % 9;
  if (score == 24) reach_error();
  return 0;
}
