/* Spins where no step is counted, so that only the clock can end the run. */
#include "unruly.h"

int main(void) {
  if (misbehaves()) __asm__ volatile("1: jmp 1b");
  return finish();
}
