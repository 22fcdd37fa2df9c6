/* Allocates, checks and frees as its input says, until that runs out. */
#include "common.h"

enum { SLOTS = 8 };
static unsigned char *blocks[SLOTS];
static size_t sizes[SLOTS];

/* Shows a new block's address and that it is zero from `from` on, and marks it as its slot's. */
static void take(int slot, unsigned char *block, size_t from, size_t size) {
  show((intptr_t)block);
  if (!block) return;
  if (from == 0 && (block[0] || block[size / 2] || block[size - 1])) exit(1);
  if (from && block[0] != slot + 1) exit(2);
  block[0] = block[size / 2] = block[size - 1] = slot + 1;
  blocks[slot] = block, sizes[slot] = size;
}

static void shuffle(void) {
  for (;;) {
    unsigned word = next(), slot = word % SLOTS;
    size_t size = 1 + ((unsigned)next() >> (7 + (word >> 8) % 25));
    unsigned char *old = blocks[slot];
    if (old && (old[0] != slot + 1 || old[sizes[slot] - 1] != slot + 1)) exit(3);
    switch (word >> 4 & 3) {
    case 0: take(slot, realloc(old, size), old != NULL, size); break;
    case 1: free(old), blocks[slot] = NULL; break;
    case 2: take(slot, calloc(size, 1), 0, size); break;
    case 3:
      free(old), blocks[slot] = NULL;
      take(slot, aligned_alloc(256, size), 0, size);
      if ((uintptr_t)blocks[slot] % 256) exit(4);
    }
  }
}

int main(void) {
  char *volatile block = malloc(24);
  switch (next()) {
  case 0: shuffle();
  case 1: free(block), free(block); break;
  case 2: free(block + 16); break;
  case 3: block = (char *)sizes, free(block); break;
  case 4:
    for (int i = 0, size = next(); i < 300; i++)
      if ((block = malloc(size + i)))
        free(block);
      else
        return show(i), 0;
    break;
  case 5: memset(block, 0xff, 100000); break;
  case 6: show(((char *)calloc(1, 50000))[49999]); break;
  case 7: {
    size_t size = 2;
    char *line = malloc(size), *text;
    show(getline(&line, &size, fmemopen("a long line\n", 12, "r")));
    show(asprintf(&text, "%s", line));
    free(realloc(text, 100)), free(line), free(block);
  }
  }
  return 0;
}
