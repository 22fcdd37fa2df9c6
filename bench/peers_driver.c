/* Calls a libFuzzer entry with each file that is named on standard input, one on a line. Each call
   has a process of its own, so that a crash or a hang loses no other. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS = 5 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static void replay(const char *path) {
  struct stat status;
  FILE *file = fopen(path, "rb");
  if (!file || fstat(fileno(file), &status)) return;
  uint8_t *data = malloc((size_t)status.st_size);
  size_t size = data ? fread(data, 1, (size_t)status.st_size, file) : 0;
  alarm(SECONDS);
  LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv) {
  char path[4096];
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
  while (fgets(path, sizeof path, stdin)) {
    path[strcspn(path, "\n")] = 0;
    if (fork() == 0) {
      close(STDIN_FILENO);
      replay(path);
      _exit(0);
    }
    wait(NULL);
  }
  return 0;
}
