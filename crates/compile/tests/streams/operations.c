/* Makes a seeded sequence of calls on its input, and returns a hash of all that they gave.

   The value after the streams is the seed. Its low bits choose what the sequence may do. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

unsigned __VERIFIER_nondet_uint(void);

enum { UNUSUAL = 1, MIXES = 2, FILES = 3, STEPS = 60, ROOM = 20000 };

static uint32_t state, hash, mode;
static FILE *files[FILES];
static const char *path;
static char buffer[ROOM], memory[ROOM], *line;
static size_t memory_size, line_room;

static uint32_t below(uint32_t limit) {
  state = state * 1664525 + 1013904223;
  return (uint32_t)((uint64_t)(state >> 4) * limit >> 28);
}

static void mix(long long value) {
  hash = (hash ^ (uint32_t)value ^ (uint32_t)(value >> 32) * 31) * 16777619;
}

/* A result, and errno if it is a failure. */
static long long see(long long result) {
  mix(result);
  if (result < 0) mix(errno);
  return result;
}

static void see_bytes(const char *bytes, long long count) {
  uint32_t sum = 0;
  for (long long i = 0; i < count; i++) sum = sum * 33 + (unsigned char)bytes[i];
  mix(sum);
}

static size_t any_size(void) {
  static const size_t scales[] = {2, 10, 100, 100, 5000, 9000};
  return below(scales[below(6)]);
}

static long any_offset(void) {
  long size = (long)any_size();
  return below(4) ? size : -size;
}

static void scan(FILE *file) {
  int number = 0, count = 0;
  double real = 0;
  char word[16] = "";
  switch (below(6)) {
  case 0: mix(fscanf(file, "%d%n", &number, &count)); break;
  case 1: mix(fscanf(file, "%15s %i", word, &number)); break;
  case 2: mix(fscanf(file, "%lf,%x", &real, (unsigned *)&number)); break;
  case 3: mix(fscanf(file, "%*[^\n]%n%c", &count, word)); break;
  case 4: mix(fscanf(file, " %15[a-z]", word)); break;
  default: mix(file == stdin ? scanf("%3c", word) : fscanf(file, "%3c", word));
  }
  mix(number), mix(count), see_bytes(word, sizeof word), see_bytes((char *)&real, sizeof real);
}

static void use_descriptor(int number) {
  struct stat status;
  size_t size = any_size();
  switch (below(7)) {
  case 0:
  case 1: see_bytes(buffer, see(read(number, buffer, size))); break;
  case 2: see_bytes(buffer, see(pread(number, buffer, size, any_offset()))); break;
  case 3: {
    struct iovec parts[] = {{buffer, size}, {buffer + size, any_size()}};
    see_bytes(buffer, see(readv(number, parts, 2)));
    break;
  }
  case 4: {
    long offset = any_offset();
    see(lseek(number, offset, (int)below(3)));
    break;
  }
  case 5:
    if (see(fstat(number, &status))) break;
    mix(status.st_size), mix(status.st_mode), mix(status.st_blksize), mix(status.st_blocks);
    mix(isatty(number));
    break;
  default:
    if (fstat(number, &status)) break;
    char *map = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, number, 0);
    if (see(map == MAP_FAILED ? -1 : 0)) break;
    see_bytes(map, (status.st_size + 4095) / 4096 * 4096);
    see(munmap(map, (size_t)status.st_size));
  }
}

static FILE *open_any(void) {
  FILE *file = NULL;
  switch (below(6)) {
  case 0: file = fopen(path, "rb"); break;
  case 1: file = fopen64(path, "re"); break;
  case 2: file = fdopen(open(path, O_RDONLY), "r"); break;
  case 3: file = fdopen(openat(AT_FDCWD, path, O_RDONLY | O_CLOEXEC), "r"); break;
  case 4: file = fmemopen(memory, memory_size, "r"); break;
  default: file = fopen(fileno(stdin) < 0 ? path : "/dev/stdin", "r");
  }
  mix(file ? fileno(file) : -2);
  if (file && !below(6)) mix(setvbuf(file, NULL, _IONBF, 0));
  return file;
}

