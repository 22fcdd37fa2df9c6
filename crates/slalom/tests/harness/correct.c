/* Correct functions of many shapes. None may fail on what a generated harness passes. */
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum level { LOW = -5, MIDDLE = 10, HIGH = 1000 };
typedef enum { RED, GREEN, BLUE, COLOUR_COUNT } colour;
typedef const unsigned char octet;

int scalars(bool flag, signed char tiny, uint64_t huge, long double real, enum level level,
            const colour hue) {
  assert(level == LOW || level == MIDDLE || level == HIGH);
  assert(hue < COLOUR_COUNT);
  return flag && tiny == -7 && huge == 1ull << 50 && real > 2 && level == HIGH && hue == BLUE;
}

int text(const char *s, int n, char *out) {
  while (*s && n-- > 0) *out++ = *s++;
  return *s == '!';
}

int bytes(uint8_t count, octet *data, const void *more, size_t more_len, octet key[4]) {
  int sum = key[3];
  for (int i = 0; i < count; i++) sum += data[i];
  return more_len > 2 && ((const char *)more)[more_len - 1] == sum;
}

int wide(const int *a, const int *b, size_t n, int *min, double grid[2][3]) {
  *min = 0;
  for (size_t i = 0; i < n; i++) *min |= a[i] ^ b[i];
  return grid[1][2] > 1;
}

int stated(int n, const short values[n], const char *begin, const char *end) {
  while (begin < end && *begin == ' ') begin++;
  return values[n - 1];
}

int unpack(unsigned char *dest, unsigned long *destLen, octet *source, unsigned long sourceLen) {
  memset(dest, 0, *destLen);
  if (sourceLen < *destLen) *destLen = sourceLen;
  memcpy(dest, source, *destLen);
  return 0;
}

int table(const float *cells, int rows, int cols, int argc, char **argv, char **end) {
  assert(!argv[argc]);
  *end = strchr(argv[argc - 1], '-');
  return cells[rows * cols - 1] > 0;
}

struct point {
  const int x;
  int y : 3;
  unsigned on : 1;
};

typedef struct {
  char name[8];
  struct point corners[2];
  struct {
    short depth;
  } inner;
  struct {
    struct point *points;
    unsigned char n_points;
  };
  char *data;
  size_t len, cap;
  const char *title;
} shape;

int shapes(struct point by_value, const shape *s) {
  assert(strlen(s->name) < sizeof s->name && s->len <= s->cap);
  if (s->n_points > 0 && s->points[s->n_points - 1].x == 9) return (int)strlen(s->title);
  return s->data[s->cap - 1] + by_value.y + s->corners[1].on + s->inner.depth;
}

struct node {
  int value;
  struct node *next, *prev;
};

struct tree {
  struct tree *children[4];
  struct tree *parts;
  int part_count;
};

int links(struct node *list, struct tree *tree) {
  for (; list->next; list = list->next) assert(list->next->prev == list);
  return tree->part_count > 0 && tree->parts[tree->part_count - 1].children[3];
}

struct family {
  struct family *members[3];
  int n_members;
};

int counted(int n, int *result, const struct family *family) {
  if (result) *result = n;
  return n < -1000 && family->n_members == 3 && family->members[2]->n_members;
}

typedef const struct {
  int port;
} options;
typedef struct {
  char *host;
} *handle;

int nameless(options by_value, options *by_pointer, handle h) {
  return by_value.port ^ by_pointer->port ^ (int)strlen(h->host);
}

int visit(const char *path, int (*each)(void *, const char *), void *user) {
  return each(user, path);
}
