/* Leaves one child waiting and one spinning. */
#include <unistd.h>

#include "unruly.h"

int main(void) {
  if (fork() == 0) for (;;) pause();
  if (misbehaves() && fork() == 0) for (;;) {}
  return finish();
}
