/* Reading bytes, blocks and lines from a FILE. */

/* How large libc makes a line's first block, and the least buffer whose size it reads in. */
enum { FIRST_LINE_SIZE = 120, LEAST_BLOCK = 128 };

int HOOK(getc)(FILE *file) {
  struct reader *reader = reader_or_dirty(file);
  if (!reader) return note_byte(file, getc(file));
  struct bytes next = peek(reader);
  if (!next.size) return EOF;
  consume(reader, 1);
  if (__slalom_shadow_result) __slalom_shadow_result(next.start);
  return *next.start;
}

int HOOK(getchar)(void) { return HOOK(getc)(stdin); }

ALIAS(fgetc, getc)
ALIAS(getc_unlocked, getc)
ALIAS(fgetc_unlocked, getc)
ALIAS(_IO_getc, getc)
/* What `getc_unlocked` calls, where it is a macro, when libc's buffer is empty. */
ALIAS(__uflow, getc)
ALIAS(getchar_unlocked, getchar)

int HOOK(ungetc)(int byte, FILE *file) {
  if (byte == EOF) return EOF;
  struct reader *reader = find_reader(file);
  if (!reader || reader->pushed_count == MAX_PUSHED) return make_dirty(), ungetc(byte, file);
  if (!reader->pushed_count && reader->next > reader->base && reader->next[-1] == (uint8_t)byte)
    reader->next--;
  else
    reader->pushed[MAX_PUSHED - ++reader->pushed_count] = (uint8_t)byte;
  file->_flags &= ~_IO_EOF_SEEN;
  return (uint8_t)byte;
}

/* libc reads whole blocks past its buffer, unless the FILE is in memory. */
static size_t read_bytes(struct reader *reader, uint8_t *to, size_t size) {
  size_t done = 0, block = reader->buffer_size;
  while (done < size) {
    size_t wanted = size - done;
    struct bytes got;
    if (!waiting(reader).size && wanted >= block && reader->source->stream) {
      got = fetch(reader, block < LEAST_BLOCK ? wanted : wanted - wanted % block);
    } else {
      got = peek(reader);
      consume(reader, got.size = least(got.size, wanted));
    }
    if (!got.size) break;
    hand_out(to + done, got.start, got.size);
    done += got.size;
  }
  return done;
}

size_t HOOK(fread)(void *to, size_t size, size_t count, FILE *file) {
  size_t wanted = size * count, got;
  if (!wanted) return 0;
  struct reader *reader = can_read(to, wanted) ? find_reader(file) : NULL;
  if (reader) {
    got = read_bytes(reader, to, wanted);
  } else {
    make_dirty();
    got = fread(to, 1, wanted, file);
    note_read(file, -1, UNKNOWN_OFFSET, to, (ssize_t)got);
  }
  return got == wanted ? count : got / size;
}

size_t HOOK(__fread_chk)(void *to, size_t room, size_t size, size_t count, FILE *file) {
  size_t wanted;
  check_room(!__builtin_mul_overflow(size, count, &wanted) && wanted <= room);
  return HOOK(fread)(to, size, count, file);
}

ALIAS(fread_unlocked, fread)
ALIAS(__fread_unlocked_chk, __fread_chk)

/* Takes up to `most` of the next bytes, and none after a delimiter. */
static struct bytes take_piece(struct reader *reader, int delimiter, size_t most, bool *is_last) {
  struct bytes piece = peek(reader);
  piece.size = least(piece.size, most);
  const uint8_t *end = piece.size ? memchr(piece.start, delimiter, piece.size) : NULL;
  if (end) piece.size = (size_t)(end + 1 - piece.start);
  *is_last = end || !piece.size;
  consume(reader, piece.size);
  return piece;
}

/* Reads a line of at most `most` bytes, ends it with a zero if it has any, and returns how many. */
static size_t read_line(struct reader *reader, char *line, size_t most) {
  size_t length = 0;
  for (bool is_last = false; !is_last && length < most;) {
    struct bytes piece = take_piece(reader, '\n', most - length, &is_last);
    hand_out(line + length, piece.start, piece.size);
    length += piece.size;
  }
  if (length) hand_out(line + length, "", 1);
  return length;
}

char *HOOK(fgets)(char *line, int size, FILE *file) {
  if (size <= 0) return NULL;
  if (size == 1) return hand_out(line, "", 1), line;
  struct reader *reader = reader_or_dirty(file);
  if (reader) return read_line(reader, line, (size_t)size - 1) ? line : NULL;
  if (!fgets(line, size, file)) return NULL;
  note_read(file, -1, UNKNOWN_OFFSET, line, (ssize_t)strlen(line));
  return line;
}

char *__fgets_chk(char *line, size_t room, int size, FILE *file);

char *HOOK(__fgets_chk)(char *line, size_t room, int size, FILE *file) {
  if (size > 1 && (size_t)size <= room) return HOOK(fgets)(line, size, file);
  return make_dirty(), __fgets_chk(line, room, size, file);
}

ALIAS(fgets_unlocked, fgets)
ALIAS(__fgets_unlocked_chk, __fgets_chk)

/* libc's own is not called, since the linker warns about it. */
char *HOOK(gets)(char *line) {
  int byte = HOOK(getchar)();
  if (byte == EOF) return NULL;
  struct reader *reader = find_reader(stdin);
  size_t length = 0;
  if (reader) {
    HOOK(ungetc)(byte, stdin);
    bool is_last = false;
    while (!is_last) {
      struct bytes piece = take_piece(reader, '\n', SIZE_MAX, &is_last);
      piece.size -= is_last && piece.size;
      hand_out(line + length, piece.start, piece.size);
      length += piece.size;
    }
  } else {
    for (; byte != EOF && byte != '\n'; byte = getchar()) line[length++] = (char)byte;
  }
  hand_out(line + length, "", 1);
  return line;
}

static bool grow_line(char **line, size_t *room, size_t length, size_t needed) {
  if (needed <= *room) return true;
  if (needed < 2 * *room) needed = 2 * *room;
  char *old = *line, *moved = reallocate_for_program(old, needed);
  if (!moved) return false;
  if (__slalom_shadow_copy && moved != old) __slalom_shadow_copy(moved, old, length);
  *line = moved, *room = needed;
  return true;
}

ssize_t HOOK(getdelim)(char **line, size_t *room, int delimiter, FILE *file) {
  struct reader *reader = line && room ? find_reader(file) : NULL;
  if (!reader) {
    make_dirty();
    if (line) *line = move_to_libc(*line);
    ssize_t length = getdelim(line, room, delimiter, file);
    return length < 0 ? length : note_read(file, -1, UNKNOWN_OFFSET, *line, length);
  }
  if (!*line || !*room) {
    *room = FIRST_LINE_SIZE;
    if (!(*line = reallocate_for_program(NULL, *room))) return -1;
  }
  size_t length = 0;
  for (bool is_last = false; !is_last;) {
    struct bytes piece = take_piece(reader, delimiter, SIZE_MAX, &is_last);
    if (!grow_line(line, room, length, length + piece.size + 1)) return -1;
    hand_out(*line + length, piece.start, piece.size);
    length += piece.size;
  }
  if (!length) return -1;
  hand_out(*line + length, "", 1);
  return (ssize_t)length;
}

ssize_t HOOK(getline)(char **line, size_t *room, FILE *file) {
  return HOOK(getdelim)(line, room, '\n', file);
}

ALIAS(__getdelim, getdelim)
