/* What instrumented code may use of the runtime.

   A target is linked without PIE, so every symbol here has a 32-bit address in both data models.
   All functions use the plain C calling convention. */
#ifndef SLALOM_ABI_H
#define SLALOM_ABI_H

#include <stddef.h>
#include <stdint.h>

/* ---- What the instrumented module defines ---- */

/* Runs the constructors, and then `LLVMFuzzerInitialize`. */
void __slalom_setup(int *argc, char ***argv, char **envp);
/* Reads the streams, and calls `main` or the fuzzer entry. */
int __slalom_main(char **envp);
/* Runs the destructors. */
void __slalom_destructors(void);

/* Calls the fuzzer entry, in a program that has C++ in it. */
__attribute__((weak)) void __slalom_warm_up(const uint8_t *data, size_t size);

/* These are there if the harness has a custom mutator or a custom crossover, and call it. */
__attribute__((weak)) size_t __slalom_mutate(uint8_t *data, size_t size, size_t room, unsigned seed);
__attribute__((weak)) size_t __slalom_cross_over(const uint8_t *first, size_t first_size,
                                                 const uint8_t *second, size_t second_size,
                                                 uint8_t *out, size_t room, unsigned seed);

/* The twin of `Flag` in crates/compile/src/emit/settings.rs. */
enum slalom_flag {
  SLALOM_FAST = 1,               /* it may take shortcuts, since it decides nothing */
  SLALOM_SANITIZED = 2,          /* a sanitizer's library is linked in */
  SLALOM_STANDALONE = 4,         /* there is no executor, and SLALOM_TEST names the input */
  SLALOM_TASK = 8,               /* it follows the conventions of Test-Comp */
  SLALOM_REPORTS_HUGE = 16,      /* a huge allocation is a fault, and does not merely fail */
  SLALOM_REPORTS_LEAKS = 32,     /* so is a block that nothing points to in the end */
  SLALOM_EXIT_HANDLERS = 64,     /* it calls `atexit` or its like */
  SLALOM_SETUP_TAKES_INPUT = 128, /* a constructor is given the searched arguments */
  SLALOM_COUNTERS = 256           /* it has no events, and judges its own runs */
};

extern const struct slalom_settings {
  uint32_t flags;
  uint32_t streams;  /* a bit for each `enum slalom_stream` that __slalom_main reads */
  uint32_t segments; /* the bytes of __slalom_hits that are in use */
  uint32_t words_size, environment_size;
  /* The fixed arguments, the variables, and the file's name or nothing. A zero byte ends each. */
  char words[];
} __slalom_settings;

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
/* The replay build calls this in its place, so that the loop of a hang can be found. A loop's rank
   is below those of the loops in it, and a function's entry has the highest. A build that has no
   events but its reads takes a step at each check, by lowering the limit by one event. */
void __slalom_watch(uint32_t rank, uint32_t line, uint32_t column);

/* The same store as calls, for builds that must be quick. Operands left out are zero. */
void __slalom_record64(uint32_t outcome, uint32_t context, uint64_t left, uint64_t right);
void __slalom_record32(uint32_t outcome, uint32_t context, uint32_t left, uint32_t right);
void __slalom_mark(uint32_t outcome);

/* The replay build sets a byte here for each segment of code that it enters. */
extern uint8_t __slalom_hits[];

/* ---- Tables of conditions ---- */

/* The twins of the constants in crates/compile/src/emit/conditions.rs. */
#define SLALOM_IS_LOCAL (1u << 31)
#define SLALOM_IS_SWAPPED (1u << 30) /* the constant is the left operand */
#define SLALOM_IS_EXIT (1u << 31)
#define SLALOM_NO_SEGMENT UINT32_MAX

/* A block that compares a variable with a constant, and branches on that. */
struct slalom_row {
  uint32_t variable;  /* its index among the globals or the locals, and the first two flags */
  uint32_t low, span; /* the values for which the comparison holds */
  uint32_t next[2];   /* for each direction, a row or the number of an exit */
  uint32_t outcome, constant;
  union {
    uint32_t segment; /* in the replay build */
    uint32_t ahead;   /* elsewhere, a row that the walk may soon come to */
  };
};

