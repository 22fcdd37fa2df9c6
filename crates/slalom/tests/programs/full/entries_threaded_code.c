// An interpreter that dispatches by computed `goto`, and has no branch between its states.
//
// executions: 400000

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

int LLVMFuzzerTestOneInput(const uint8_t *code, size_t size) {
  if (size != 4) return 0;
  void *next[4][256];
  for (int i = 0; i < 256; i++) next[0][i] = next[1][i] = next[2][i] = next[3][i] = &&stop;
  next[0][0x81] = &&armed, next[1][0xd3] = &&aimed, next[2][0x1e] = &&ready, next[3][0xb7] = &&fire;
  goto *next[0][code[0]];
armed:
  goto *next[1][code[1]];
aimed:
  goto *next[2][code[2]];
ready:
  goto *next[3][code[3]];
fire:
  reach_error();
stop:
  return 0;
}
