#include <stdint.h>
#include <stdlib.h>

static int lookup(uint8_t index) {
  int *table = calloc(4, sizeof *table);
  int value = index <= 4 ? table[index] : 0;
  free(table);
  return value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  if (data[0] == 'T') return lookup(data[1]);
  if (data[0] == 'Q' && data[1] == '!') abort();
  return 0;
}
