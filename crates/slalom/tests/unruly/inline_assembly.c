/* Computes in assembly, and runs an illegal instruction. */
#include "unruly.h"

int main(void) {
  int value = __VERIFIER_nondet_int();
  if (misbehaves()) __asm__ volatile("ud2");
  __asm__("addl $7, %0" : "+r"(value));
  return value == 5000 ? finish() : 1;
}
