// One input has this hash, and the branches before it test the same input. On all of 128 paths but
// one the solver proves the error out of reach. Asked about the hash alone, it finds the input.
// executions: 450000
// needs: solver
// seeds: 1
#include <stdint.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void);

static volatile int options;

static void enable(void) { options++; }

int main(void) {
  uint32_t x = __VERIFIER_nondet_uint();
  if (x & 0x00000004) enable();
  if (x & 0x00000080) enable();
  if (x & 0x00001000) enable();
  if (x & 0x00020000) enable();
  if (x & 0x00400000) enable();
  if (x & 0x08000000) enable();
  if (x & 0x40000000) enable();

  for (int round = 0; round < 3; round++) {
    x ^= (x << 5) & (x << 9);
    x ^= (x >> 7) | (x >> 12);
    x += x << 3;
  }
  if (x == 0x5ca1ab1e) reach_error();
  return 0;
}
