// What slalom-cc links into a harness, so that it is a program outside Slalom too.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define ONLY_IN_SLALOM(name)                                                      \
  void name(void) {                                                               \
    fputs("This program calls " #name ": give it to `slalom run`.\n", stderr);    \
    exit(2);                                                                      \
  }

#ifndef HAS_MAIN
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

static int run_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file) return 0;
  uint8_t *data = NULL;
  size_t size = 0;
  for (size_t room = 4096; !feof(file) && !ferror(file); room *= 2) {
    if (!(data = realloc(data, room))) abort();
    size += fread(data + size, 1, room - size, file);
  }
  int is_read = !ferror(file);
  if (is_read) {
    // A sanitizer sees a read past the input only if the block ends there.
    if (size > 0 && !(data = realloc(data, size))) abort();
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
  }
  return is_read;
}

int main(int argc, char **argv) {
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
  if (argc < 2) {
    fputs("This is a harness: name files to run it on, or give it to `slalom run`.\n", stderr);
    return 2;
  }
  for (int index = 1; index < argc; index++) {
    if (!run_file(argv[index])) {
      perror(argv[index]);
      return 2;
    }
  }
  return 0;
}
#endif
