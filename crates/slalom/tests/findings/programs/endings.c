/* One bug of each kind that needs no sanitizer. The first value chooses it. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern int __VERIFIER_nondet_int(void);

static int odd(int n);
static int even(int n) { return n == 0 || odd(n + 2); } /* BUG: stack-overflow */
static int odd(int n) { return n != 0 && even(n - 2); }

static unsigned scramble(unsigned x) {
  for (int i = 0; i < 5; i++) x = x % 3 ? x * 7 : x + 1;
  return x;
}

static unsigned spin(unsigned x) {
  for (int round = 0; round < 3; round++) {
    do { /* BUG: hang */
      x = scramble(x) | 1;
    } while (x != 0);
  }
  return x;
}

int main(void) {
  int choice = __VERIFIER_nondet_int(), x = __VERIFIER_nondet_int();
  int *volatile pointer = NULL;
  char *volatile text = NULL;
  void (*volatile function)(void) = NULL;
  switch (choice) {
  case 1: assert(x < 1000); break; /* BUG: assertion */
  case 2: assert(x > -70); break; /* BUG: assertion */
  case 3: abort(); /* BUG: abort */
  case 4: return *pointer; /* BUG: SIGSEGV */
  case 5: return (int)strlen(text); /* BUG: SIGSEGV */
  case 6: function(); break; /* BUG: SIGSEGV */
  case 7: return x == 9 ? 100 / (x - 9) : 0; /* BUG: SIGFPE */
  case 8: return even(1);
  case 9: return (int)spin((unsigned)x);
  case 10: return pause(); /* BUG: hang */
  case 11: free(text = malloc(1)), free(text); break; /* BUG: abort */
  case 12:
    /* This one ends when its input does. */
    for (;;) x ^= __VERIFIER_nondet_int();
  case 13:
    /* This one is longer than a trace, and within the limit on steps. */
    for (int i = 0; i < 30000; i++) x ^= i;
  }
  return 0;
}
