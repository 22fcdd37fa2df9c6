// An automaton whose moves are in a table. No branch or count tells one state from another.
//
// executions: 100000
// needs: states
// seeds: 1

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

enum { LETTERS = 256, ACCEPT = 6 };
static const short moves[(ACCEPT + 1) * LETTERS] = {
    [0 * LETTERS + 0x8f] = 4, [4 * LETTERS + 0xd1] = 2, [2 * LETTERS + 0x1c] = 5,
    [5 * LETTERS + 0xa6] = 1, [1 * LETTERS + 0xf3] = 3, [3 * LETTERS + 0x9b] = ACCEPT};
static const char accepts[ACCEPT + 1] = {[ACCEPT] = 1};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int state = 0;
  for (size_t i = 0; i < size && i < 8; i++) {
    int next = moves[state * LETTERS + data[i]];
    if (accepts[next]) reach_error();
    state = next;
  }
  return 0;
}
