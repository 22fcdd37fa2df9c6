/* Recursion that never ends, with small frames and with large ones. */
#include "unruly.h"

static unsigned small(unsigned odd) { return odd == 0 ? 0 : 1 + small(odd + 2); }

static unsigned large(unsigned odd) {
  volatile unsigned char frame[1 << 16];
  frame[odd % sizeof frame] = 1;
  return odd == 0 ? frame[0] : 1 + large(odd + 2);
}

int main(void) {
  if (misbehaves()) return small(1);
  if (misbehaves()) return large(1);
  return finish();
}
