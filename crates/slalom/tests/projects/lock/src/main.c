#include "../include/lock.h"

extern int __VERIFIER_nondet_int(void);
extern void reach_error(void);

int main(void) {
  if (lock_opens(__VERIFIER_nondet_int()) == (4242 ^ 0x55) / 2) reach_error();
  return 0;
}
