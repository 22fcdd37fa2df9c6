/* slalom run argument.c archive.c --sanitize address,undefined --input argv

   An argument cannot hold a zero byte, so the arguments are joined with one between them. */
#include <string.h>

#include "archive.h"

int main(int argc, char **argv) {
  unsigned char data[512];
  size_t size = 0;
  for (int i = 1; i < argc; i++) {
    size_t length = strlen(argv[i]) + 1;
    if (length > sizeof data - size) return 1;
    memcpy(data + size, argv[i], length);
    size += length;
  }
  return archive_read(data, size) < 0;
}
