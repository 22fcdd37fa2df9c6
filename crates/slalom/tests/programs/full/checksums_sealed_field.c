// A field behind a magic number, a stored length and a checksum, which every change to it breaks.
//
// executions: 80000
// needs: checksums

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void) { abort(); }

static uint32_t word(const uint8_t *at) {
  return (uint32_t)at[0] << 24 | at[1] << 16 | at[2] << 8 | at[3];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 14 || memcmp(data, "SEAL", 4) != 0) return 0;
  if ((size_t)(data[4] | data[5] << 8) != size - 10) return 0;
  uint32_t hash = 2166136261u;
  for (size_t at = 0; at < size - 4; at++) hash = (hash ^ data[at]) * 16777619u;
  if (word(data + size - 4) != hash) return 0;
  if (size > 40 && 7 * word(data + 6) + 3 == 0x12345678) reach_error();
  return 0;
}
