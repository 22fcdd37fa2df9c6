// A hash made of multiplications and shifts.
// executions: 3000000
// needs: solver
// seeds: 1
#include <stdint.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void);

static uint32_t mix(uint32_t x) {
  x = (x ^ x >> 16) * 0x2c9277b5u;
  x = (x ^ x >> 13) * 0x7e1a53cdu;
  return x ^ x >> 16;
}

int main(void) {
  if (mix(__VERIFIER_nondet_uint()) == 0x0badf00d) reach_error();
  return 0;
}
