/* What instrumented code may use of the runtime.

   A target is linked without PIE, so every symbol here has a 32-bit address in both data models.
   All functions use the plain C calling convention. */
#ifndef SLALOM_ABI_H
#define SLALOM_ABI_H

#include <stddef.h>
#include <stdint.h>

/* ---- What the instrumented module defines ---- */

/* The program's `main`, behind an adapter with this signature. It reads the streams and runs the
   program's constructors first, so that they are part of every run. */
int __slalom_main(int argc, char **argv, char **envp);
/* Runs the program's destructors. */
void __slalom_destructors(void);
/* Exists if the program calls libc's allocator, and not the runtime's. */
__attribute__((weak)) extern const char __slalom_keeps_allocator;

/* ---- The event log ---- */

struct slalom_event {
  uint32_t outcome; /* 2 * site + direction */
  uint32_t context;
  uint64_t left, right;
};

/* The address of the next event. Instrumented code stores an event there and advances it with no
   check. At each function's entry, at each loop head, and before each return of a recursive
   function, it calls __slalom_flush if cursor >= limit. So at most two events a site are written
   past the limit, and the log has room for that. */
extern uint32_t __slalom_cursor, __slalom_limit;
/* Makes room in the log, or ends the run at its step limit. */
void __slalom_flush(void);

/* The same store as calls, for builds that must be quick. Operands left out are zero. */
void __slalom_record64(uint32_t outcome, uint32_t context, uint64_t left, uint64_t right);
void __slalom_record32(uint32_t outcome, uint32_t context, uint32_t left, uint32_t right);
void __slalom_mark(uint32_t outcome);

/* ---- Calls ---- */

/* A caller stores the callee's context and depth here; the callee loads them on entry. A run
   starts with context 0 and depth 1. */
extern uint32_t __slalom_context, __slalom_depth;
/* A function whose depth is above this calls __slalom_too_deep. */
extern uint32_t __slalom_max_depth;
_Noreturn void __slalom_too_deep(void);

/* A call of the external NAME goes to __slalom_hook_NAME where the runtime defines that. Before one
   that is not in pure.txt either, __slalom_make_dirty is called unless the flag is set already. It
   keeps the registers that hold arguments. */
extern uint8_t __slalom_dirty;
#ifdef __x86_64__
__attribute__((preserve_all))
#endif
void __slalom_make_dirty(void);

/* ---- Input ---- */

enum slalom_type {
  SLALOM_BOOL, SLALOM_I8, SLALOM_U8, SLALOM_I16, SLALOM_U16, SLALOM_I32, SLALOM_U32, SLALOM_I64,
  SLALOM_U64, SLALOM_I128, SLALOM_U128, SLALOM_F32, SLALOM_F64, SLALOM_UNTYPED
};

/* One value of a test file, in each form that a read can ask for. */
struct slalom_literal {
  uint64_t low, high;
  uint64_t double_bits;
  uint32_t float_bits, unused;
};

/* Reads a value of up to 64 bits, records its event, and returns its bits, zero-extended. A NaN
   becomes the plain quiet NaN of its sign, since a test file cannot hold any other. */
uint64_t __slalom_read(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader);
/* Reads a 128-bit value into `to`. */
void __slalom_read128(uint32_t outcome, uint32_t context, uint32_t type, uint32_t reader, void *to);
/* Reads `size` untyped bytes, with one event each. It checks the log's limit itself. */
void __slalom_read_memory(uint32_t outcome, uint32_t context, uint32_t reader, void *to, size_t size);

/* Reads a length: a uint32_t, of which the event and the result hold no more than `max`. A program
   calls this as `size_t __slalom_nondet_length(size_t max)`, and then reads that many bytes with
   `__VERIFIER_nondet_memory`. */
uint64_t __slalom_read_length(uint32_t outcome, uint32_t context, size_t max, uint32_t reader);

/* ---- Streams ---- */

enum slalom_stream { SLALOM_DATA, SLALOM_ARGV, SLALOM_FILE, SLALOM_STDIN, SLALOM_STREAMS };

/* Gives room for the `size` bytes of a stream, which __slalom_main then reads. */
void *__slalom_stream(uint32_t stream, size_t size);
/* Puts the streams in place once all are read, and makes the program's arguments. `words` has the
   fixed ones, each with a zero byte after it, in `size` bytes. */
void __slalom_start(const char *words, size_t size, int *argc, char ***argv);

/* ---- What the tracing build defines, and the runtime calls where it is linked in ---- */

/* The runtime has copied `size` bytes for the program. */
__attribute__((weak)) void __slalom_shadow_copy(void *to, const void *from, size_t size);
/* The hook that is running returns the byte at this address, as an `int`. */
__attribute__((weak)) void __slalom_shadow_result(const void *byte);
/* The runtime has read the latest `count` values, which are bytes, into `to`. */
__attribute__((weak)) void __slalom_shadow_input(void *to, size_t count);

/* ---- Stack memory ---- */

/* Called before a dynamic or large alloca. Ends the run at the memory limit if the stack has no
   room for `size` more bytes. */
void __slalom_reserve_stack(size_t size);
/* Zeroes a dynamic or large local, and counts the work. */
void __slalom_zero(void *local, size_t size);

/* ---- Library comparisons ---- */

enum slalom_library {
  SLALOM_MEMCMP,      /* memcmp, bcmp */
  SLALOM_STRNCMP,     /* strcmp has the size SIZE_MAX */
  SLALOM_STRNCASECMP, /* strcasecmp too */
  SLALOM_STRSTR       /* the best match of `right` anywhere in `left` */
};

/* Called before the libc call itself. Records the site's event; `outcome` has direction 0. */
void __slalom_compare_bytes(uint32_t outcome, uint32_t kind, const void *left, const void *right,
                            size_t size);

#endif
