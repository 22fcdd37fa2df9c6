/* What the formula build adds to the runtime: notes in the event log.

   A note is an event at a site past the program's last. crates/compile/src/script.rs says what each
   kind holds. Notes do not count against the run's steps, and have a budget of their own. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "abi.h"
#include "protocol.h"

enum note {
  NOTE_VALUE,
  NOTE_ENTER,
  NOTE_MARK,
  NOTE_COPY,
  NOTE_RESULT,
  NOTE_INPUT,
  NOTE_TABLE,
  NOTE_END
};

/* The module defines the outcome of the first kind of note, and the budget. */
extern const uint32_t __slalom_note_outcome, __slalom_note_budget;

/* The cursor is the report's first field. */
extern volatile struct report report __asm__("__slalom_cursor");

/* The module stores here a value that no argument can hold. */
_Alignas(16) uint64_t __slalom_note_slot[2];

static uint32_t notes;

static void note(enum note kind, size_t size, uint64_t left, uint64_t right) {
  if (notes == __slalom_note_budget) return;
  if (++notes == __slalom_note_budget) kind = NOTE_END;
  if (report.cursor >= report.limit) __slalom_flush();
  __slalom_record64(__slalom_note_outcome + kind, (uint32_t)size, left, right);
  report.counted += sizeof(struct slalom_event);
}

/* The executor has added the budget to the steps, so that it accepts that many more events. */
void __slalom_note_start(void) {
  notes = 0;
  report.steps_left -= __slalom_note_budget;
  __slalom_flush();
}

void __slalom_note32(uint32_t value) { note(NOTE_VALUE, 0, value, 0); }

void __slalom_note64(uint64_t value) { note(NOTE_VALUE, 0, value, 0); }

void __slalom_note_stored(void) {
  note(NOTE_VALUE, 0, __slalom_note_slot[0], __slalom_note_slot[1]);
  memset(__slalom_note_slot, 0, sizeof __slalom_note_slot);
}

void __slalom_note_enter(uint32_t routine) { note(NOTE_ENTER, 0, routine, 0); }

void __slalom_note_mark(uint32_t routine, uint32_t step) { note(NOTE_MARK, 0, routine, step); }

/* The tables of <ctype.h> have an entry for each value of a signed or an unsigned char. */
static void note_character_table(const void *zeroth, size_t entry) {
  const char *start = (const char *)zeroth - 128 * entry;
  for (size_t done = 0; done < 384 * entry; done += sizeof(uint64_t)) {
    uint64_t bytes;
    memcpy(&bytes, start + done, sizeof bytes);
    note(NOTE_TABLE, done, (uintptr_t)start, bytes);
  }
}

void __slalom_note_character_tables(void) {
  note_character_table(*__ctype_b_loc(), sizeof **__ctype_b_loc());
  note_character_table(*__ctype_tolower_loc(), sizeof **__ctype_tolower_loc());
  note_character_table(*__ctype_toupper_loc(), sizeof **__ctype_toupper_loc());
}

void __slalom_shadow_input(void *to, size_t count) { note(NOTE_INPUT, count, (uintptr_t)to, 0); }

/* ---- Reading a stream ----

   The build sends a call of NAME to __slalom_traced_NAME where that is defined. It makes the real
   call, and notes which of the stream's bytes that has given to the program. */

