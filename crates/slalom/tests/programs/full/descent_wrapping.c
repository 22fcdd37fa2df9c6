// A 64-bit product that wraps around.
//
// executions: 400
// needs: descent

#include <stdlib.h>

unsigned long long __VERIFIER_nondet_ulonglong(void);
void reach_error(void) { abort(); }

int main(void) {
  unsigned long long x = __VERIFIER_nondet_ulonglong();
  if (x * 0x9e3779b97f4a7c15ULL + 12345 == 0x0123456789abcdefULL) reach_error();
  return 0;
}
