/* Asks for more memory than there is, at once and bit by bit. */
#include <stdint.h>
#include <stdlib.h>

#include "unruly.h"

int main(void) {
  volatile size_t size = SIZE_MAX / 2;
  if (malloc(size) != NULL) return 1;
  if (misbehaves()) {
    while (malloc(64 << 20) != NULL) {}
    return 2;
  }
  return finish();
}
