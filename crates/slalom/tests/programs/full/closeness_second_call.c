// A check that the first call covers both ways, and that the second passes only bit by bit.
//
// executions: 600000

#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

static void nothing(void) {}

static int has_ones(const uint8_t *data, int size, int least) {
  int ones = 0;
  for (int at = 0; at < size; at++) ones += __builtin_popcount(data[at] ^ 0x5a);
  return ones >= least;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static void (*const ACTIONS[])(void) = {nothing, reach_error};
  if (size < 9 || !has_ones(data, 1, 4)) return 0;
  ACTIONS[has_ones(data + 1, 8, 62)]();
  return 0;
}
