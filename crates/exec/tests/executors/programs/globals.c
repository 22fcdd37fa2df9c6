/* Reads and writes large globals, as its input says, until that runs out. */
#include "common.h"
#include <fcntl.h>
#include <sys/stat.h>

enum { SIZE = 3 << 20 };
static int zeroed[SIZE], filled[20000] = {1, 2, [19999] = 3};
static __thread int per_thread = 7, zeroed_per_thread;
static struct {
  char gap[8192];
  struct stat status;
  char other_gap[8192];
  int pipe[2];
} far;

int main(void) {
  for (;;) {
    unsigned choice = (unsigned)next() % 32, at = next(), start = at % (SIZE - 4000);
    switch (choice) {
    case 0: show(stat("/", &far.status)); break;
    case 1: show(pipe(far.pipe)); break;
    case 2: show(per_thread++), show(zeroed_per_thread++); break;
    case 3:
      for (int i = 0; i < 4000; i += 100) show(zeroed[start + i]++);
      break;
    case 4:
      for (int i = 3999; i > 0; i -= 100) show(zeroed[start + i]++);
      break;
    case 5: memset(zeroed, 1, at % sizeof zeroed); break;
    case 6:
      for (int i = 0; i < SIZE; i += 1111 + at % 1024) zeroed[(i * 7919LL) % SIZE] = 1;
      break;
    case 7: show(far.status.st_mode), show(far.pipe[0]); break;
    default: show(filled[at % 4 * 19999 / 3]++), show(zeroed[at % 64 * (SIZE / 64)]++);
    }
  }
}
