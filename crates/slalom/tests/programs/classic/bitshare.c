// Random seeds hardly ever fall in the window before the second call, but the value that solved
// the first call solves it too.
//
// flags: --strategy classic
// executions: 2500
// needs: bitshare

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

static int is_key(int value) { return value == 1000000777; }

int main(void) {
  int a = __VERIFIER_nondet_int();
  if (!is_key(a)) return 0;
  int b = __VERIFIER_nondet_int();
  if (b < 1000000000 || b > 1000001000) return 0;
  if (is_key(b)) reach_error();
  return 0;
}
