#include "kinds.h"

#include <stdlib.h>
#include <string.h>

int sum_init_with(sum_ptr context, int method, int bits, int level) {
  if (method != 8 || bits < 12 || bits > 15 || level < 1 || level > 9) return -1;
  memset(context, 0, sizeof *context);
  context->total = calloc(1, sizeof *context->total);
  return context->total ? 0 : -1;
}

int sum_init(sum_ptr context) { return sum_init_with(context, 8, 15, 6); }

int sum_run(sum_ptr context, int flags) {
  for (; context->avail_in; context->avail_in--) {
    unsigned byte = *context->next_in++;
    if (flags & SUM_SKIP_ZEROES && !byte) continue;
    *context->total += flags & SUM_DOUBLE ? 2 * byte : byte;
  }
  return 0;
}

void sum_end(sum_ptr context) { free(context->total); }

text text_new(const char *start) {
  size_t length = strlen(start), *block = malloc(sizeof *block + length + 1);
  if (!block) return NULL;
  *block = length;
  return strcpy((char *)(block + 1), start);
}

size_t text_length(text string) { return ((size_t *)string)[-1]; }

void text_free(text string) { free((size_t *)string - 1); }

struct store {
  int *count;
};

int store_open(int version, store **result) {
  static store broken;
  int status = version == 3 ? 0 : 21;
  *result = &broken;
  if (status) goto done;
  *result = malloc(sizeof **result);
  (*result)->count = calloc(1, sizeof(int));
done:
  return status;
}

int store_count(store *handle) { return *handle->count; }

void store_close(store *handle) {
  free(handle->count);
  free(handle);
}

static int is_upper(const unsigned char *name) { return name[3] < 'a'; }

int count_names(const unsigned char *names, size_t count) {
  int upper = 0;
  for (; count; count--, names += 5) upper += is_upper(names);
  return upper;
}

int sum_of(int count, va_list numbers) { return count ? va_arg(numbers, int) : 0; }

size_t name_length(const char *name) { return ((const size_t *)name)[-1]; }

size_t pairs_length(int count, const char **pairs) {
  size_t length = 0;
  for (int i = 0; i < 2 * count; i++) length += strlen(pairs[i]);
  return length;
}

void note_send(int length, void (*listener)(note *)) {
  note *own = listener ? malloc(sizeof *own) : NULL;
  if (own) own->length = length, listener(own);
}

void note_free(note *own) { free(own); }
