/* A libFuzzer entry that decodes a run-length coded image. A run can pass the end of the image.

   slalom run examples/image.c --sanitize address */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 8, MAX_SIDE = 64 };

static unsigned little_endian(const uint8_t *bytes) { return bytes[0] | bytes[1] << 8; }

/* A code below 128 is followed by that many pixels, and a higher one by a pixel to repeat. */
static int unpack(const uint8_t *next, const uint8_t *end, uint8_t *pixels, size_t count) {
  for (size_t done = 0; done < count;) {
    if (end - next < 2) return -1;
    size_t code = *next++, length = code & 127;
    if (code < 128) {
      if (length > (size_t)(end - next) || length > count - done) return -1;
      memcpy(pixels + done, next, length);
      next += length;
    } else {
      memset(pixels + done, *next++, length);
    }
    done += length;
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < HEADER || memcmp(data, "RLE1", 4) != 0) return -1;
  unsigned width = little_endian(data + 4), height = little_endian(data + 6);
  if (width == 0 || width > MAX_SIDE || height == 0 || height > MAX_SIDE) return -1;
  uint8_t *pixels = malloc(width * height);
  if (pixels) unpack(data + HEADER, data + size, pixels, width * height);
  free(pixels);
  return 0;
}
