/* The runtime that every build is linked with, as one translation unit.

   What changes between runs is not in .data or .bss: those are restored with the program's. */
#undef _FORTIFY_SOURCE
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <assert.h>
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "abi.h"
#include "protocol.h"
#include "state.h"

/* Each part may use those before it. */
#include "gate.c"

#include "bytes.c"

#include "log.c"

#include "standalone.c"

#include "input.c"

#include "compare.c"

#include "faults.c"

#include "notices.c"

#include "snapshot.c"

#include "heap.c"

#include "allocator.c"

#include "leaks.c"

#include "clock.c"

#include "descriptors.c"

#include "streams.c"

#include "sanitizers.c"

#include "endings.c"

#include "signals.c"

#include "hangs.c"

#include "waiting.c"

#include "paths.c"

#include "mappings.c"

#include "processes.c"

#include "dispatch.c"

#include "setup.c"

#include "worker.c"

#include "server.c"
