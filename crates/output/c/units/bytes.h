/* Compares `size` bytes, or strings if that is -1. Shows both from just before the first difference. */
static void slalom_bytes(int line, const char *what, const void *actual, const void *expected, long size) {
  const unsigned char *sides[2] = {(const unsigned char *)actual, (const unsigned char *)expected};
  char shown[2][180] = {"NULL", "NULL"};
  long at = 0, i, length;
  for (; actual && expected && at != size && sides[0][at] == sides[1][at]; at++)
    if (size < 0 && !sides[0][at]) return;
  if (!what || (actual && expected ? at == size : actual == expected)) return;
  for (int side = 0; side < 2; side++)
    for (i = at < 8 ? 0 : at - 8, length = 0; sides[side] && i < at + 32; i++) {
      int is_end = size < 0 ? !sides[side][i] : i == size, byte = is_end ? '"' : sides[side][i];
      if (!length) shown[side][length++] = '"';
      length += __builtin_snprintf(shown[side] + length, 5, byte < ' ' || byte > '~' ? "\\%03o" : "%c", byte);
      if (is_end) break;
    }
  SLALOM_FAIL(line, "%.400s is %s, expected %s (they differ at byte %ld)", what, shown[0], shown[1], at);
}

#define CHECK_STRING(actual, expected) slalom_bytes(__LINE__, #actual, actual, expected, -1)
#define CHECK_BYTES(actual, expected, size) slalom_bytes(__LINE__, #actual, (const void *)(actual), expected, size)
#define SAME_TEXT(name, text) slalom_bytes(SLALOM_ARGUMENT(name), text, slalom_call->name, -1)
#define SAME_BYTES(name, start, size) \
  slalom_bytes(SLALOM_ARGUMENT(name), start, slalom_call->name, (size_t)(size) < 256 ? (long)(size) : 256)
