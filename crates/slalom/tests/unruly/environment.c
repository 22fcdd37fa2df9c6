/* The goal needs an environment that earlier executions have not changed. */
#include <stdlib.h>

#include "unruly.h"

int main(void) {
  if (getenv("VISITED") != NULL) return 1;
  setenv("VISITED", "yes", 1);
  return finish();
}
