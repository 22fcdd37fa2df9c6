#include "range.h"
#include "slalom.h"

int main(void) {
  int x = slalom_int(), y = slalom_int();
  return left(x, y) && right(x, y - 1);
}
