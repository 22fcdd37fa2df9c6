/* Each branch is easy to take, but a pair needs several rare values in one evaluation. */
#include "slalom.h"

static int allows(int a, int b, int c, int d, int e) {
  return (a == 0x1badcafe || b == 0x2badcafe) && (c == 0x3badcafe || d == 0x4badcafe) &&
         3 * (long long)e == 0x5badcafe;
}

int main(void) {
  int a = slalom_int(), b = slalom_int(), c = slalom_int(), d = slalom_int(), e = slalom_int();
  /* These take every branch of the function, and leave `a` and `c` without a pair. */
  allows(0, 0, 0, 0, 0);
  allows(0x1badcafe, 0, 0, 0, 0);
  allows(0x1badcafe, 0, 0x3badcafe, 0, 0);
  allows(0, 0x2badcafe, 0, 0x4badcafe, 0x5badcafe / 3);
  return allows(a, b, c, d, e);
}
