/* Closes every descriptor. */
#include <unistd.h>

#include "unruly.h"

int main(void) {
  for (int descriptor = 0; descriptor < 256; descriptor++) close(descriptor);
  return finish();
}
