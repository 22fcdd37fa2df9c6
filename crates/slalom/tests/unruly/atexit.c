/* The goal is in an exit handler, which must run once in each execution. */
#include <stdlib.h>

#include "unruly.h"

static int calls;

static void last(void) {
  if (++calls == 1) finish();
}

int main(void) {
  atexit(last);
  if (misbehaves()) exit(3);
  return 0;
}
