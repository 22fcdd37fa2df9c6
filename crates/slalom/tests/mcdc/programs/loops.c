/* Decisions of loops, on standard input. */
#include <stdio.h>
#include <string.h>

int main(void) {
  char line[32] = {0};
  size_t size = fread(line, 1, sizeof line - 1, stdin), at = 0;
  int count = 0;
  while (at < size && (line[at] == ' ' || line[at] == '\t')) at++;
  for (; line[at] >= '0' && line[at] <= '9' && count < 3; at++) count++;
  do {
    count++;
  } while (at < size && line[at++] == '+');
  if ((count > 4 || line[0] == '#') && (!strcmp(line + at, "end") || line[at] == ';')) return 1;
  return 0;
}
