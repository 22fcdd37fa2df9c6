/* It has the name of another source, and a `static` function with the name of that one's. */
#include "../range.h"

static int check(int x, int y) { return x == 40 || y == 50 || x == y; }

int right(int x, int y) { return check(x, y) + is_within(y & 7, 0, 5); }
