/* slalom run fuzzer.c archive.c --sanitize address,undefined */
#include "archive.h"

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  archive_read(data, size);
  return 0;
}
