#include <assert.h>
#include <stdio.h>

int main(void) {
  int verb = getchar();
  if (verb == EOF) return 0;
  if (verb != 'g') return 2;
  int place = getchar();
  assert(place != '~');
  if (place == '/') return 3;
  return 0;
}
