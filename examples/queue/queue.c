#include "queue.h"

#include <stdlib.h>
#include <string.h>

struct message {
  struct message *next;
  size_t size;
  char data[];
};

struct queue {
  struct message *first, *last;
  size_t bytes;
};

queue_t *queue_new(void) { return calloc(1, sizeof(queue_t)); }

void queue_free(queue_t *queue) {
  while (queue->first) queue_pop(queue);
  free(queue);
}

int queue_push(queue_t *queue, const char *data, size_t size) {
  struct message *message = malloc(sizeof *message + size);
  if (!message) return -1;
  message->next = NULL;
  message->size = size;
  memcpy(message->data, data, size);
  if (queue->last) queue->last->next = message;
  if (!queue->first) queue->first = message;
  queue->last = message;
  queue->bytes += size;
  return 0;
}

int queue_push_samples(queue_t *queue, const void *samples, size_t count) {
  return queue_push(queue, samples, 2 * count);
}

int queue_pop(queue_t *queue) {
  struct message *message = queue->first;
  if (!message) return -1;
  queue->first = message->next; /* BUG: `last` still points at the only message */
  queue->bytes -= message->size;
  free(message);
  return 0;
}

size_t queue_pages(const queue_t *queue, unsigned page_size) {
  return (queue->bytes + page_size - 1) / page_size;
}
