/* Every way to end a run, and every limit. */
#include "common.h"
#include <alloca.h>
#include <assert.h>
#include <err.h>

static int recurse(int depth) { return depth ? 1 + recurse(depth - 1) : 0; }

#pragma clang diagnostic ignored "-Winfinite-recursion"
static int recurse_widely(int depth) {
  volatile char frame[4000];
  frame[depth % sizeof frame] = 1;
  return recurse_widely(depth + 1) + frame[0];
}

static void fill(size_t size) {
  volatile char array[size];
  array[0] = 1;
  show(array[0]);
}

static void first_handler(void) { show(1); }
static void second_handler(void) { show(2), exit(9); }

int main(void) {
  int choice = next(), n = next();
  switch (choice) {
  case 0: return n;
  case 1: exit(n);
  case 2: atexit(first_handler), _exit(n);
  case 3: __VERIFIER_assume(n); break;
  case 4: next(); break;
  case 5: abort();
  case 6: assert(n); break;
  case 7: *(volatile int *)(intptr_t)n = 1; break;
  case 8: sink = 1 / n; break;
  case 9: raise(n); break;
  case 10:
    for (int i = 0; i != n; i++) sink = i;
    break;
  case 11:
    for (;;) {
    }
  case 12: show(recurse(n)); break;
  case 13: return recurse_widely(0);
  case 14: fill((size_t)n); break;
  case 15: *(volatile char *)alloca((size_t)n) = 1; break;
  case 16: show(malloc((size_t)n) != NULL); break;
  case 17: atexit(first_handler), atexit(second_handler); break;
  case 18: atexit(first_handler), errx(n, "libc exits");
  case 19:
    for (;;) free(calloc(1, 100000));
  case 20: __asm__ volatile("1: jmp 1b");
  }
  return 0;
}
