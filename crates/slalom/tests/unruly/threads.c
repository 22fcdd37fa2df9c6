/* Joins one thread, and leaves another behind. */
#include <pthread.h>
#include <unistd.h>

#include "unruly.h"

static void *count(void *total) {
  for (int i = 0; i < 100; i++) ++*(int *)total;
  return NULL;
}

static void *linger(void *unused) {
  for (;;) pause();
  return unused;
}

int main(void) {
  pthread_t thread;
  int total = 0;
  if (pthread_create(&thread, NULL, count, &total) != 0) return 1;
  pthread_join(thread, NULL);
  if (misbehaves()) pthread_create(&thread, NULL, linger, NULL);
  return total == 100 ? finish() : 1;
}
