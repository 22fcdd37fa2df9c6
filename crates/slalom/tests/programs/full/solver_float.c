// A narrow non-linear condition on two floats: a circle and a hyperbola must meet.
// executions: 250000
// needs: solver
// seeds: 1
float __VERIFIER_nondet_float(void);
void reach_error(void);

int main(void) {
  float x = __VERIFIER_nondet_float(), y = __VERIFIER_nondet_float();
  float circle = x * x + y * y, product = x * y;
  if (circle > 30.2499f && circle < 30.2501f && product > 7.7699f && product < 7.7701f)
    reach_error();
  return 0;
}
