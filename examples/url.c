// slalom run examples/url.c --function url_decode --sanitize address
#include <stdlib.h>
#include <string.h>

static int digit(char c) { return c <= '9' ? c - '0' : (c | 32) - 'a' + 10; }

/* Returns a copy of `text` with each %XX replaced by its byte. */
char *url_decode(const char *text) {
  char *copy = malloc(strlen(text) + 1), *out = copy;
  if (!copy) return NULL;
  for (; *text; text++) {
    if (*text == '%') {
      *out++ = (char)(16 * digit(text[1]) + digit(text[2]));
      text += 2;
    } else {
      *out++ = *text == '+' ? ' ' : *text;
    }
  }
  *out = 0;
  return copy;
}
