/* Branches on its process id. */
#include <unistd.h>

#include "unruly.h"

int main(void) {
  volatile int odd = 0;
  for (int bit = 0; bit < 16; bit++) {
    if (getpid() >> bit & 1) odd++;
  }
  return finish();
}