/* Go from the row `at` to an exit, and return its number. They record the events that the blocks
   would, and the second is for the replay build. Both lists of variables end with a null. */
uint32_t __slalom_walk(const struct slalom_row *rows, const uint32_t *const *globals,
                       const uint32_t *const *locals, uint32_t at, uint32_t context);
uint32_t __slalom_walk_and_mark(const struct slalom_row *rows, const uint32_t *const *globals,
                                const uint32_t *const *locals, uint32_t at);

/* ---- The counters build ---- */

/* Here __slalom_hits has a counter for each outcome, which wraps, and then a byte for each hash of
   an automaton's state. Their number is a multiple of 64, and at most 0x60000. */

/* For each site, a bound. A comparison whose distance is below it lowers it, and sets the flag. */
extern uint64_t __slalom_distances[];
extern uint32_t __slalom_is_closer;
/* Each round of a loop and each recursive call takes one. The place that takes the last one
   calls the function with a number of its own. */
extern int32_t __slalom_fuel;
_Noreturn void __slalom_out_of_fuel(uint32_t place);

/* ---- The mutants build ---- */

/* One more than the index of the mutant that this run is, or 0. Here __slalom_hits has a byte for
   each mutant, which is set when its operation would have another result. */
extern const uint32_t __slalom_mutant;

/* ---- Calls ---- */

/* A caller stores the callee's context and depth here; the callee loads them on entry. A run
   starts with context 0 and depth 1. */
extern uint32_t __slalom_context, __slalom_depth;
/* A function whose depth is above this calls __slalom_too_deep. */
extern uint32_t __slalom_max_depth;
_Noreturn void __slalom_too_deep(void);

/* The replay build calls this before a return or a jump that a damaged stack could send anywhere.
 */
void __slalom_mark_return(void);

/* A call of the external NAME goes to __slalom_hook_NAME where the runtime defines that. */

/* The replay builds of C++ export this as `__cxa_throw`, so that it sees the libraries' throws too. */
void __slalom_throw(void *object, void *type, void (*destructor)(void *));

/* Keeps a block that slalom.h has allocated from counting as a leak. */
void __slalom_keep_block(void *block);

/* Comes before each volatile read behind a generated harness, and ends a run whose call has polled
   for too long. slalom-calls.h declares the further functions that such a harness has. */
void __slalom_poll(uint32_t weight);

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
void __slalom_read_memory(uint32_t outcome, uint32_t context, uint32_t reader, void *to,
                          size_t size);

/* Reads a length: a uint32_t, of which the event and the result hold no more than `max`. A program
   calls this as `size_t __slalom_nondet_length(size_t max)`, and then reads that many bytes with
   `__VERIFIER_nondet_memory`. */
uint64_t __slalom_read_length(uint32_t outcome, uint32_t context, size_t max, uint32_t reader);

/* ---- Streams ---- */

enum slalom_stream { SLALOM_DATA, SLALOM_ARGV, SLALOM_FILE, SLALOM_STDIN, SLALOM_STREAMS };

/* Gives room for the `size` bytes of a stream, which __slalom_main then reads. */
void *__slalom_stream(uint32_t stream, size_t size);
/* Puts the streams in place once all are read, and makes the program's arguments. If the set-up is
   part of every run, it comes now. */
void __slalom_start(int *argc, char ***argv);

/* ---- Between the runtime and formula.c, which only the formula build has ---- */

/* 1 if a run goes on past a guard that would end it. */
extern const uint32_t __slalom_skips_guards;
/* The runtime has read the latest `count` values, which are bytes, into `to`. */
__attribute__((weak)) void __slalom_shadow_input(void *to, size_t count);
/* Where the `count` bytes before the offset `end` are kept, if the descriptor reads a stream. */
const uint8_t *__slalom_origin(int descriptor, int64_t end, size_t count);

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
  SLALOM_STRSTR,      /* the best match of `right` anywhere in `left` */
  SLALOM_WIDE         /* added to one of the others, for its form with wide characters */
};

/* Called before the libc call itself. Records the site's event; `outcome` has direction 0. */
void __slalom_compare_bytes(uint32_t outcome, uint32_t kind, const void *left, const void *right,
                            size_t size);

#endif
