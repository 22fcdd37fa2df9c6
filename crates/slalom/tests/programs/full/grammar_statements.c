// Three statements must come in one order, and nothing shows how many of them do.
//
// executions: 300000
// needs: grammar

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void) { abort(); }

static const char *const VERBS[] = {"declare", "open", "write", "flush", "close"};
static const uint8_t *at, *end;
static volatile int work;

static size_t word(void) {
  const uint8_t *start = at;
  while (at < end && *at >= 'a' && *at <= 'z') at++;
  return at - start;
}

static int takes(char wanted) { return at < end && *at == wanted && at++; }

static void nothing(void) {}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static void (*const ACTIONS[])(void) = {nothing, reach_error};
  unsigned history = 0;
  at = data, end = data + size;
  do {
    const uint8_t *verb = at;
    size_t length = word();
    int kind = 0;
    while (kind < 5 && (length != strlen(VERBS[kind]) || memcmp(verb, VERBS[kind], length))) kind++;
    if (kind == 5 || !takes('(') || !word() || !takes(')')) return 0;
    switch (kind) {
    case 0: work += 1; break;
    case 1: work += 2; break;
    case 2: work += 3; break;
    case 3: work += 4; break;
    default: work += 5;
    }
    history = (history << 3 | (kind + 1)) & 0777;
    ACTIONS[((history ^ 0135) - 1) >> 31]();
  } while (takes(';'));
  return 0;
}
