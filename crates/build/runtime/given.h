/* What a program is given at its start. The runtime and the plain build share this. */
#ifndef SLALOM_GIVEN_H
#define SLALOM_GIVEN_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi.h"

/* The file's name is that of a descriptor, so it is the same everywhere and leaves nothing behind.
 */
#define FILE_DESCRIPTOR 63
#define FILE_NAME "/dev/fd/63"
#define PROGRAM_NAME "program"

/* A stream. One that was not asked for has no `start`. */
struct bytes {
  uint8_t *start;
  size_t size;
};

/* Makes a regular file in memory that holds `bytes`, as the descriptor `number`. */
static inline bool make_real_file(struct bytes bytes, int number) {
  int made = memfd_create("input", 0);
  if (made < 0) return false;
  for (size_t done = 0; done < bytes.size;) {
    ssize_t count = write(made, bytes.start + done, bytes.size - done);
    if (count <= 0) return false;
    done += (size_t)count;
  }
  if (lseek(made, 0, SEEK_SET)) return false;
  return made == number || (dup2(made, number) == number && !close(made));
}

/* A copy of a fixed argument, with the file's name for each `@@` if there is a file. */
static inline char *fill_in_word(const char *word, bool has_file, void *(*allocate)(size_t)) {
  size_t size = strlen(word) + 1;
  for (const char *at = word; has_file && (at = strstr(at, "@@")); at += 2)
    size += strlen(FILE_NAME) - 2;
  char *copy = allocate(size), *end = copy;
  for (const char *mark; has_file && (mark = strstr(word, "@@")); word = mark + 2)
    end = stpcpy(mempcpy(end, word, (size_t)(mark - word)), FILE_NAME);
  strcpy(end, word);
  return copy;
}

/* The program's name, the fixed words, the searched ones, and the file unless a word has named it.
   The searched ones stay where they are: a zero byte must follow their stream. */
static inline char **make_arguments(const char *words, size_t size, const struct bytes *streams,
                                    void *(*allocate)(size_t), int *argc) {
  char *searched = (char *)streams[SLALOM_ARGV].start;
  size_t searched_size = streams[SLALOM_ARGV].size, most = 4;
  for (size_t i = 0; i < size; i++) most += !words[i];
  for (size_t i = 0; i < searched_size; i++) most += !searched[i];

  bool has_file = streams[SLALOM_FILE].start, is_named = false;
  char **list = allocate(most * sizeof *list), **end = list;
  *end++ = fill_in_word(PROGRAM_NAME, false, allocate);
  for (size_t i = 0; i < size; i += strlen(words + i) + 1) {
    is_named |= strstr(words + i, "@@") != NULL;
    *end++ = fill_in_word(words + i, has_file, allocate);
  }
  for (size_t i = 0; i < searched_size; i += strlen(searched + i) + 1) *end++ = searched + i;
  if (has_file && !is_named) *end++ = fill_in_word(FILE_NAME, false, allocate);
  *end = NULL;
  *argc = (int)(end - list);
  return list;
}

#endif
