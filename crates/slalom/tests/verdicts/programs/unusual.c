/* Each command crashes only if what it uses works as it does in a plain build. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void aliased(void) { __builtin_trap(); }
void older_name(void) __attribute__((weak, alias("aliased")));

static void resolved(void) { __builtin_trap(); }
static void (*resolve(void))(void) { return resolved; }
void dispatched(void) __attribute__((ifunc("resolve")));

static void printed(void) {
  if (printf("%5d|%-4s|%.2f\n", 42, "ab", 0.5) == 16) __builtin_trap();
}

static void slept(void) {
  struct timespec before, after;
  time_t start = time(NULL);
  clock_gettime(CLOCK_MONOTONIC, &before);
  sleep(3600);
  clock_gettime(CLOCK_MONOTONIC, &after);
  if (after.tv_sec - before.tv_sec >= 3600 && time(NULL) - start >= 3599) __builtin_trap();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  switch (size ? data[0] : 0) {
    case 'a': older_name(); break;
    case 'i': dispatched(); break;
    case 'p': printed(); break;
    case 's': slept(); break;
  }
  return 0;
}
