#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);
extern char __VERIFIER_nondet_char(void);
void reach_error(void) { abort(); }

int main(void) {
  int code = __VERIFIER_nondet_int();
  if (code < 0) abort();
  if (code == 4711) reach_error();
  if (code == 12) return *(volatile int *)0;
  if (__VERIFIER_nondet_char() == 'y') return 1;
  return 0;
}
