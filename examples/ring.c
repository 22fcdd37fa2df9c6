/* A harness written by hand: any sequence of operations on a ring buffer, checked against a
   count. A write that wraps around copies one byte too many. */
#include <assert.h>
#include <slalom.h>
#include <string.h>

struct ring {
  unsigned char *bytes;
  size_t capacity, start, used;
};

static size_t ring_write(struct ring *ring, const unsigned char *data, size_t size) {
  size_t end = (ring->start + ring->used) % ring->capacity, first = ring->capacity - end;
  if (size > ring->capacity - ring->used) return 0;
  if (size <= first) {
    memcpy(ring->bytes + end, data, size);
  } else {
    memcpy(ring->bytes + end, data, first + 1);
    memcpy(ring->bytes, data + first, size - first);
  }
  ring->used += size;
  return size;
}

static void ring_drop(struct ring *ring, size_t size) {
  ring->start = (ring->start + size) % ring->capacity;
  ring->used -= size;
}

int main(void) {
  struct ring ring = {0};
  size_t expected = 0;
  ring.capacity = slalom_urange(1, 64);
  ring.bytes = slalom_alloc(ring.capacity);
  while (slalom_bool()) {
    size_t dropped = slalom_uchar(), size;
    unsigned char *data = slalom_buffer(&size, 100);
    slalom_assume(dropped <= expected);
    ring_drop(&ring, dropped);
    expected += ring_write(&ring, data, size) - dropped;
    assert(ring.used == expected);
  }
  return 0;
}
