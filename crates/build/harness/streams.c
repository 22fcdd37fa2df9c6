/* Gives a build without the runtime its streams for real: libc reads them from the kernel.

   A source of values includes this file, after it has defined _GNU_SOURCE. It may call
   __slalom_main many times: each call starts anew. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdlib.h>

#include "../runtime/given.h"

static struct {
  struct bytes streams[SLALOM_STREAMS];
  /* What the run has been given. While a block is listed here, it is no leak. */
  void **blocks;
  size_t block_count, block_room;
  bool has_started;
} given;

static _Noreturn void cannot_give_input(void) {
  perror("slalom: cannot set up the program's input");
  _exit(2);
}

static void *allocate_for_input(size_t size) {
  if (given.has_started) {
    while (given.block_count) free(given.blocks[--given.block_count]);
    given.has_started = false;
  }
  if (given.block_count == given.block_room) {
    given.block_room = 2 * given.block_room + 16;
    given.blocks = realloc(given.blocks, given.block_room * sizeof *given.blocks);
  }
  void *block = malloc(size);
  if (!block || !given.blocks) cannot_give_input();
  return given.blocks[given.block_count++] = block;
}

void *__slalom_stream(uint32_t stream, size_t size) {
  /* A sanitizer lets a program read one byte of an empty block, so that is the end of another. */
  bool is_exact = stream == SLALOM_DATA && size;
  uint8_t *start = allocate_for_input(size + !is_exact);
  if (!is_exact) start[size] = 0;
  given.streams[stream] = (struct bytes){start, size};
  return stream == SLALOM_DATA && !size ? start + 1 : start;
}

/* Works whatever an earlier run has done to stdin. */
static bool redirect_stdin(struct bytes bytes) {
  if (fileno(stdin) < 0) close(STDIN_FILENO);
  return make_real_file(bytes, FILE_DESCRIPTOR) && freopen(FILE_NAME, "r", stdin) &&
         !close(FILE_DESCRIPTOR);
}

void __slalom_start(const char *words, size_t size, int *argc, char ***argv) {
  struct bytes file = given.streams[SLALOM_FILE], input = given.streams[SLALOM_STDIN];
  if (input.start && !redirect_stdin(input)) cannot_give_input();
  if (file.start && !make_real_file(file, FILE_DESCRIPTOR)) cannot_give_input();
  *argv = make_arguments(words, size, given.streams, allocate_for_input, argc);

  /* In a block of its own, an argument has an end that a sanitizer can see. */
  struct bytes searched = given.streams[SLALOM_ARGV];
  for (char **word = *argv; *word; word++)
    if ((uintptr_t)*word - (uintptr_t)searched.start < searched.size)
      *word = fill_in_word(*word, false, allocate_for_input);
  given.has_started = true;
  errno = 0;
}
