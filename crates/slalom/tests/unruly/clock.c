/* Branches on the time. */
#include <time.h>

#include "unruly.h"

int main(void) {
  struct timespec now;
  volatile int odd = 0;
  clock_gettime(CLOCK_REALTIME, &now);
  BRANCH_ON_BITS(now.tv_nsec >> 6);
  return finish();
}
