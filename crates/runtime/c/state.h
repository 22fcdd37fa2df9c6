/* The runtime's own memory: at fixed addresses, far from the program's, with holes around it. */
#ifndef SLALOM_STATE_H
#define SLALOM_STATE_H

#define HOOK(name) __slalom_hook_##name
#define IS(flag) ((__slalom_settings.flags & SLALOM_##flag) != 0)
#define HAS_STREAM(stream) (__slalom_settings.streams >> (stream) & 1)
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define WEAK __attribute__((weak))
#define COUNT(array) (sizeof(array) / sizeof *(array))

#define PAGE ((size_t)4096)
#define MEGABYTE ((size_t)1 << 20)

/* The shared file starts at a multiple of its size, so a cursor's low bits are its offset. */
#ifdef __x86_64__
#define PRIVATE_ADDRESS 0x68e5b000
#define SHARED_ADDRESS 0x70000000
enum { PC = REG_RIP, SP = REG_RSP, FP = REG_RBP, RESULT = REG_RAX };
#else
#define PRIVATE_ADDRESS 0xc8e5b000
#define SHARED_ADDRESS 0xd0000000
enum { PC = REG_EIP, SP = REG_ESP, FP = REG_EBP, RESULT = REG_EAX };
#endif

/* Areas between those two, in megabytes from the first. Each is mapped if it is needed. */
#define AREA(megabytes) ((char *)PRIVATE_ADDRESS + (megabytes) * MEGABYTE)
#define SIGNAL_STACK AREA(2)
#define SETUP_OUTCOMES AREA(4)
#define BLOCK_LIST AREA(8)
#define SAVED_PAGES AREA(40)
#define SIGNAL_STACK_SIZE MEGABYTE
#define SAVED_PAGES_SIZE (64 * MEGABYTE)

/* What work without events costs, in steps. */
enum { BYTES_PER_SANITIZED_STEP = 16 };
enum { BYTES_PER_STEP = 64, SYSTEM_CALL_STEPS = 300, SIGNAL_STEPS = 1000, DIRTY_STEPS = 50000 };

enum {
  SIZE_CLASSES = 384,
  MAX_REGIONS = 512,
  MAX_SPANS = 4096,
  MAX_MAPPINGS = 128,
  MAX_KEPT_DESCRIPTORS = 24,
  MAX_ORIGINS = 256,
  MAX_OBJECTS = 32,
  MAX_ARGUMENTS = 4096,
  MAX_WATCHED = 16,
  MAX_OUTPUT = 4096,
  MAX_STUBS = 512,
  MAX_STATE = 8192,
  SIGNALS = 65,
  MAX_PATH = 1024
};

/* What a run has changed, that a reset must undo beside its memory. */
enum {
  CHANGED_DESCRIPTORS = 1,
  CHANGED_MAPPINGS = 2,
  CHANGED_SIGNALS = 4,
  CHANGED_SCRATCH = 8,
  CHANGED_CLOCK = 16
};

/* A stream, or a piece of memory. A stream that was not asked for has no `start`. */
struct bytes {
  uint8_t *start;
  size_t size;
};

struct span {
  char *start, *end;
};

/* A private mapping that the process had when it was set up. */
struct region {
  char *start, *end;
  int access;
  bool is_anonymous;
};

/* A piece of memory, and what it held at the snapshot. If that was all zero, there is no copy. */
struct saved {
  char *start, *end;
  const char *copy;
};

/* The kernel's `struct sigaction`. */
struct action {
  void *handler;
  unsigned long flags;
  void (*restorer)(void);
  uint64_t mask;
};

/* A descriptor that the process had when it was set up. */
struct kept_descriptor {
  int number, flags;
  int64_t offset; /* negative if it has none */
};

/* Read-only once the server has started. */
struct fixed {
  uintptr_t stack_top, stack_bottom; /* of each run */
  char *heap, *outer_base;
  pid_t *thread_id; /* where libc keeps the main thread's id, if the kernel tells */
  bool can_reset;
  int argc;
  char **argv;
  uint16_t x87_control;
  uint32_t mxcsr;
  uint64_t signal_mask;
  int64_t skipped;
  struct saved small_globals, environment; /* which every reset copies back */
  uint32_t saved_size;                     /* what those two take of SAVED_PAGES */
  uint32_t region_count, descriptor_count, setup_blocks;
  struct kept_descriptor descriptors[MAX_KEPT_DESCRIPTORS];
  struct action actions[SIGNALS];
  struct region regions[MAX_REGIONS];
};

