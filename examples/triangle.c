/* Classifies a triangle by its sides. A scalene one with a perimeter of 2024 divides by zero. */
extern int __VERIFIER_nondet_int(void);

enum kind { INVALID, EQUILATERAL, ISOSCELES, SCALENE };

static enum kind classify(int a, int b, int c) {
  if (a <= 0 || b <= 0 || c <= 0) return INVALID;
  if (a > 10000 || b > 10000 || c > 10000) return INVALID;
  if (a + b <= c || a + c <= b || b + c <= a) return INVALID;
  if (a == b) {
    if (b == c) return EQUILATERAL;
    return ISOSCELES;
  }
  if (b == c || a == c) return ISOSCELES;
  return SCALENE;
}

int main(void) {
  int a = __VERIFIER_nondet_int();
  int b = __VERIFIER_nondet_int();
  int c = __VERIFIER_nondet_int();
  enum kind kind = classify(a, b, c);
  if (kind == SCALENE) {
    int slack = a + b + c - 2024;
    if (slack == 0) return a / slack;
  }
  return kind;
}
