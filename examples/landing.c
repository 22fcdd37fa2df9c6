/* Decides how a lander should brake. One narrow band of speeds just above the ground is an error. */
#include <assert.h>
#include <math.h>

extern double __VERIFIER_nondet_double(void);
extern float __VERIFIER_nondet_float(void);

void reach_error(void) { assert(0); }

enum action { BAD_SENSOR, LANDED, COAST, BRAKE, FULL_THRUST, ABORT };

static const double GRAVITY = 1.62, MAX_THRUST = 9.5;

static enum action decide(double height, double speed, float fuel) {
  if (isnan(height) || isnan(speed) || height < 0 || height > 15000) return BAD_SENSOR;
  if (height < 0.05 && fabs(speed) < 0.5) return LANDED;
  if (speed <= 0) return COAST;
  double needed = speed * speed / (2 * height) + GRAVITY;
  if (needed > MAX_THRUST) return fuel > 40.0f ? ABORT : FULL_THRUST;
  if (needed < 0.4 * MAX_THRUST) return COAST;
  if (height > 2 && height < 3 && speed > 4.25 && speed < 4.26) reach_error();
  return BRAKE;
}

int main(void) {
  double height = __VERIFIER_nondet_double();
  double speed = __VERIFIER_nondet_double();
  float fuel = __VERIFIER_nondet_float();
  return decide(height, speed, fuel);
}
