// A big-endian field, a little-endian one and the length, tied together by linear conditions.
//
// executions: 10000
// needs: fields

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 20) return 0;
  int64_t x = (uint32_t)data[2] << 24 | data[3] << 16 | data[4] << 8 | data[5];
  int64_t y = (uint32_t)data[12] << 24 | data[11] << 16 | data[10] << 8 | data[9];
  if (3 * size + 1 != 181) return 0;
  if (x + y != 1900000000) return 0;
  if (3 * x - y == 123456788) reach_error();
  return 0;
}
