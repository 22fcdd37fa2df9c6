// A CRC-64 over eight bytes, computed bit by bit with a branch: one input in 2^64 has it.
// executions: 100000
// needs: solver
// seeds: 1
#include <stdint.h>

unsigned char __VERIFIER_nondet_uchar(void);
void reach_error(void);

int main(void) {
  uint64_t crc = UINT64_MAX;
  for (int i = 0; i < 8; i++) {
    crc ^= __VERIFIER_nondet_uchar();
    for (int bit = 0; bit < 8; bit++) {
      if (crc & 1)
        crc = crc >> 1 ^ 0xc96c5795d7870f42;
      else
        crc >>= 1;
    }
  }
  if (~crc == 0x5a10b3c4d2e1f077) reach_error();
  return 0;
}
