/* Long sleeps on the only way to the goal. */
#include <time.h>
#include <unistd.h>

#include "unruly.h"

int main(void) {
  sleep(1000);
  usleep(999999);
  nanosleep(&(struct timespec){.tv_sec = 1000}, NULL);
  return finish();
}
