// `b` has no effect while `factor` is zero, as it is at first. The descent on `a` fails, but leaves
// an input on which a second sensitivity analysis finds `b`.
//
// flags: --strategy classic
// executions: 15000
// needs: recovery

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
unsigned char __VERIFIER_nondet_uchar(void);
void reach_error(void) { abort(); }

int main(void) {
  int a = __VERIFIER_nondet_uchar();
  long long b = __VERIFIER_nondet_int();
  int factor = a % 200 / 150;
  if (factor * (b + 1000) + a % 200 == 7654321) reach_error();
  return 0;
}
