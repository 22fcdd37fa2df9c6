/* The runtime that every target is linked with, as one translation unit.

   It keeps nothing in .data or .bss: those belong to the program, and are restored between runs. */
#undef _FORTIFY_SOURCE
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <grp.h>
#include <link.h>
#include <linux/futex.h>
#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <pwd.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <wchar.h>

#include "abi.h"
#include "given.h"
#include "protocol.h"
#include "state.h"

#include "log.c"

#include "input.c"

#include "compare.c"

#include "globals.c"

#include "heap.c"

#include "endings.c"

#include "reader.c"

#include "start.c"

#include "dirty.c"

#include "descriptors.c"

#include "files.c"

#include "temporary.c"

#include "reading.c"

#include "scan.c"

#include "output.c"

#include "libc_state.c"

#include "waiting.c"

#include "worker.c"

#include "server.c"
