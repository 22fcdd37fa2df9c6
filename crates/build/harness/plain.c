/* Feeds a plain build the values of the Test-Comp test file that SLALOM_TEST names. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../runtime/abi.h"
#include "streams.c"

/* The part of the test file that has not been read. */
static const char *rest;

static _Noreturn void stop(int status, const char *message, const char *detail) {
  fprintf(stderr, "slalom: %s%s\n", message, detail);
  exit(status);
}

static void load_test(void) {
  const char *path = getenv("SLALOM_TEST");
  if (!path) stop(2, "set SLALOM_TEST to the test file that this program is to read", "");
  FILE *file = fopen(path, "r");
  if (!file) stop(2, "cannot open the test file ", path);
  char *text = NULL;
  size_t capacity = 0;
  rest = getdelim(&text, &capacity, '\0', file) < 0 ? "" : text;
  fclose(file);
}

static int starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* The text of the next <input> element. As under the validators, the run ends if there is none. */
static const char *next_input(void) {
  if (!rest) load_test();
  while ((rest = strchr(rest, '<'))) {
    const char *tag = rest;
    rest = strstr(tag, starts_with(tag, "<!--") ? "-->" : ">");
    if (!rest) break;
    if (starts_with(tag, "<input") && (tag[6] == '>' || isspace((unsigned char)tag[6]))) {
      const char *text = rest + 1;
      while (isspace((unsigned char)*text)) text++;
      return text;
    }
  }
  rest = "";
  stop(0, "the test has no more values", "");
}

/* Takes one character of XML text. */
static char take_character(const char **text) {
  static const struct {
    const char *entity;
    char character;
  } entities[] = {{"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}, {"&apos;", '\''}, {"&quot;", '"'}};
  for (size_t i = 0; i < sizeof entities / sizeof *entities; i++) {
    if (starts_with(*text, entities[i].entity)) {
      *text += strlen(entities[i].entity);
      return entities[i].character;
    }
  }
  return **text ? *(*text)++ : '\0';
}

/* The value of a character literal, given what follows its opening quote. */
static char character_literal(const char *text) {
  static const char escapes[] = "abfnrtv";
  char first = take_character(&text);
  if (first != '\\') return first;
  if (*text == 'x') return (char)strtol(text + 1, NULL, 16);
  if (isdigit((unsigned char)*text)) return (char)strtol(text, NULL, 8);
  char escaped = take_character(&text);
  const char *known = strchr(escapes, escaped);
  return known ? "\a\b\f\n\r\t\v"[known - escapes] : escaped;
}

static unsigned digit_value(char digit) {
  int letter = tolower((unsigned char)digit);
  if (isdigit(letter)) return (unsigned)(letter - '0');
  return isxdigit(letter) ? (unsigned)(letter - 'a' + 10) : 16;
}

typedef unsigned _BitInt(128) wide;

/* Reads a value in each form that a read can ask for. */
static struct slalom_literal next_literal(void) {
  int saved_errno = errno;
  const char *text = next_input(), *quoted = text;
  double real = strtod(text, NULL);
  float single = strtof(text, NULL);
  wide integer = 0;
  if (take_character(&quoted) == '\'') {
    char character = character_literal(quoted);
    integer = (wide)character;
    real = single = character;
  } else {
    int negative = *text == '-';
    if (negative || *text == '+') text++;
    unsigned base = *text != '0' ? 10 : tolower((unsigned char)text[1]) == 'x' ? 16 : 8;
    if (base == 16) text += 2;
    for (; digit_value(*text) < base; text++) integer = integer * base + digit_value(*text);
    int is_real = *text && strchr(".eEpP", *text);
    if (negative) integer = -integer;
    if (is_real) {
      integer = real > -0x1p63 && real < 0x1p63 ? (wide)(int64_t)real : 0;
    } else if (base == 8 && integer != 0) {
      real = (double)(int64_t)integer;
      single = (float)(int64_t)integer;
    }
  }
  struct slalom_literal literal = {.low = (uint64_t)integer, .high = (uint64_t)(integer >> 64)};
  memcpy(&literal.double_bits, &real, sizeof real);
  memcpy(&literal.float_bits, &single, sizeof single);
  errno = saved_errno;
  return literal;
}

uint64_t __slalom_read(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader) {
  (void)outcome, (void)context, (void)reader;
  struct slalom_literal literal = next_literal();
  switch (type) {
  case SLALOM_BOOL: return (literal.low | literal.high) != 0;
  case SLALOM_F32: return literal.float_bits;
  case SLALOM_F64: return literal.double_bits;
  default: return literal.low;
  }
}

void __slalom_read128(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader, void *to) {
  (void)outcome, (void)context, (void)type, (void)reader;
  struct slalom_literal literal = next_literal();
  memcpy(to, &literal, 16);
}

void __slalom_read_memory(uint32_t outcome, uint32_t context, uint32_t reader, void *to, size_t size) {
  (void)outcome, (void)context, (void)reader;
  for (size_t i = 0; i < size; i++) ((unsigned char *)to)[i] = (unsigned char)next_literal().low;
}

void __VERIFIER_assume(int holds) {
  if (!holds) stop(0, "the test breaks an assumption", "");
}

uint64_t __slalom_read_length(uint32_t outcome, uint32_t context, size_t max, uint32_t reader) {
  uint32_t length = (uint32_t)__slalom_read(outcome, context, SLALOM_U32, reader);
  return length < max ? length : max;
}

/* A program with no streams and no arguments has no adapter, and its own `main` replaces this. */
#pragma weak __slalom_main
__attribute__((weak)) int main(int argc, char **argv, char **envp) {
  return __slalom_main(argc, argv, envp);
}
