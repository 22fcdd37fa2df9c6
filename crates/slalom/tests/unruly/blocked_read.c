/* Reads from a pipe that nobody writes to. */
#include <unistd.h>

#include "unruly.h"

int main(void) {
  int ends[2];
  char byte;
  if (misbehaves() && pipe(ends) == 0) return read(ends[0], &byte, 1);
  return finish();
}
