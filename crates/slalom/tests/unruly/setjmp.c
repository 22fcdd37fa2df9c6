/* Jumps out of nested calls, again and again. */
#include <setjmp.h>

#include "unruly.h"

static jmp_buf back;
static int jumps;

static void descend(int depth) {
  if (depth > 0) descend(depth - 1);
  if (depth == 0) longjmp(back, 1);
}

int main(void) {
  setjmp(back);
  if (++jumps < 300) descend(5);
  return finish();
}
