/* Reads the records of a small archive format. Four bugs are planted in it, each marked BUG.

   An archive is "ARC1", a command, a length, that many bytes, and a 16-bit checksum of them. */
#include "archive.h"

#include <stdlib.h>
#include <string.h>

enum { HEADER_SIZE = 6, CHECKSUM_SIZE = 2, NAME_SIZE = 24 };

struct entry {
  int size;
  int links;
};

static unsigned checksum(const unsigned char *bytes, size_t size) {
  unsigned sum = 0;
  for (size_t i = 0; i < size; i++) sum = (sum * 31 + bytes[i]) & 0xffff;
  return sum;
}

static int read_name(const unsigned char *body, size_t size) {
  char *name = calloc(NAME_SIZE, 1);
  if (!name) return -1;
  memcpy(name, body, size); /* BUG: heap-buffer-overflow */
  int is_hidden = name[0] == '.';
  free(name);
  return is_hidden;
}

static int unlink_entry(const unsigned char *body, size_t size) {
  struct entry *entry = malloc(sizeof *entry);
  if (!entry) return -1;
  *entry = (struct entry){(int)size, size ? body[0] : 2};
  int is_last = --entry->links == 0;
  if (is_last) free(entry);
  int freed_bytes = entry->size; /* BUG: use-after-free */
  if (!is_last) free(entry);
  return freed_bytes;
}

static int padded_size(const unsigned char *body, size_t size) {
  int stated;
  if (size < sizeof stated) return -1;
  memcpy(&stated, body, sizeof stated);
  return (stated + 7) / 8; /* BUG: signed-integer-overflow */
}

static int count_chunks(const unsigned char *body, size_t size) {
  unsigned chunks = 0;
  size_t at = 0;
  while (at < size) { /* BUG: hang */
    at += body[at];
    chunks++;
  }
  return (int)chunks;
}

int archive_read(const unsigned char *data, size_t size) {
  if (size < HEADER_SIZE + CHECKSUM_SIZE || memcmp(data, "ARC1", 4) != 0) return -1;
  const unsigned char *body = data + HEADER_SIZE;
  size_t length = data[5];
  if (length > size - HEADER_SIZE - CHECKSUM_SIZE) return -1;
  if (checksum(body, length) != (unsigned)(body[length] | body[length + 1] << 8)) return -1;
  switch (data[4]) {
  case 'N': return read_name(body, length);
  case 'U': return unlink_entry(body, length);
  case 'P': return padded_size(body, length);
  case 'C': return count_chunks(body, length);
  default: return -1;
  }
}
