/* Writes past both ends of a global, through whatever lies there, until it dies. */
#include "unruly.h"

static int global[4];

int main(void) {
  volatile int *volatile cursor = global;
  if (misbehaves()) for (;;) *cursor++ = -1;
  if (misbehaves()) for (;;) *cursor-- = 0x41414141;
  return finish();
}
