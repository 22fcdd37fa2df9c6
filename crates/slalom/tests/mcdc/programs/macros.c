/* Decisions in macros, macros in decisions, and the macros of system headers. */
#include <assert.h>
#include <ctype.h>

#include "slalom.h"

#define WITHIN(x, low, high) ((x) >= (low) && (x) <= (high))
#define IS_LETTER(c) (WITHIN(c, 'a', 'z') || WITHIN(c, 'A', 'Z'))
#define BOTH(p, q) ((p) && (q))
#define COUNT_IF(condition) \
  do {                      \
    if (condition) sum++;   \
  } while (0)

int main(void) {
  int c = slalom_uchar(), x = slalom_int(), y = slalom_int(), sum = 0;
  if (IS_LETTER(c) || c == '_') sum++;
  if (WITHIN(x, 500, 510) && !y) sum++;
  if (BOTH(x > y, c == 3)) sum++;
  COUNT_IF(x == 12345 || y == 54321);
  if (isdigit(c) && x < 0) sum++;
  assert(sum < 4 || x > y);
  return WITHIN(sum, 1, 2);
}
