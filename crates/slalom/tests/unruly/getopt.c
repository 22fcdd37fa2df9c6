/* The goal needs getopt to start afresh, though each execution leaves it within a word. */
#include <unistd.h>

#include "unruly.h"

int main(void) {
  char *words[] = {"program", "-x", "-ab", NULL};
  if (getopt(3, words, "abx") != 'x' || getopt(3, words, "abx") != 'a') return 1;
  return finish();
}
