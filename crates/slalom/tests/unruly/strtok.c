/* Leaves strtok in the middle of a string. */
#include <string.h>

#include "unruly.h"

int main(void) {
  char words[] = "one two three";
  strtok(words, " ");
  if (misbehaves()) return 1;
  return strcmp(strtok(NULL, " "), "two") == 0 ? finish() : 1;
}
