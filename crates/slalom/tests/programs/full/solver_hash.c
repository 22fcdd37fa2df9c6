// A hash made of three rounds of multiplications and shifts, over 64 bits.
// executions: 280000
// needs: solver
// seeds: 1
#include <stdint.h>

unsigned long long __VERIFIER_nondet_ulonglong(void);
void reach_error(void);

static uint64_t mix(uint64_t x) {
  x = (x ^ x >> 31) * 0x2c9277b5a3d1f60bu + 12345;
  x = (x ^ x >> 27) * 0x7e1a53cd94b2e771u;
  x = (x << 17 | x >> 47) * 0x51a10f0c3b9d0e45u;
  return x ^ x >> 33;
}

int main(void) {
  if (mix(__VERIFIER_nondet_ulonglong()) == 0x0badf00d12345678u) reach_error();
  return 0;
}
