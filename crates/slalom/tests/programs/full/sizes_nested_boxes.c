// A name must grow inside three boxes, each of which has a size and a trailer.
//
// flags: --seeds tests/programs/full/sizes_nested_boxes.bin --solver none
// executions: 150000
// needs: sizes

#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

static volatile int work;

/* The length of the name in a box, or -1. */
static long name_length(const uint8_t *at, size_t room, int depth) {
  if (room < 3 || at[0] != 'B') return -1;
  size_t size = at[1] << 8 | at[2];
  if (size + 6 > room) return -1;
  const uint8_t *trailer = at + 3 + size;
  if (trailer[0] != 'e' || trailer[1] != 'n' || trailer[2] != '0' + depth) return -1;
  switch (depth) {
  case 0: work += 1; break;
  case 1: work += 2; break;
  case 2: work += 3; break;
  default: return size;
  }
  return name_length(at + 3, size, depth + 1);
}

static void nothing(void) {}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static void (*const ACTIONS[])(void) = {nothing, reach_error};
  ACTIONS[(uint64_t)(12 - name_length(data, size, 0)) >> 63]();
  return 0;
}
