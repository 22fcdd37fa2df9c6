/* A correct program whose allocator the C library must use too. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 64, SLOT_SIZE = 1 << 17 };

static _Alignas(16) char slots[SLOTS][SLOT_SIZE];
static char is_taken[SLOTS];

static size_t slot_of(void *block) {
  size_t slot = ((size_t)block - (size_t)slots) / SLOT_SIZE;
  assert(slot < SLOTS && is_taken[slot]);
  return slot;
}

void *malloc(size_t size) {
  for (size_t slot = 0; slot < SLOTS && size <= SLOT_SIZE; slot++)
    if (!is_taken[slot]) return is_taken[slot] = 1, slots[slot];
  return NULL;
}

void free(void *block) {
  if (block) is_taken[slot_of(block)] = 0;
}

void *calloc(size_t count, size_t size) {
  void *block = malloc(count * size);
  return block ? memset(block, 0, count * size) : NULL;
}

void *realloc(void *block, size_t size) {
  if (!block) return malloc(size);
  return size <= SLOT_SIZE ? slots[slot_of(block)] : NULL;
}

int main(void) {
  char *word;
  if (scanf("%ms", &word) != 1) return 1;
  char *copy = strdup(word);
  free(word);
  free(copy);
  return 0;
}
