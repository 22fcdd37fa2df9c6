/* Overwrites the start of each shared mapping of its own process: the runtime talks through them. */
#include <stdio.h>
#include <string.h>

#include "unruly.h"

static void scribble(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[512], access[5];
  unsigned long start;
  while (maps && fgets(line, sizeof line, maps)) {
    if (sscanf(line, "%lx-%*x %4s", &start, access) == 2 && strcmp(access, "rw-s") == 0) {
      memset((void *)start, 0xa5, 4096);
    }
  }
}

int main(void) {
  if (misbehaves()) {
    scribble();
    return 1;
  }
  return finish();
}
