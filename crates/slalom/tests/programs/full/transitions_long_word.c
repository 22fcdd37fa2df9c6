// A table of moves that accepts one word of twelve bytes. Guessing takes too long for each of them.
//
// executions: 100000
// needs: transitions
// seeds: 2

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

enum { ACCEPT = 12 };
static const uint8_t moves[ACCEPT + 1][256] = {
    [0][0x93] = 7, [7][0xe5] = 3,  [3][0x1b] = 9,  [9][0xc2] = 1, [1][0xad] = 11, [11][0x8e] = 5,
    [5][0xd7] = 2, [2][0xb4] = 10, [10][0x9c] = 6, [6][0xf1] = 4, [4][0x15] = 8,  [8][0xca] = ACCEPT};
static const char accepts[ACCEPT + 1] = {[ACCEPT] = 1};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsigned state = 0;
  if (size < 16) return 0;
  for (size_t i = 0; i < size; i++) {
    state = moves[state][data[i]];
    if (accepts[state]) reach_error();
  }
  return 0;
}
