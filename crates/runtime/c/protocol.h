/* The memory that a target shares with its executor. crates/exec/src/protocol.rs is its twin.

   The two sides take turns. The executor writes its orders and raises `orders.turn`. The target
   runs inputs until it must stop, and then copies that number to `report.turn`. */
#ifndef SLALOM_PROTOCOL_H
#define SLALOM_PROTOCOL_H

#include <stdint.h>

enum { SHARED_DESCRIPTOR = 3, MAX_REQUESTS = 2048, MAX_NOTICES = 64, MAX_FAULTS = 64 };
enum { MAX_WHITEOUTS = 4096 };

/* Offsets in the shared file. From ORDERS_OFFSET on, the target can only read. */
enum {
  RESULTS_OFFSET = 0x100,
  WHITEOUTS_OFFSET = 0x9000,
  NOTICES_OFFSET = 0x11000,
  FAULTS_OFFSET = 0x15000,
  VISITS_OFFSET = 0x1e000,
  LOG_OFFSET = 0x2e000,
  HITS_OFFSET = 0x3800000,
  ORDERS_OFFSET = 0x4000000,
  REQUESTS_OFFSET = 0x4000100,
  FOLDER_OFFSET = 0x400f000, /* the paths of the user's folder and of the scratch folder */
  WARM_UP_OFFSET = 0x400f800, /* a count of inputs, and then the size and the bytes of each */
  DOMAINS_OFFSET = 0x4010000,
  INPUTS_OFFSET = 0x6000000,
  SHARED_SIZE = 0x10000000
};

enum mode { MODE_RESET, MODE_FORK, MODE_SPAWN };
enum tail { TAIL_STOP, TAIL_FILL, TAIL_DRAW };

/* Which faults are described. With any but none, a run has no events apart from its reads. */
enum detail { DETAIL_NONE, DETAIL_SAMPLED, DETAIL_THOROUGH };

/* Why the target handed the turn over. */
enum pause {
  PAUSE_BETWEEN_RUNS = 1, /* `status` is 1 if the scratch folder has been written to */
  PAUSE_IN_RUN,
  PAUSE_IN_RUN_WITH_OTHERS, /* the run has threads or children, so it cannot be dropped */
  PAUSE_WORKER_GONE,        /* `status` is its wait status */
  PAUSE_ORPHANS_LEFT,        /* the same, but other processes live on */
  PAUSE_CANNOT_FORK,        /* `status` is errno */
  PAUSE_WORKER_RETIRED,     /* it has ended before the first run of its turn */
  PAUSE_SETUP_REPEATS       /* the set-up cannot be done once for all runs */
};

/* Why the executor has sent INTERRUPT_SIGNAL to the target's processes. */
enum interrupt {
  INTERRUPT_IDLE = 1, /* all are asleep, so an alarm may as well ring */
  INTERRUPT_BLOCKED,  /* all are asleep, and nothing will wake them */
  INTERRUPT_LATE      /* the run has had its time */
};

enum ending {
  END_RETURNED = 1,
  END_EXITED, /* `detail` is the status */
  END_REJECTED,
  END_INPUT_ENDED,
  END_ABORTED,
  END_SIGNAL, /* `detail` is the signal */
  END_STEP_LIMIT,
  END_WORK_LIMIT,
  END_DEPTH_LIMIT,
  END_INPUT_LIMIT,
  END_MEMORY_LIMIT,
  END_TIME_LIMIT
};

enum {
  RESULT_MEMORY_REFUSED = 1,
  RESULT_DIRTY = 2,
  RESULT_FAULTY = 4,
  RESULT_IGNORED_INPUT = 8,
  RESULT_NOVEL = 16,
  RESULT_FAILED_CALL = 32
};

struct report {
  uint32_t cursor, limit; /* __slalom_cursor and __slalom_limit */
  uint32_t turn;
  uint32_t pause, status;
  uint32_t started, finished; /* counts of the batch's requests */
  uint32_t timed_waits;       /* calls in progress that wait for the clock */
  uint32_t has_timer;         /* 1 if the kernel will wake the run by itself */
  uint32_t has_alarm;         /* 1 if an alarm has been set since the executor last looked */
  uint32_t is_setting_up;
  uint32_t faults;  /* how many have been filed: the table is a ring */
  uint32_t notices; /* how many the table holds */
  /* The rest is for the runtime's own processes. */
  uint32_t lock;
  uint32_t fault_filer; /* the thread that is filing one, or 0 */
  uint32_t is_faulty;
  uint32_t is_retiring;
  uint32_t counted; /* the cursor up to which `steps_left` has been charged */
  uint32_t granted; /* the limit when that was done */
  uint32_t whiteouts; /* how many the table holds */
  uint32_t hindered_children; /* those that may have failed because of the sandbox */
  uint32_t worker;
  /* How far the input had been read at the latest `exec`. */
  uint32_t consumed, literals_read;
  _Alignas(8) uint64_t draw_state;
  _Alignas(8) int64_t steps_left;
  _Alignas(8) int64_t skipped; /* the nanoseconds by which the program's clocks are ahead */
  int64_t next_wake; /* the earliest deadline of the timed waits, or 0 */
};