/* An object of the library that a sequence of calls tests. */
struct object {
  char *address;
  size_t size;               /* of the caller's block, if it is in one */
  uint32_t type, destructor; /* the second is a function's id, or 0 */
  uint32_t needs;            /* the set of objects that it is made or borrowed from */
  uint8_t flags, how;        /* `how` is what the latest call does with it */
};

/* A public variable or a register. It is the twin of `struct slalom_state`. */
struct variable {
  const volatile void *address;
  size_t size;
};

/* A sequence of calls. A set of objects has a bit for each of PROCESS.objects. */
struct calls {
  uint32_t id; /* of the latest call */
  uint32_t live, picked;
  uint32_t blocks, noted_blocks; /* how many arguments were allocated, and before this call */
  uint8_t count, first;          /* `first` is the first object that this call has picked */
  uint8_t closing;               /* one more than the object that is being destroyed at the end */
  uint32_t watched, written;     /* how much is used of PROCESS.watched and PROCESS.output */
  uint32_t described;            /* how many of the blocks have their notes */
  uint32_t polls;                /* see __slalom_poll */
  uint32_t stubs;                /* how much is used of PROCESS.turns */
  uint32_t variable_count;
  const struct variable *variables;
  bool is_active, is_lacking, has_files, is_in_call, is_halted;
};

/* Set anew for each run. */
struct run {
  uint32_t context, depth, max_depth; /* __slalom_context, __slalom_depth, __slalom_max_depth */
  uint32_t is_closer;                 /* __slalom_is_closer */
  int32_t fuel;                       /* __slalom_fuel */
  uint32_t batch, index;
  uint32_t consumed;   /* input bytes, filler included */
  uint32_t plain_size; /* the bytes that can be read with no further check */
  uint32_t literals_read;
  uint32_t stream_bytes; /* what was consumed before the program started */
  const uint8_t *input;
  uint64_t draw_state;
  uint64_t unmeasured; /* the bytes allocated since the memory in use was last measured */
  uint32_t extra_steps, max_extra_steps;
  uint8_t flags, changed, detail, bad_accesses;
  bool is_active, is_setting_up, is_paused, is_destructed, has_returned;
  const void *exit_frames; /* where the frames of the callers of `exit` start, once it is called */
  bool is_dirty;                  /* it has done something that a reset cannot undo */
  bool has_threads, has_children; /* a child has the second too */
  bool is_watching, has_handled_fault;
  bool is_fault_a_probe;   /* the program has brought on the handled fault to learn something */
  bool awaits_signals;     /* it has set a timer or sent a signal */
  uint32_t waits;          /* how many had a timeout */
  bool has_listed_own;     /* a listing has gone on from a real folder to its own version */
  bool skips_streams;      /* the program has started itself again, and has its streams already */
  uint32_t refused_call;   /* the latest that the sandbox has refused this process, or 0 */
  bool has_failed_child;   /* one that the sandbox may have hindered */
  int64_t excused_until;   /* the steps before which giving up is that refusal's doing */
  uint64_t changed_actions; /* the signals whose actions are PROCESS's, and not FIXED's */
  const char *failed_condition;
  uint32_t handled_signals;
  uint32_t external_reads; /* its system calls and looks at a clock */
  uint32_t blocks;    /* the entries that it has added to BLOCK_LIST */
  int32_t unfreed;    /* its allocations, less its frees */
  uint32_t origins;   /* the entries that it has added to PROCESS.origins */
  uintptr_t last_place; /* see __slalom_mark_return */
  struct calls calls;
};

struct heap {
  char *inner_top, *inner_zeroed;
  char *outer_top, *outer_mapped;
  int64_t in_use;
  uint32_t lock, classes_used;
  char *free[SIZE_CLASSES];
};

/* The stack of a block that a library allocated. */
struct origin {
  const volatile void *block;
  uint32_t frames[12];
};

/* The search for a state that a loop comes back to. */
struct cycle {
  uint32_t rounds, attempts;
  uint64_t frame_hash; /* of the round that later ones are compared with */
  uint64_t hash, earlier_hash; /* of all memory; the second is 0 if there is none */
  size_t hashed;
};

/* Lasts as long as the process. A reset restores what needs it. */
struct process {
  pid_t worker, own_id; /* `own_id` is stale in a child that borrows its parent's memory */
  bool resets, tracks_pages, is_intercepting, is_set_up;
  bool is_restarted; /* by an `exec` in a run */
  int shared_descriptor;
  int argc;
  char **argv;
  size_t domains_mapped, inputs_mapped;
  uint32_t setup_cursor;
  const char *unread_test;

