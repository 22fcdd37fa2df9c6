/* A fuzzer entry whose conditions call the function that they are in. */
#include <stddef.h>

static const unsigned char *at, *end;

static int take(int letter) { return at < end && *at == letter && ++at; }

static int value(int depth) {
  if (take('x') || take('y')) return 1;
  if (depth < 3 && take('(') && value(depth + 1) && take(')')) return 1;
  return take('[') && value(depth) && take(',') && value(depth) && take(']');
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
  at = data, end = data + (size < 40 ? size : 40);
  if (value(0) && at == end) at = NULL;
  return 0;
}
