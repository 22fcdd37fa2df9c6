// A word that is known only by its hash, and that the dictionary has.
//
// flags: --dict tests/programs/full/tokens_dictionary.dict
// executions: 10000
// needs: tokens

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t hash = 14695981039346656037u;
  for (size_t at = 0; at < size; at++) hash = (hash ^ data[at]) * 1099511628211u;
  if (hash == 0x6652c2da4d795e15u) reach_error();
  return 0;
}
