// One wide string that is copied from bytes, and one that is converted from them.
//
// flags: --solver none
// executions: 60000

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

void reach_error(void) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  wchar_t magic[10], name[32] = {0};
  if (size < sizeof magic) return 0;
  memcpy(magic, data, sizeof magic);
  if (wmemcmp(magic, L"\u03a9 document", 10)) return 0;
  for (size_t i = 0; i < 31 && sizeof magic + i < size; i++) name[i] = data[sizeof magic + i];
  if (!wcscasecmp(name, L"Table of contents")) reach_error();
  return 0;
}
