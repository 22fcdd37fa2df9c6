/* Takes gigabytes of stack with alloca. */
#include <alloca.h>

#include "unruly.h"

int main(void) {
  volatile unsigned size = 2000000000;
  if (misbehaves()) {
    volatile char *block = alloca(size);
    return block[0] = 1;
  }
  return finish();
}