static void make_unusual_call(FILE *file) {
  char *word = NULL;
  switch (below(5)) {
  case 0: {
    int copy = (int)see(dup(fileno(file)));
    if (mode & MIXES) use_descriptor(copy);
    close(copy);
    break;
  }
  case 1: mix(getw(file)); break;
  case 2: mix(fileno(fopen("/dev/null", "w"))); break;
  case 3:
    if (fscanf(file, "%ms", &word) == 1) see_bytes(word, (long long)strlen(word));
    free(word);
    break;
  default: {
    FILE *wide = fopen(path, "r");
    mix(fgetwc(wide));
    fclose(wide);
  }
  }
}

static void step(FILE **slot) {
  if (!*slot && !(*slot = open_any())) return;
  FILE *file = *slot;
  struct stat status;
  fpos_t position;
  size_t size = any_size();
  uint32_t choice = below(20);
  errno = 0;
  switch (choice) {
  case 0: mix(file == stdin ? getchar() : fgetc(file)); break;
  case 1: mix(getc_unlocked(file)); break;
  case 2: mix(ungetc(getc(file), file)); break;
  case 3:
    /* POSIX leaves the descriptor's offset open after this, and C the position at the start. */
    if (!(mode & MIXES) && getc(file) != EOF) mix(ungetc('0' + (int)below(10), file));
    break;
  case 4: {
    size_t unit = 1 + below(2);
    see_bytes(buffer, see((long long)fread(buffer, unit, size, file)) * (long long)unit);
    break;
  }
  case 5:
    memset(buffer, '?', size + 1);
    mix(fgets(buffer, (int)size, file) != NULL), see_bytes(buffer, (long long)size + 1);
    break;
  case 6:
    size = (size_t)see(getline(&line, &line_room, file));
    see_bytes(line, (ssize_t)size < 0 ? 0 : (ssize_t)size + 1), mix((long long)line_room);
    break;
  case 7: mix(getdelim(&line, &line_room, (int)below(256), file)); break;
  case 8:
  case 9: scan(file); break;
  case 10:
  case 11: {
    long offset = any_offset();
    /* A seek that fails in memory can leave glibc with the wrong bytes in its buffer. */
    if (see(fseek(file, offset, (int)below(3))) && fileno(file) < 0) rewind(file);
    break;
  }
  case 12: below(2) ? rewind(file) : clearerr(file); break;
  case 13:
    if (ftell(file) >= 0 && !fgetpos(file, &position))
      mix(getc(file)), see(fsetpos(file, &position));
    break;
  case 14:
    if (mode & MIXES && fileno(file) >= 0) see(fflush(file));
    break;
  case 15:
    if (mode & MIXES && fileno(file) >= 0) use_descriptor(fileno(file));
    break;
  case 16: {
    int number = (int)see(open(path, O_RDONLY));
    for (int i = 0; i < 4; i++) use_descriptor(number);
    see(close(number)), see(read(number, buffer, 1));
    see(stat(path, &status)), mix(status.st_size), see(access(path, R_OK));
    break;
  }
  case 17:
    if (fileno(file) >= 0 && below(2)) {
      mix(fileno(freopen(path, "r", file)));
    } else {
      see(fclose(file));
      *slot = NULL;
      return;
    }
    break;
  case 18:
    if (mode & UNUSUAL) make_unusual_call(file);
    break;
  default:
    if (!(mode & MIXES)) see(ftello(file));
  }
  mix(feof(file)), mix(ferror(file));
}

int main(int argc, char **argv) {
  state = __VERIFIER_nondet_uint();
  mode = state & (UNUSUAL | MIXES);
  state *= 2654435761u;
  path = argv[argc - 1];
  FILE *file = fopen(path, "r");
  memory_size = fread(memory, 1, sizeof memory, file);
  fclose(file);
  files[0] = stdin;
  for (int i = 0; i < STEPS; i++) step(&files[below(FILES)]);
  free(line);
  printf("%d\n", (int)hash);
  exit((int)hash);
}
