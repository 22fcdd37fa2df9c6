// A circuit counts for as long as two of its inputs are both set. It has no branch for that, so no
// kept input has an iteration that counts.
//
// executions: 30000
// seeds: 2

unsigned char __VERIFIER_nondet_uchar(void);
void __VERIFIER_assume(int);
void reach_error(void);

static const char is_full[102] = {[100] = 1}, is_last[102] = {[99] = 1};

int main(void) {
  for (unsigned level = 0;;) {
    unsigned enable = __VERIFIER_nondet_uchar(), push = __VERIFIER_nondet_uchar();
    unsigned step = enable & push & 1;
    if (is_last[level] & ~step) reach_error();
    level = (level + 1) * step;
    __VERIFIER_assume(!is_full[level]);
  }
}
