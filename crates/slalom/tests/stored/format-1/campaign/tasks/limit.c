#include <assert.h>

extern int __VERIFIER_nondet_int(void);

int main(void) {
  int level = __VERIFIER_nondet_int();
  if (level < 10) return 0;
  assert(level != 99);
  return 1;
}