#define TRACED(name) __slalom_traced_##name
#define ALIAS(name, other) \
  extern __typeof__(TRACED(other)) TRACED(name) __attribute__((alias("__slalom_traced_" #other)));

/* The latest files that `fmemopen` has made. */
static struct {
  FILE *file;
  const uint8_t *start;
  size_t size;
} memories[8];
static unsigned memory_count;

FILE *TRACED(fmemopen)(void *start, size_t size, const char *mode) {
  FILE *file = fmemopen(start, size, mode);
  for (size_t i = 0; i < sizeof memories / sizeof *memories; i++)
    if (memories[i].file == file) memories[i].file = NULL;
  size_t index = memory_count++ % (sizeof memories / sizeof *memories);
  memories[index].file = start ? file : NULL;
  memories[index].start = start, memories[index].size = size;
  return file;
}

/* The latest files that one `pwrite` has filled, as a generated harness does for a `FILE *`. */
static struct {
  uint64_t inode;
  const uint8_t *start;
  size_t size;
} written[8];
static unsigned written_count;

static uint64_t inode_of(int number) {
  struct stat64 status;
  return fstat64(number, &status) ? 0 : status.st_ino;
}

ssize_t TRACED(pwrite)(int number, const void *start, size_t size, off_t offset) {
  ssize_t count = pwrite(number, start, size, offset);
  if (count <= 0 || offset) return count;
  size_t index = written_count++ % (sizeof written / sizeof *written);
  written[index].inode = inode_of(number);
  written[index].start = start, written[index].size = (size_t)count;
  return count;
}

/* Where the `count` bytes before `end` of such a file came from, if that is still mapped. */
static const uint8_t *written_origin(int number, int64_t end, size_t count) {
  uint64_t inode = written_count ? inode_of(number) : 0;
  for (size_t i = 0; inode && i < sizeof written / sizeof *written; i++) {
    if (written[i].inode != inode || end < (int64_t)count || end > (int64_t)written[i].size)
      continue;
    const uint8_t *from = written[i].start + end - count;
    size_t before = (uintptr_t)from % (size_t)getpagesize();
    if (!msync((void *)(from - before), before + count, MS_ASYNC)) return from;
  }
  return NULL;
}

/* Where the `count` bytes are kept that have just been read from `file`, or if that is null from
   the descriptor. `end` is the offset after them, or negative if the kernel has to be asked. */
static const uint8_t *origin(FILE *file, int number, int64_t end, const void *bytes, size_t count) {
  int saved_errno = errno;
  if (end < 0) end = file ? ftello64(file) : lseek64(number, 0, SEEK_CUR);
  if (file) number = fileno(file);
  const uint8_t *from = __slalom_origin(number, end, count);
  if (!from) from = written_origin(number, end, count);
  for (size_t i = 0; file && !from && i < sizeof memories / sizeof *memories; i++)
    if (memories[i].file == file && end >= (int64_t)count && end <= (int64_t)memories[i].size)
      from = memories[i].start + end - count;
  errno = saved_errno;
  return from && !memcmp(from, bytes, count) ? from : NULL;
}

static void note_copy(const void *to, const void *from, size_t size) {
  note(NOTE_COPY, size, (uintptr_t)to, (uintptr_t)from);
}

static ssize_t note_read(FILE *file, int number, int64_t end, const void *to, ssize_t count) {
  const uint8_t *from = count > 0 ? origin(file, number, end, to, (size_t)count) : NULL;
  if (from) note_copy(to, from, (size_t)count);
  return count;
}

static void note_line(FILE *file, const char *line, size_t length) {
  note_read(file, -1, -1, line, (ssize_t)length);
  note_copy(line + length, "", 1);
}

int TRACED(getc)(FILE *file) {
  int byte = getc(file);
  const uint8_t *from = byte == EOF ? NULL : origin(file, -1, -1, &(uint8_t){(uint8_t)byte}, 1);
  if (from) note(NOTE_RESULT, 0, (uintptr_t)from, 0);
  return byte;
}

int TRACED(getchar)(void) { return TRACED(getc)(stdin); }

size_t TRACED(fread)(void *to, size_t size, size_t count, FILE *file) {
  size_t got = fread(to, 1, size * count, file);
  note_read(file, -1, -1, to, (ssize_t)got);
  return size ? got / size : 0;
}

char *TRACED(fgets)(char *line, int size, FILE *file) {
  /* The line may hold zero bytes, so only the offsets tell its length. */
  int saved_errno = errno;
  int64_t start = ftello64(file);
  errno = saved_errno;
  if (!fgets(line, size, file)) return NULL;
  if (start >= 0) note_line(file, line, (size_t)(ftello64(file) - start));
  return line;
}

ssize_t TRACED(getdelim)(char **line, size_t *room, int delimiter, FILE *file) {
  ssize_t length = getdelim(line, room, delimiter, file);
  if (length > 0) note_line(file, *line, (size_t)length);
  return length;
}

ssize_t TRACED(getline)(char **line, size_t *room, FILE *file) {
  return TRACED(getdelim)(line, room, '\n', file);
}

ssize_t TRACED(read)(int number, void *to, size_t size) {
  return note_read(NULL, number, -1, to, read(number, to, size));
}

ssize_t TRACED(pread64)(int number, void *to, size_t size, off64_t offset) {
  ssize_t count = pread64(number, to, size, offset);
  return count > 0 ? note_read(NULL, number, offset + count, to, count) : count;
}

ssize_t TRACED(pread)(int number, void *to, size_t size, off_t offset) {
  return TRACED(pread64)(number, to, size, offset);
}

void *TRACED(mmap64)(void *address, size_t size, int access, int flags, int number,
                     off64_t offset) {
  void *mapped = mmap64(address, size, access, flags, number, offset);
  struct stat64 status;
  if (mapped == MAP_FAILED || flags & MAP_ANONYMOUS || !(access & PROT_READ) ||
      fstat64(number, &status) || status.st_size <= offset)
    return mapped;
  if ((uint64_t)(status.st_size - offset) < size) size = (size_t)(status.st_size - offset);
  note_read(NULL, number, offset + (int64_t)size, mapped, (ssize_t)size);
  return mapped;
}

void *TRACED(mmap)(void *address, size_t size, int access, int flags, int number, off_t offset) {
  return TRACED(mmap64)(address, size, access, flags, number, offset);
}

ALIAS(fgetc, getc)
ALIAS(getc_unlocked, getc)
ALIAS(fgetc_unlocked, getc)
ALIAS(_IO_getc, getc)
ALIAS(getchar_unlocked, getchar)
ALIAS(fread_unlocked, fread)
ALIAS(fgets_unlocked, fgets)
