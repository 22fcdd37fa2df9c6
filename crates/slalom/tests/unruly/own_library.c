/* Defines malloc, read and abort itself, with meanings of its own. */
#include <stddef.h>

#include "unruly.h"

static char pool[64];
static int calls;

void *malloc(size_t size) {
  calls++;
  return size <= sizeof pool ? pool : NULL;
}

int read(int sensor) {
  calls++;
  return sensor + 1;
}

void abort(void) {
  calls++;
  for (;;) {}
}

int main(void) {
  if (misbehaves()) abort();
  return malloc(8) == pool && read(6) == 7 && calls == 2 ? finish() : 1;
}
