// The error lies behind a fill of 200,000 values, and depends on them.
//
// executions: 12000
// needs: raised-limits

#include <stdlib.h>

int __VERIFIER_nondet_int(void);
void reach_error(void) { abort(); }

static int values[200000];

int main(void) {
  for (int i = 0; i < 200000; i++) values[i] = __VERIFIER_nondet_int();
  for (int i = 150000; i < 200000; i++)
    if (values[i] > 1) reach_error();
  return 0;
}
