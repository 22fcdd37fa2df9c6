/* A library that reads only what it has written: an archive, and a volume on the caller's device. */
#include <stdlib.h>
#include <string.h>

/* The search cannot see how the C library works this out. */
static unsigned long long seal(const unsigned char *bytes, size_t size) {
  unsigned short state[3] = {1, 2, 3};
  while (size--) state[0] ^= *bytes++, nrand48(state);
  return (unsigned long long)nrand48(state) << 32 | (unsigned long long)nrand48(state);
}

int archive_write(unsigned char *out, size_t capacity, unsigned char level) {
  if (capacity < 17) return -1;
  memset(out, level | 1, 9);
  unsigned long long key = seal(out, 9);
  for (int i = 0; i < 8; i++) out[9 + i] = (unsigned char)("ARCHIVE!"[i] ^ key >> 8 * i);
  return 17;
}

int archive_read(const unsigned char *in, size_t size) {
  unsigned char magic[8];
  if (size < 17) return -1;
  unsigned long long key = seal(in, 9);
  for (int i = 0; i < 8; i++) magic[i] = (unsigned char)(in[9 + i] ^ key >> 8 * i);
  if (seal(magic, 8) != seal((const unsigned char *)"ARCHIVE!", 8)) return -1;
  return 100 / (in[0] - in[8]);
}

struct device {
  int (*read)(void *context, unsigned block, unsigned offset, void *buffer, unsigned size);
  int (*write)(void *context, unsigned block, unsigned offset, const void *buffer, unsigned size);
  unsigned serial;
};

int volume_format(const struct device *device) {
  unsigned long long label = seal((const unsigned char *)&device->serial, sizeof device->serial);
  return device->serial < 1000 ? -1 : device->write(NULL, 3, 16, &label, sizeof label);
}

int volume_check(const struct device *device) {
  unsigned long long label, own = seal((const unsigned char *)&device->serial, sizeof device->serial);
  if (device->read(NULL, 3, 16, &label, sizeof label)) return -1;
  if (seal((unsigned char *)&label, sizeof label) != seal((unsigned char *)&own, sizeof own)) return -1;
  return malloc(device->serial % 8 + 1) ? 0 : -1;
}
