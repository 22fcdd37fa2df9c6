/* Stores its input in the file SPOOL, reads it back, and compares it with a key in the user's folder. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifndef SPOOL
#define SPOOL "/tmp/spool"
#endif

static void store(const char *path, const char *mode, const uint8_t *data, size_t size) {
  FILE *file = fopen(path, mode);
  if (!file) return;
  fwrite(data, 1, size, file);
  fclose(file);
}

static int load(const char *path, char word[static 8]) {
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  int count = fscanf(file, "%7s", word);
  fclose(file);
  return count == 1;
}

static void unlock(void) {
  char key[8], word[8];
  if (load("data/key", key) && load(SPOOL, word) && strcmp(word, key) == 0) __builtin_trap();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  store(SPOOL, "w", data, size);
  store(SPOOL ".new", "w", data, size);
  store("notes", "a", data, size);
  store("log", "w", data, size);
  unlock();
  remove("data/key");
  return 0;
}
