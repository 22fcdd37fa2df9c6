/* The replay build without an executor, for a debugger. It reads the Test-Comp test file that
   SLALOM_TEST names, and leaves signals and system calls alone. */

static _Noreturn void quit(int status, const char *message, const char *detail) {
  fprintf(stderr, "slalom: %s%s\n", message, detail);
  exit(status);
}

/* As under the validators, a test that cannot go on ends well. */
static COLD _Noreturn void finish_standalone(enum ending ending) {
  if (ending == END_INPUT_ENDED) quit(0, "the test has no more values", "");
  if (ending == END_REJECTED) quit(0, "the test breaks an assumption", "");
  quit(2, "cannot set up the program's input", "");
}

static void load_test(void) {
  const char *path = getenv("SLALOM_TEST");
  if (!path) quit(2, "set SLALOM_TEST to the test file that this program is to read", "");
  FILE *file = fopen(path, "r");
  if (!file) quit(2, "cannot open the test file ", path);
  char *text = NULL;
  size_t capacity = 0;
  PROCESS.unread_test = getdelim(&text, &capacity, '\0', file) < 0 ? "" : text;
  fclose(file);
}

/* The text of the next <input> element, if there is one. */
static const char *next_input(void) {
  const char *rest = PROCESS.unread_test;
  while ((rest = strchr(rest, '<'))) {
    const char *tag = rest;
    rest = strstr(tag, has_prefix(tag, "<!--") ? "-->" : ">");
    if (!rest) break;
    if (has_prefix(tag, "<input") && (tag[6] == '>' || isspace((unsigned char)tag[6]))) {
      const char *text = rest + 1;
      while (isspace((unsigned char)*text)) text++;
      return PROCESS.unread_test = text;
    }
  }
  return NULL;
}

/* Takes one character of XML text. */
static char take_character(const char **text) {
  static const struct {
    const char *entity;
    char character;
  } entities[] = {{"&lt;", '<'}, {"&gt;", '>'}, {"&amp;", '&'}, {"&apos;", '\''}, {"&quot;", '"'}};
  for (size_t i = 0; i < sizeof entities / sizeof *entities; i++) {
    if (has_prefix(*text, entities[i].entity)) {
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

typedef unsigned _BitInt(128) uint128;

/* Reads a value in each form that a read can ask for. */
static COLD bool read_literal_from_test(struct slalom_literal *literal) {
  int saved_errno = errno;
  const char *text = next_input(), *quoted = text;
  if (!text) return false;
  /* Nobody reads the log. */
  REPORT.cursor = LOG_START;
  double real = strtod(text, NULL);
  float single = strtof(text, NULL);
  uint128 integer = 0;
  if (take_character(&quoted) == '\'') {
    char character = character_literal(quoted);
    integer = (uint128)character;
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
      integer = real > -0x1p63 && real < 0x1p63 ? (uint128)(int64_t)real : 0;
    } else if (base == 8 && integer != 0) {
      real = (double)(int64_t)integer;
      single = (float)(int64_t)integer;
    }
  }
  *literal = (struct slalom_literal){.low = (uint64_t)integer, .high = (uint64_t)(integer >> 64)};
  memcpy(&literal->double_bits, &real, sizeof real);
  memcpy(&literal->float_bits, &single, sizeof single);
  errno = saved_errno;
  return true;
}
