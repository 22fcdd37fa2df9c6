/* Opens a gate for a badge whose check digits are right. One badge on one floor is an error. */
extern unsigned __VERIFIER_nondet_uint(void);
extern int __VERIFIER_nondet_int(void);
extern void abort(void);

void reach_error(void) { abort(); }

int main(void) {
  unsigned badge = __VERIFIER_nondet_uint();
  unsigned digits = __VERIFIER_nondet_uint();
  int floor = __VERIFIER_nondet_int();
  if (floor < -2) return 1;
  if (floor > 40) return 1;
  if (digits != (badge * 31 + 7) % 9973) return 2;
  if (badge == 20240229) {
    if (floor == 13) reach_error();
  }
  return 0;
}
