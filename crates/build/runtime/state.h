/* The runtime's own memory: at fixed addresses, far from the program's, with holes around it. */
#ifndef SLALOM_STATE_H
#define SLALOM_STATE_H

#define HOOK(name) __slalom_hook_##name
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))

/* A hook that passes its `...`, which follows `format`, to a call as `arguments`. */
#define VARIADIC(name, parameters, call) \
  int HOOK(name) parameters {            \
    va_list arguments;                   \
    va_start(arguments, format);         \
    int result = call;                   \
    va_end(arguments);                   \
    return result;                       \
  }

/* A second name for a hook. */
#define ALIAS(name, other) \
  extern __typeof__(HOOK(other)) HOOK(name) __attribute__((alias("__slalom_hook_" #other)));

#define PAGE ((size_t)4096)
#define MEGABYTE ((size_t)1 << 20)

/* The shared file starts at a multiple of its size, so a cursor's low bits are its offset. */
#ifdef __x86_64__
#define PRIVATE_ADDRESS 0x6fe5b000
#define SHARED_ADDRESS 0x70000000
#define STACK_TOP ((uintptr_t)0x7f0000000000)
#else
#define PRIVATE_ADDRESS 0xcfe5b000
#define SHARED_ADDRESS 0xd0000000
#define STACK_TOP ((uintptr_t)0xe2000000)
#endif
#define STACK_BOTTOM (STACK_TOP - 8 * MEGABYTE)
#define STACK_GUARD (16 * MEGABYTE)

/* What work without events costs, in steps. */
enum { BYTES_PER_STEP = 64, SYSTEM_CALL_STEPS = 200, SIGNAL_STEPS = 1000, DIRTY_STEPS = 50000 };

/* Parts of libc's state that a run has changed. */
enum {
  USED_RAND = 1,
  USED_RAND48 = 2,
  USED_GETOPT = 4,
  USED_BAD_OPTION = 8,
  USED_FILES = 16,
  USED_ENVIRONMENT = 32
};

enum { SIZE_CLASSES = 384, MAX_SPANS = 2048, RANDOM_WORDS = 32 };

/* The readers are stdin, then those for files, then those for `fmemopen`. */
enum { MAX_DESCRIPTORS = 16, MEMORY_READERS = 9, MAX_READERS = 13, MAX_PUSHED = 16 };

/* A piece of memory, and what it held at the start. */
struct snapshot {
  char *start;
  const char *copy;
  size_t size;
};

/* Read-only once the server has started. */
struct fixed {
  struct snapshot globals, thread_locals, environment;
  char *globals_end; /* from the snapshot's end to here, all was zero */
  bool globals_are_large;
  char *heap;
  FILE *out, *err;
  FILE *sink; /* stands for /dev/null while that is open for writing */
  FILE *files[MAX_READERS], *scanner; /* see reader.c and scan.c */
  uid_t user;
  gid_t group;
  pid_t *thread_id; /* where libc keeps the main thread's id, if the kernel tells */
  int32_t random_table[RANDOM_WORDS];
};

/* Set anew for each run. */
struct run {
  uint32_t context, depth, max_depth; /* __slalom_context, __slalom_depth, __slalom_max_depth */
  uint32_t batch, index;
  uint32_t consumed;   /* input bytes, filler included */
  uint32_t plain_size; /* the bytes that can be read with no further check */
  uint32_t literals_read;
  const uint8_t *input;
  uint64_t draw_state;
  uint32_t extra_steps;
  uint8_t flags, used;
  bool active, destructed;
  bool spoiled; /* the worker cannot be reset, though the run is not dirty */
  uint8_t closed_outputs, closed_output_files; /* a bit for each descriptor: stdout's and stderr's */
  uint8_t sink_number; /* the descriptor of FIXED.sink, or 0 while it is closed */
  uint32_t changed_signals;
  uint32_t in_libc; /* calls in progress that a reset cannot undo if the run ends in them */
  char *token;
  struct bytes streams[SLALOM_STREAMS];
  struct exit_handler *exit_handlers;
};

struct heap {
  char *inner_top, *inner_zeroed; /* both null until a run allocates */
  char *outer_top, *outer_mapped;
  uint64_t in_use;
  uint32_t lock, classes_used;
  char *free[SIZE_CLASSES];
};

/* What a descriptor or `fmemopen` reads. */
struct source {
  struct bytes bytes;
  int64_t offset;
  int flags;
  uint8_t stream; /* SLALOM_FILE or SLALOM_STDIN; 0 if it is in memory */
};

/* A FILE that is being read. */
struct reader {
  const uint8_t *base, *next, *end; /* the part of the source that libc would have in its buffer */
  struct source *source;
  FILE *file;
  int64_t known_offset; /* what libc would take the source's offset to be, or -1 */
  size_t buffer_size;
  bool has_read;
  uint8_t pushed_count, pushed[MAX_PUSHED]; /* from `ungetc`, at the array's end */
};

/* Valid in a clean run that has USED_FILES. */
struct files {
  uint32_t open_descriptors, open_readers; /* a bit for each entry that is in use */
  struct source descriptors[MAX_DESCRIPTORS], memories[MAX_READERS - MEMORY_READERS];
  struct reader readers[MAX_READERS];
  struct reader *scanned;
  bool scanned_pushed; /* the scanner's latest bytes came from `ungetc` */
  char scan_buffer[128];
  ino64_t inodes[SLALOM_STREAMS]; /* of the real files, once the run is dirty */
};

struct span {
  char *start, *end;
};

/* Lasts as long as the process. */
struct worker {
  pid_t pid;
  bool resets, tracks_pages;
  size_t domains_mapped, inputs_mapped;
  uint32_t span_count, runs_since_protection;
  size_t span_bytes;
  int32_t random_table[RANDOM_WORDS], spare_random_table[2];
  char error_text[64];
  struct span spans[MAX_SPANS]; /* the globals that are not write-protected */
};

struct private_memory {
  _Alignas(4096) volatile uint8_t dirty; /* __slalom_dirty, alone in its page: see globals.c */
  _Alignas(4096) struct fixed fixed;
  _Alignas(4096) struct run run;
  struct heap heap;
  struct files files;
  struct worker worker;
};

#define PRIVATE ((struct private_memory *)PRIVATE_ADDRESS)
#define DIRTY (PRIVATE->dirty)
#define FIXED (PRIVATE->fixed)
#define RUN (PRIVATE->run)
#define HEAP (PRIVATE->heap)
#define FILES (PRIVATE->files)
#define WORKER (PRIVATE->worker)

#define SHARED(offset) ((uintptr_t)SHARED_ADDRESS + (offset))
#define REPORT (*(volatile struct report *)SHARED(0))
#define RESULTS ((struct result *)SHARED(RESULTS_OFFSET))
#define ORDERS (*(const volatile struct orders *)SHARED(ORDERS_OFFSET))
#define REQUESTS ((const struct request *)SHARED(REQUESTS_OFFSET))
#define DOMAINS ((const struct range(*)[DOMAIN_CHOICES])SHARED(DOMAINS_OFFSET))
#define LOG_START ((uint32_t)SHARED(LOG_OFFSET))

#define TEXT(value) #value
#define ABSOLUTE_SYMBOL(name, address) __asm__(".globl " #name "\n.set " #name ", " TEXT(address))
ABSOLUTE_SYMBOL(__slalom_cursor, SHARED_ADDRESS);
ABSOLUTE_SYMBOL(__slalom_limit, SHARED_ADDRESS + 4);
ABSOLUTE_SYMBOL(__slalom_dirty, PRIVATE_ADDRESS);
ABSOLUTE_SYMBOL(__slalom_context, PRIVATE_ADDRESS + 8192);
ABSOLUTE_SYMBOL(__slalom_depth, PRIVATE_ADDRESS + 8196);
ABSOLUTE_SYMBOL(__slalom_max_depth, PRIVATE_ADDRESS + 8200);
_Static_assert(offsetof(struct private_memory, run) == 8192, "the symbols above");

/* Ends the run and records how. */
static _Noreturn void finish(enum ending ending, int detail);
/* Leaves the run with no record, and goes on with the next one. */
static _Noreturn void leave_run(void);

/* Comes before anything that a reset cannot undo. The input's files become real. */
static void make_dirty(void);

/* Fails as a system call does. */
static inline int fail(int error) {
  errno = error;
  return -1;
}

static inline uintptr_t round_up(uintptr_t value, uintptr_t power_of_two) {
  return (value + power_of_two - 1) & -power_of_two;
}

static inline size_t least(size_t one, size_t other) { return one < other ? one : other; }

static inline char *page_start(const void *address) { return (char *)((uintptr_t)address & -PAGE); }

static inline char *page_end(const void *address) {
  return (char *)round_up((uintptr_t)address, PAGE);
}

/* Maps zeroed memory at `address`, or anywhere if that is null. Returns null on failure. */
static void *map_zeroed(void *address, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
  void *memory = mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

/* Exits if a step of setting up has failed. The executor reports the status as an errno. */
static void require(bool done) {
  if (!done) _exit(errno);
}

/* Counts work that leaves no events. Too much of it ends the run, as too many events do. */
static inline void charge(size_t steps) {
  uint64_t total = (uint64_t)RUN.extra_steps + steps;
  bool too_much = total > ORDERS.max_extra_steps;
  RUN.extra_steps = too_much ? ORDERS.max_extra_steps : (uint32_t)total;
  if (UNLIKELY(too_much)) finish(END_WORK_LIMIT, 0);
}

static void acquire(volatile uint32_t *lock) {
  while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)) sched_yield();
}

static void release(volatile uint32_t *lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }

#endif
