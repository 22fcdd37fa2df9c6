/* Floods standard output and standard error. */
#include <stdio.h>
#include <unistd.h>

#include "unruly.h"

static char block[1 << 16];

int main(void) {
  if (misbehaves()) for (;;) puts("flood");
  for (int i = 0; i < 64; i++) {
    fprintf(stderr, "flood %d\n", i);
    if (write(1, block, sizeof block) < 0) return 1;
  }
  return finish();
}
