// A Sudoku, written as assumptions: a run shows only the first one that fails.
// executions: 600000
// needs: solver
// seeds: 1
int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int);
void reach_error(void);

static const char given[9][10] = {
    "2.9..1...", ".71..8.2.", ".4..5.1..",
    ".37.2...6", "92416....", "......49.",
    "78....2..", "5127...4.", ".......7."};

int main(void) {
  int cell[81];
  for (int i = 0; i < 81; i++) {
    cell[i] = __VERIFIER_nondet_int();
    __VERIFIER_assume(cell[i] >= 1 && cell[i] <= 9);
    char digit = given[i / 9][i % 9];
    if (digit != '.') __VERIFIER_assume(cell[i] == digit - '0');
  }
  for (int i = 0; i < 81; i++) {
    for (int j = 0; j < i; j++) {
      int same_box = i / 27 == j / 27 && i % 9 / 3 == j % 9 / 3;
      if (i / 9 == j / 9 || i % 9 == j % 9 || same_box) __VERIFIER_assume(cell[i] != cell[j]);
    }
  }
  reach_error();
  return 0;
}
