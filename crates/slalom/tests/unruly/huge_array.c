/* A variable-length array whose size comes from the input. */
#include "unruly.h"

int main(void) {
  unsigned size = 2000000000 - __VERIFIER_nondet_uint();
  if (misbehaves()) {
    volatile char array[size];
    return array[0] = 1;
  }
  return finish();
}
