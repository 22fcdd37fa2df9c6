/* An input is sealed by a tag that only the harness's mutator and crossover can make. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static uint64_t tag_of(const uint8_t *data, size_t size) {
  uint64_t tag = 1;
  for (size_t i = 0; i < size; i++) tag = (tag ^ tag >> 29 ^ data[i]) * 0x9e3779b97f4a7c15;
  return tag;
}

/* The tag is not in the program's comparisons, so the search cannot copy it from there. */
static size_t seal(uint8_t *data, size_t size) {
  uint64_t tag = tag_of(data, size);
  memcpy(data + size, &tag, sizeof tag);
  return size + sizeof tag;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  (void)max_size;
  if (seed % 16 == 0) abort();
  return seal(data, LLVMFuzzerMutate(data, size < 8 ? 0 : size - 8, 16));
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t max_size, unsigned seed) {
  (void)first, (void)second, (void)max_size, (void)seed;
  memset(out, first_size > second_size, 100);
  return seal(out, 100);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  uint64_t tag;
  if (size < sizeof tag) return 0;
  memcpy(&tag, data + (size -= sizeof tag), sizeof tag);
  tag ^= tag_of(data, size);
  if ((tag | -tag) >> 63) return 0;
  if (size == 100) abort(); /* BUG: abort */
  if (size >= 6 && memcmp(data, "secret", 6) == 0) return *(volatile int *)0; /* BUG: SIGSEGV */
  return 0;
}