  struct bytes streams[SLALOM_STREAMS];
  uint8_t *unchanged_data;
  bool is_data_protected;

  uint64_t changed_descriptors[4];
  uint32_t mapping_count;
  struct region mappings[MAX_MAPPINGS];
  struct action actions[SIGNALS];

  /* A fault that the program's handler is dealing with, the first write to the fuzzer entry's
     buffer, and the outermost loop that has gone round while the run was watched. */
  struct fault handled_fault, data_write, hang;
  uintptr_t hang_frame;
  uint32_t hang_rank;
  struct cycle cycle;
  int64_t started_at, started_cpu, watched_since;
  void *unwinding[5]; /* where to go on if a stack is so broken that reading it faults */
  bool is_unwinding, has_unwound_all;
  int leaks_ignored;
  struct origin origins[MAX_ORIGINS];
  char stdio_buffers[3][4096];
  struct object objects[MAX_OBJECTS];
  struct bytes arguments[MAX_ARGUMENTS];
  uint32_t watched[MAX_WATCHED];
  uint8_t output[MAX_OUTPUT];
  uint32_t digests[MAX_ARGUMENTS]; /* of what each of those blocks held when it was last noted */
  uint8_t state[MAX_STATE];        /* the same for the variables, one after another */
  int32_t turns[MAX_STUBS];        /* each stub's next reply in this call, less those prepared */

  uint32_t span_count, runs_since_protection;
  size_t span_bytes, saved_size;
  struct saved spans[MAX_SPANS]; /* the memory that is not write-protected */
};

struct private_memory {
  _Alignas(4096) struct run run;
  struct heap heap;
  struct process process;
  _Alignas(4096) struct fixed fixed;
};

#define PRIVATE ((struct private_memory *)PRIVATE_ADDRESS)
#define FIXED (PRIVATE->fixed)
#define RUN (PRIVATE->run)
#define HEAP (PRIVATE->heap)
#define PROCESS (PRIVATE->process)

#define SHARED(offset) ((uintptr_t)SHARED_ADDRESS + (offset))
#define REPORT (*(volatile struct report *)SHARED(0))
#define RESULTS ((struct result *)SHARED(RESULTS_OFFSET))
#define NOTICES ((struct notice *)SHARED(NOTICES_OFFSET))
#define FAULTS ((struct fault *)SHARED(FAULTS_OFFSET))
#define VISITS ((uint32_t *)SHARED(VISITS_OFFSET))
#define ORDERS (*(const volatile struct orders *)SHARED(ORDERS_OFFSET))
#define REQUESTS ((const struct request *)SHARED(REQUESTS_OFFSET))
#define USERS_FOLDER ((const char *)SHARED(FOLDER_OFFSET))
#define SCRATCH_FOLDER (USERS_FOLDER + MAX_PATH)
#define WHITEOUTS ((uint64_t *)SHARED(WHITEOUTS_OFFSET))
#define DOMAINS ((const struct range(*)[DOMAIN_CHOICES])SHARED(DOMAINS_OFFSET))
#define LOG_START ((uint32_t)SHARED(LOG_OFFSET))

/* Ends the run and records how. */
static _Noreturn void finish(enum ending ending, int detail);
/* Leaves the run with no record, and goes on with the next one. */
static _Noreturn void leave_run(void);
/* Comes before anything that a fork does not copy: a set-up that does it is part of every run. */
static void require_worker(void);
/* Comes before a set-up gets any input. From then on it is an ordinary part of the run. */
static void give_input_to_setup(void);

/* Comes after the sandbox has refused a call. */
static void note_refusal(long call, const char *path);

/* What a new process or thread costs. A sanitizer has many more pages to copy. */
static inline uint32_t process_steps(void) { return IS(SANITIZED) ? 8 * DIRTY_STEPS : DIRTY_STEPS; }

static inline bool has_other_tasks(void) { return RUN.has_threads || RUN.has_children; }

/* Counts work that leaves no events. Too much of it ends the run, as too many events do. */
static inline void charge(size_t steps) {
  uint64_t total = (uint64_t)RUN.extra_steps + steps;
  bool too_much = total > RUN.max_extra_steps;
  RUN.extra_steps = too_much ? RUN.max_extra_steps : (uint32_t)total;
  /* Only a build that decides nothing may take the work for endless. */
  if (UNLIKELY(too_much) && IS(FAST) && !RUN.is_setting_up && RUN.is_active)
    finish(END_WORK_LIMIT, 0);
}

#endif
