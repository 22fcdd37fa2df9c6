/* The runtime's temporary files, for the build that confirms findings. */
#define _GNU_SOURCE

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOOK(name) __slalom_inspect_##name

extern uint8_t __slalom_dirty;

static void make_dirty(void) { __slalom_dirty = 1; }

#include "../runtime/temporary.c"
