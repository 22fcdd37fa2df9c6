/* A queue of messages, with a planted bug that takes several calls to show.
   slalom run queue.c --api queue.h */
#include <stddef.h>

typedef struct queue queue_t;

/* An empty queue, or NULL if there is no memory. */
queue_t *queue_new(void);
void queue_free(queue_t *queue);

/* Adds a copy of a message. Returns 0, or -1 if there is no memory. */
int queue_push(queue_t *queue, const char *data, size_t size);

/* Adds `count` samples of 16 bits as one message. */
int queue_push_samples(queue_t *queue, const void *samples, size_t count);

/* Removes the oldest message. Returns 0, or -1 if there is none. */
int queue_pop(queue_t *queue);

/* How many pages the messages fill. A page has 512 to 65536 bytes. */
size_t queue_pages(const queue_t *queue, unsigned page_size);
