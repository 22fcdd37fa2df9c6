/* slalom run harness.c archive.c --sanitize address,undefined */
#include "archive.h"
#include "slalom.h"

int main(void) {
  size_t size;
  unsigned char *data = slalom_buffer(&size, 256);
  archive_read(data, size);
  return 0;
}
