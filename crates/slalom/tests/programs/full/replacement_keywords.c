// One loop compares with every keyword, so it is covered long before the right ones are found.
//
// executions: 60000

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void) { abort(); }

static const char *const KEYWORDS[] = {"a", "if", "procedure", "implementation"};

/* Skips a keyword, and returns a bit that stands for it. */
static int keyword(const uint8_t **at, const uint8_t *end) {
  for (int word = 0; word < 4; word++) {
    const uint8_t *ours = *at;
    const char *theirs = KEYWORDS[word];
    while (*theirs && ours < end && *ours == *theirs) ours++, theirs++;
    if (*theirs) continue;
    *at = ours;
    return 1 << word;
  }
  return 0;
}

static void nothing(void) {}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static void (*const ACTIONS[])(void) = {nothing, reach_error};
  const uint8_t *end = data + size;
  ACTIONS[keyword(&data, end) >> 3]();
  return 0;
}
