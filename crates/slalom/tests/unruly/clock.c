/* Branches on the time. */
#include <time.h>

#include "unruly.h"

int main(void) {
  struct timespec now;
  volatile int odd = 0;
  clock_gettime(CLOCK_REALTIME, &now);
  for (int bit = 6; bit < 20; bit++) {
    if (now.tv_nsec >> bit & 1) odd++;
  }
  return finish();
}
