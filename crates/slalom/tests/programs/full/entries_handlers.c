// Each handler picks the next from a table, and none has a branch.
//
// executions: 400000

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void reach_error(void) { abort(); }

typedef void handler(const uint8_t *);
static handler ignore, greet, log_in, select_box, expunge;

static void ignore(const uint8_t *at) { (void)at; }
static void step(const uint8_t *at, uint8_t wanted, handler *next) {
  static handler *table[256];
  table[*at] = ignore, table[wanted] = next;
  table[*at](at + 1);
}
static void greet(const uint8_t *at) { step(at, 0x92, log_in); }
static void log_in(const uint8_t *at) { step(at, 0xe4, select_box); }
static void select_box(const uint8_t *at) { step(at, 0x0b, expunge); }
static void expunge(const uint8_t *at) { step(at, 0xc8, (handler *)reach_error); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 4) greet(data);
  return 0;
}
