/* Each mark is one mistake. Some fail in a helper, on several lines, or through several callers. */
#include <stdlib.h>

extern int __VERIFIER_nondet_int(void);

static void give_up(void) { abort(); }

static void require(int condition) {
  if (!condition) give_up();
}

static unsigned load16(const unsigned char *at) { return at[0] | at[1] << 8; }

static void set_width(int width) {
  require(width != 70); /* BUG: abort */
  require(width != 80); /* BUG: abort */
}

static void set_height(int height) {
  if (height == 90) give_up(); /* BUG: abort */
}

static unsigned field(int which) {
  unsigned char *record = calloc(4, 1);
  unsigned value = 0;
  if (which == 1) value = load16(record + 3); /* BUG: heap-buffer-overflow */
  if (which == 2) value = load16(record + 4); /* BUG: heap-buffer-overflow */
  free(record);
  return value;
}

static int visit(int node);
static int left(int node) { return visit(node) + 1; } /* BUG: stack-overflow */
static int right(int node) { return visit(node) + 2; }
static int descend(int node) { return node ? descend(node) + 1 : 0; } /* BUG: stack-overflow */
static int visit(int node) { return node == 1 ? left(node) : node == 2 ? right(node) : 0; }

int main(void) {
  int choice = __VERIFIER_nondet_int(), x = __VERIFIER_nondet_int();
  switch (choice) {
  case 1: set_width(x); break;
  case 2: set_height(x); break;
  case 3: set_height(x ^ 1); break;
  case 4: return (int)field(x);
  case 5: return descend(x == 7);
  case 6: return visit(x);
  }
  return 0;
}
