/* slalom run tool.c archive.c --sanitize address,undefined --input stdin
   slalom run tool.c archive.c --sanitize address,undefined --input file */
#include <stdio.h>

#include "archive.h"

int main(int argc, char **argv) {
  FILE *file = argc > 1 ? fopen(argv[1], "rb") : stdin;
  if (!file) return 1;
  unsigned char data[512];
  size_t size = fread(data, 1, sizeof data, file);
  printf("%d\n", archive_read(data, size));
  return 0;
}
