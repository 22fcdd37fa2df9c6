/* Conditions that are constant or have no pair, and decisions that cannot run or are left out. */
#include "slalom.h"

enum { VERBOSE = 0, CHECKS = 1 };

static int identity(int x) { return x; }

int unused(int a, int b) { return a && b; }

int main(void) {
  int a = slalom_int(), b = slalom_int(), sum = 0;
  if (a > 10 && a > 5) sum++;
  if (a == 1 && a % 2 == 0) sum++;
  if (CHECKS && a == 3 && b == 4) sum++;
  if (VERBOSE && b > 0) sum += a > b ? identity(a) : identity(b);
  if (b == 5 || VERBOSE) sum++;
  if (VERBOSE) sum += a == 6 || b == 6;
  if (a > 0 && identity(b == 7 || b == 8)) sum++;
  if (!(a == 9 || b == 9) && a < b) sum++;
  switch (CHECKS) {
  case 0: return a < 0 ? identity(1) : 2;
  default: return sum > 2;
  }
}
