/* Branches on its process id. */
#include <unistd.h>

#include "unruly.h"

int main(void) {
  volatile int odd = 0;
  BRANCH_ON_BITS(getpid());
  return finish();
}
