/* Takes memory in each of several processes, or space in several files, as its input says. It then
   stays busy for a while, since what it uses is measured from time to time. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20 };

static void take_memory(int processes) {
  int ready[2];
  char byte = 0;
  if (pipe(ready)) exit(1);
  for (int i = 0; i < processes; i++) {
    if (fork() == 0) {
      memset(malloc(24 * MEGABYTE), 1, 24 * MEGABYTE);
      if (write(ready[1], &byte, 1) == 1) pause();
      _exit(0);
    }
    if (read(ready[0], &byte, 1) != 1) exit(1);
  }
}

static void take_space(int files) {
  for (int i = 0; i < files; i++) {
    char name[] = "/tmp/partXXXXXX";
    if (posix_fallocate(mkstemp(name), 0, 8 * MEGABYTE)) exit(1);
  }
}

int main(void) {
  int processes, files, milliseconds;
  if (scanf("%d %d %d", &processes, &files, &milliseconds) != 3) return 1;
  take_memory(processes);
  take_space(files);
  while (clock() / (CLOCKS_PER_SEC / 1000) < milliseconds) continue;
  return 0;
}
