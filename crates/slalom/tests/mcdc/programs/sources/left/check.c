#include "../range.h"

static int check(int x, int y) { return x == 20 && y == 30; }

int left(int x, int y) { return check(x, y) + is_within(x, 10, 19); }
