/* A constructor reads input, and the goal is in a destructor. */
#include "unruly.h"

static int armed;

__attribute__((constructor)) static void first(void) {
  if (!misbehaves()) armed++;
}

__attribute__((destructor)) static void last(void) {
  if (armed == 2) finish();
}

int main(void) {
  armed++;
  return 0;
}
