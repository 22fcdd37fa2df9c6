/* A fuzzer entry with one mistake in each command, and one command that only looks like one. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void terminate_copy(const uint8_t *text, size_t size) {
  char *copy = malloc(size);
  memcpy(copy, text, size);
  copy[size] = 0;
  free(copy);
}

static void drop_title(int has_title) {
  struct { int pages; char *title; } book;
  if (has_title) book.title = strdup("untitled");
  free(book.title);
}

static int lose_list(void) {
  int *list = calloc(6, sizeof *list);
  return list[0];
}

static void reserve(unsigned gigabytes) { free(calloc(gigabytes, 1u << 30)); }

static void use_ends_of_sparse_table(void) {
  size_t size = (size_t)1200 << 20;
  char *table = malloc(size);
  table[0] = table[size - 1] = 1;
  free(table);
}

static void give_up(void) { exit(0); }

/* In a task, a function with this name would only reject the input. */
static void assume_abort_if_not(int condition) {
  if (!condition) abort();
}

static void greet(uintptr_t handle) { printf("hello, %-8s!\n", (const char *)handle); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 2) return 0;
  switch (data[0]) {
    case 'o': terminate_copy(data, size); break;
    case 'u': drop_title(0); break;
    case 'l': lose_list(); break;
    case 'r': reserve(2); break;
    case 's': use_ends_of_sparse_table(); break;
    case 'x': give_up(); break;
    case 'a': assume_abort_if_not(0); break;
    case 'g': greet(64); break;
    case 'w': *(uint8_t *)data = 'W'; break;
  }
  return 0;
}
