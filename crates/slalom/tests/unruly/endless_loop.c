/* An endless loop with no comparison in it. */
#include "unruly.h"

int main(void) {
  if (misbehaves()) for (;;) {}
  return finish();
}
