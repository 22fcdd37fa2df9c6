/* A recursive-descent calculator. It checks `/` for a zero divisor, and forgets `%`. */
extern char __VERIFIER_nondet_char(void);

enum { LENGTH = 16, MAX_DEPTH = 3 };

struct parser {
  const char *next;
  int depth, failed;
};

static unsigned sum(struct parser *parser);

static int accept(struct parser *parser, char token) {
  while (*parser->next == ' ') parser->next++;
  if (*parser->next != token) return 0;
  parser->next++;
  return 1;
}

static unsigned fail(struct parser *parser) {
  parser->failed = 1;
  return 1;
}

static unsigned number(struct parser *parser) {
  const char *start = parser->next;
  unsigned value = 0;
  while (*parser->next >= '0' && *parser->next <= '9') {
    value = 10 * value + (unsigned)(*parser->next++ - '0');
  }
  return parser->next == start ? fail(parser) : value;
}

static unsigned factor(struct parser *parser) {
  if (accept(parser, '-')) return -factor(parser);
  if (!accept(parser, '(')) return number(parser);
  if (++parser->depth > MAX_DEPTH) return fail(parser);
  unsigned value = sum(parser);
  parser->depth--;
  return accept(parser, ')') ? value : fail(parser);
}

static unsigned product(struct parser *parser) {
  unsigned value = factor(parser);
  while (!parser->failed) {
    if (accept(parser, '*')) {
      value *= factor(parser);
    } else if (accept(parser, '/')) {
      unsigned divisor = factor(parser);
      value = divisor == 0 ? fail(parser) : value / divisor;
    } else if (accept(parser, '%')) {
      value %= factor(parser);
    } else {
      break;
    }
  }
  return value;
}

static unsigned sum(struct parser *parser) {
  unsigned value = product(parser);
  while (!parser->failed) {
    if (accept(parser, '+')) {
      value += product(parser);
    } else if (accept(parser, '-')) {
      value -= product(parser);
    } else {
      break;
    }
  }
  return value;
}

int main(void) {
  char text[LENGTH + 1] = {0};
  for (int i = 0; i < LENGTH; i++) text[i] = __VERIFIER_nondet_char();
  struct parser parser = {.next = text};
  unsigned value = sum(&parser);
  if (parser.failed || *parser.next != '\0') return 2;
  return value == 42;
}
