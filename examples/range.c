// slalom run examples/range.c --function range_length
#include <stdlib.h>
#include <string.h>

/* How many bytes an HTTP header such as "bytes=500-999" asks for, or -1. */
long range_length(const char *header) {
  if (strncmp(header, "bytes=", 6) != 0) return -1;
  char *end;
  long first = strtol(header + 6, &end, 10);
  if (first < 0 || *end != '-') return -1;
  long last = strtol(end + 1, &end, 10);
  if (last < first || *end != 0) return -1;
  return last - first + 1;
}
