// A list that is nested 200 deep, with a comma before each bracket.
//
// executions: 120000
// needs: havoc
// without: nesting grammar sizes

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  int depth = 0;
  for (size_t at = 0; at + 1 < size && data[at] == ',' && data[at + 1] == '['; at += 2) depth++;
  if (depth > 200) reach_error();
  return 0;
}
