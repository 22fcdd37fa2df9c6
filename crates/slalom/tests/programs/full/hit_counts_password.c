// A password check that goes round its loop once more for each right letter.
//
// executions: 300000

#include <stdlib.h>

unsigned char __VERIFIER_nondet_uchar(void);
void reach_error(void) { abort(); }

int main(void) {
  static const unsigned char password[] = {3, 7, 2, 8, 5, 4, 6};
  unsigned char typed[8];
  for (int i = 0; i < 8; i++) typed[i] = __VERIFIER_nondet_uchar();
  for (int i = 0; typed[i] == password[i]; i++)
    if (i == 6) reach_error();
  return 0;
}
