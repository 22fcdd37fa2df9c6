// A queue takes one item too many. That shows only if it is filled with no pop in between, and no
// comparison says how full it is.
//
// executions: 2500
// needs: saturation
// seeds: 1

int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int);
void reach_error(void);

static const char is_full[130] = {[129] = 1};

int main(void) {
  int slots[128], head = 0, tail = 0;
  for (;;) {
    int command = __VERIFIER_nondet_int();
    if (command == 1) {
      __VERIFIER_assume(!is_full[tail - head]);
      slots[tail & 127] = tail;
      tail++;
    } else if (command == 0 && head != tail) {
      if (slots[head & 127] != head) reach_error();
      head = tail = 0;
    }
  }
}
