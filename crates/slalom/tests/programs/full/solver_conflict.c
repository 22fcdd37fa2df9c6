// The value that the hash must have is right on one path only, and the branches test the hashed
// input. On the other paths the solver finds a conflict, which names the branches to change.
// executions: 1000000
// needs: solver
// seeds: 1
#include <stdint.h>

unsigned __VERIFIER_nondet_uint(void);
void reach_error(void);

static volatile uint32_t options;

static void enable(int option) { options |= 1u << option; }

static uint32_t mix(uint32_t x) {
  x ^= (x << 5) & (x << 9);
  x ^= (x >> 7) | (x >> 12);
  return x + (x << 3);
}

int main(void) {
  uint32_t x = __VERIFIER_nondet_uint();
  if (x & 0x00000080) enable(0);
  if (x & 0x00020000) enable(1);
  if (x & 0x00400000) enable(2);
  if (x & 0x40000000) enable(3);
  if (mix(x) == mix(0x5c8261be) + (options ^ 0xb) * 0x9e3779b9u) reach_error();
  return 0;
}