struct result {
  uint32_t cursor; /* where the run's events end */
  uint8_t ending, flags;
  uint16_t batch; /* the low half of `orders.batch` */
  int32_t detail;
  uint32_t extra_steps;
};

struct orders {
  uint32_t turn;
  uint32_t batch; /* changes with the requests: a run that is left from another batch is dropped */
  uint32_t count;
  uint32_t pause_after_run; /* asks for the turn as soon as a run has ended */
  uint32_t mode, show_output;
  uint32_t log_size, log_slack; /* the bytes before the log's limit, and the room after it */
  uint32_t literals, readers, inputs_size;
  uint32_t max_depth, max_input, max_extra_steps;
  uint64_t max_steps, max_memory;
  uint32_t varies_time; /* 1 to set `time` back by a second in every other batch */
  uint32_t used_stack;  /* 1 to leave no zero in the top of the stack */
  uint64_t max_time;    /* in nanoseconds */
  uint32_t detail;
  uint32_t faults_taken;
  uint32_t setup_repeats; /* 1 to make the set-up part of every run */
  uint32_t interrupt;
  uint32_t idle_count; /* raised whenever all are asleep and some wait for the clock */
  uint32_t lists_hits; /* 1 for an event with the count of each outcome, in the counters build */
  /* The block of arguments with this number gets more room, which may repeat its bytes, and no
     pointer may be null. */
  uint32_t repaired_block, repair_room, repairs_nulls, repair_repeats;
  uint32_t observes;     /* 1 to note what calls leave in memory, or what the program prints */
  uint32_t shifts_clock; /* 1 to set the date far back */
  uint32_t mutant;       /* __slalom_mutant */
  uint32_t mutates;      /* 1 to call the custom mutator, and not the entry */
  uint32_t skips_guards; /* __slalom_skips_guards */
  uint32_t skims;        /* 1 to log no events for the tables of conditions */
};

struct request {
  uint32_t offset, size; /* from INPUTS_OFFSET */
  uint64_t tail;
  uint64_t seed; /* or the byte to fill with */
};

struct range {
  uint64_t low, span;
};

enum { DOMAIN_CHOICES = 16, MAX_FRAMES = 64, ORIGIN_FRAMES = 6 };

enum cause {
  CAUSE_SIGNAL,
  CAUSE_FULL_STACK,
  CAUSE_ABORT,
  CAUSE_ASSERTION,
  CAUSE_STEPS,
  CAUSE_TIME,
  CAUSE_ASAN,
  CAUSE_UBSAN,
  CAUSE_MSAN,
  CAUSE_LEAK,
  CAUSE_HUGE_ALLOCATION,
  CAUSE_EXIT,
  CAUSE_CHANGED_INPUT,
  CAUSE_CYCLE,
  CAUSE_FULL_MEMORY,
  CAUSE_EXCEPTION
};

/* Something that went wrong in a run. */
struct fault {
  uint64_t steps; /* how far the run had come */
  /* The access, and the object that is nearest to it. */
  uint64_t address, size, object, object_size;
  uint32_t run, cause, signal, is_write;
  uint32_t line, column; /* if the line is not 0, it is that of the first frame */
  /* Addresses in the executable, innermost first, and then zeroes. */
  uint32_t frames[MAX_FRAMES], allocated[ORIGIN_FRAMES], freed[ORIGIN_FRAMES];
  char kind[48], text[160];
};

enum notice_kind {
  NOTICE_REFUSED = 1,
  NOTICE_EXECUTED,
  NOTICE_LOADED,
  NOTICE_LINKED,
  NOTICE_WITHOUT_VIEW,
  NOTICE_EXCUSED /* `call` is 0 if it was a child that was hindered */
};

/* Something that the user should hear of once. */
struct notice {
  uint16_t kind, pointer_size;
  uint32_t call; /* the number of the system call that was refused */
  char path[248];
};

_Static_assert(sizeof(struct report) == 128 && sizeof(struct result) == 16,
               "the executor's layout");
_Static_assert(sizeof(struct orders) == 152 && sizeof(struct request) == 24,
               "the executor's layout");
_Static_assert(sizeof(struct fault) == 576 && sizeof(struct notice) == 256,
               "the executor's layout");

#endif
