/* Calls a function that is declared and never defined. */
#include "unruly.h"

extern int defined_nowhere(int);

int main(void) {
  if (misbehaves()) return defined_nowhere(1);
  return finish();
}
