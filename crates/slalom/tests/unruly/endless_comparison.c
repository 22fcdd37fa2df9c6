/* An endless loop with a comparison in it. */
#include "unruly.h"

int main(void) {
  if (misbehaves()) {
    for (unsigned odd = 1; odd != 0; odd += 2) {}
  }
  return finish();
}
