/* Branches on the time in whole seconds, which two runs in a row would share. */
#include <time.h>

#include "unruly.h"

int main(void) {
  volatile int odd = 0;
  if (time(NULL) % 2) odd++;
  return finish();
}
