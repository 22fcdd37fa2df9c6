extern unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) {}

int main(void) {
  unsigned number = __VERIFIER_nondet_uint();
  if (number % 2) return 1;
  if (number == 600) reach_error();
  return 0;
}
