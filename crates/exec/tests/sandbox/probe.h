/* The frame of a probe: `probe ACTION FIRST SECOND` does one thing, and exits with 0 if that
   worked and with errno if not. */
#ifndef PROBE_H
#define PROBE_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Exit codes that are no errno. */
enum { WRONG = 250, NO_SUCH_ACTION = 251 };

/* The descriptor that the test passes. */
enum { PASSED = 3 };

#define ACTION(name, call)          \
  do {                              \
    if (strcmp(action, name) == 0)  \
      return (call) < 0 ? errno : 0; \
  } while (0)

/* A step that has to work for the action to mean anything. */
#define NEED(condition) \
  do {                  \
    if (!(condition))   \
      _exit(WRONG);     \
  } while (0)

/* Makes an i386 system call, from a 64-bit program too. */
static inline long call32(long number, long first, long second) {
  int result;
  __asm__ volatile("int $0x80" : "=a"(result) : "a"(number), "b"(first), "c"(second) : "memory");
  errno = result < 0 ? -result : 0;
  return result;
}

static int act(const char *action, const char *first, const char *second);

int main(int argc, char **argv) {
  NEED(argc > 1);
  return act(argv[1], argc > 2 ? argv[2] : "", argc > 3 ? argv[3] : "");
}

#endif
