/* Short-circuit forms in `if` and `?:`. */
#include "slalom.h"

static int twice(int x) { return x % 1000 * 2; }

int main(void) {
  int a = slalom_int(), b = slalom_int(), c = slalom_int(), d = slalom_int(), sum = 0;
  if (a > 100 && b < -100) sum++;
  if (a == 7 || b == 8 || c == 9) sum++;
  if ((a > 0 || b > 0) && (c == 4242 || d == -77)) sum++;
  if ((a == 1 && b == 2) || (c == 3 && d == 4)) sum++;
  if (!(a < b && b < c)) sum++;
  if (!a && (b || (!c && d))) sum++;
  if ((a > 5 ? b : c) && d > 9) sum++;
  sum += c > 10 && d > 10 ? twice(a) : twice(b);
  sum += c < 0 || d < 0 ? 1 : 2;
  return sum == 3;
}
