// A 128-bit key that is put together from bytes.
//
// flags: --solver none
// executions: 30000

#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

#ifdef __SIZEOF_INT128__
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  unsigned __int128 key = 0;
  if (size < 20) return 0;
  for (int i = 19; i >= 4; i--) key = key * 256 + data[i];
  if (key == ((unsigned __int128)0x7d1e55a09c3b42f6 << 64 | 0xe4189b02d76fa35c)) reach_error();
  return 0;
}
#endif
