// A CRC-32 over eight bytes, from a table. The first and the last byte are fixed.
// flags: --m32
// executions: 200000
// needs: solver
// seeds: 1
#include <stdint.h>

unsigned char __VERIFIER_nondet_uchar(void);
void reach_error(void);

static const uint32_t table[16] = {
    0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac, 0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
    0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c, 0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};

int main(void) {
  unsigned char message[8];
  for (int i = 0; i < 8; i++) message[i] = __VERIFIER_nondet_uchar();
  if (message[0] != 'S' || message[7] != 'L') return 0;
  uint32_t crc = UINT32_MAX;
  for (int i = 0; i < 8; i++) {
    crc = crc >> 4 ^ table[(crc ^ message[i]) & 15];
    crc = crc >> 4 ^ table[(crc ^ message[i] >> 4) & 15];
  }
  if (~crc == 0x51a10f0c) reach_error();
  return 0;
}
