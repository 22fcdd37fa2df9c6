// Five comparisons that cannot hold come first, since each depends on one byte. A descent makes
// 800 calls on each, but a byte has only 256 values to run.
//
// flags: --strategy classic
// executions: 2500
// needs: cache

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
unsigned char __VERIFIER_nondet_uchar(void);
void reach_error(void) { abort(); }

int main(void) {
  int a = __VERIFIER_nondet_uchar();
  int b = __VERIFIER_nondet_uchar();
  int c = __VERIFIER_nondet_uchar();
  int d = __VERIFIER_nondet_uchar();
  int e = __VERIFIER_nondet_uchar();
  int x = __VERIFIER_nondet_int();
  if (a == 300 || b == 400 || c == 500 || d == 600 || e == 700) return 1;
  if (x == 7654321) reach_error();
  return 0;
}
