// The error needs what the real allocator leaves in a reused block. The events build zeroes it.
//
// executions: 200000
// needs: plain

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

int main(void) {
  int size = __VERIFIER_nondet_int();
  if (size < 1 || size > 4000) return 0;
  char *old = malloc(5000);
  for (int i = 100; i < 1000; i++) old[i] = 42;
  free(old);
  char *reused = malloc((size_t)size);
  if (reused[size - 1] == 42) reach_error();
  return 0;
}
