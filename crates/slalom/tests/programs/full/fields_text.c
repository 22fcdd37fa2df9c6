// Two numbers in text, decimal and hexadecimal, that libc parses.
//
// executions: 80000
// needs: fields

#include <stdio.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char text[64] = {0};
  unsigned key;
  memcpy(text, data, size < 63 ? size : 63);
  if (3u * (unsigned)atoi(text) + 7 != 370370374) return 0;
  const char *rest = strchr(text, ':');
  if (rest && sscanf(rest + 1, "%x", &key) == 1 && 5 * key - 1 == 0x3c0ffee3) reach_error();
  return 0;
}
