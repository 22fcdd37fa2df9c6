// Blocks that are nested 3,000 deep, and all closed again.
//
// flags: --max-length 16K
// executions: 1000000
// needs: nesting

#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

static const uint8_t *at, *end;

static int takes(char wanted) { return at < end && *at == wanted && at++; }

/* The depth of a block, or a negative number. */
static int block(void) {
  if (takes('x')) return 0;
  if (!takes('@') || !takes('{')) return -1;
  int inner = block();
  return inner >= 0 && takes('}') ? inner + 1 : -1;
}

static void nothing(void) {}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static void (*const ACTIONS[])(void) = {nothing, reach_error};
  at = data, end = data + size;
  ACTIONS[(unsigned)(3000 - block()) >> 31]();
  return 0;
}
