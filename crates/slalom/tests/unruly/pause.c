/* Waits for a signal that never comes. */
#include <unistd.h>

#include "unruly.h"

int main(void) {
  if (misbehaves()) pause();
  return finish();
}
