#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wlong-long"
#pragma GCC diagnostic ignored "-Woverlength-strings"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wmissing-declarations"

#define WEAK __attribute__((weak))
#define BYTES(text) {text, sizeof text - 1}

struct bytes {
  const char *start;
  size_t size;
};

/* How a test must end. */
enum expectation {
  EXITS,    /* with the status `code` */
  DIES,     /* of the signal `code` */
  FINISHES, /* with any status */
  ANYTHING, /* it crashed or was cut short when it was recorded, so it only adds coverage */
  FINDING,  /* it shows a bug, and fails until it finishes */
  KNOWN     /* it shows a bug that has been accepted */
};

/* The statuses with which this file ends a test. */
enum { RETURNED = 112, BROKEN_ASSUMPTION = 113, OUT_OF_VALUES = 114, CANNOT_START = 115 };

enum sanitizer { NO_SANITIZER, ADDRESS, UNDEFINED, MEMORY };

struct test {
  const char *name;
  enum expectation expects;
  int code;
  /* A finding's kind, its file's name and line, and what makes it show. */
  const char *kind, *place;
  enum sanitizer needs;
  /* Whether it is a crash, which a child or a handler may hide. */
  int is_crash;
  /* Whether it was cut short when it was recorded, so that there is no use in waiting long. */
  int is_slow;
  /* The streams. Each of the arguments ends with a zero byte, which the last needs not have. */
  struct bytes data, arguments, file, input;
  /* What the input functions return, in order. A float is INTEGER:DOUBLE:FLOAT, which gives its
     whole part, and its bits in each width in hexadecimal. */
  const char *values;
  /* Its standard output, if that is checked. Only the first MAX_PRINTED bytes are. */
  struct bytes prints;
};
