/* The goal needs the sequence that rand gives a fresh process. */
#include <stdlib.h>

#include "unruly.h"

int main(void) {
  int first = rand();
  srand(1);
  return rand() == first ? finish() : 1;
}
