/* The memory that a target shares with its executor. crates/exec/src/protocol.rs is its twin.

   The two sides take turns. The executor writes its orders and raises `orders.turn`. The target
   runs inputs until it must stop, and then copies that number to `report.turn`. */
#ifndef SLALOM_PROTOCOL_H
#define SLALOM_PROTOCOL_H

#include <stdint.h>

enum { SHARED_DESCRIPTOR = 3, MAX_REQUESTS = 2048 };

/* Offsets in the shared file. From ORDERS_OFFSET on, the target can only read. */
enum {
  RESULTS_OFFSET = 0x100,
  LOG_OFFSET = 0x9000,
  ORDERS_OFFSET = 0x4000000,
  REQUESTS_OFFSET = 0x4000100,
  DOMAINS_OFFSET = 0x4010000,
  INPUTS_OFFSET = 0x6000000
};

enum mode { MODE_RESET, MODE_FORK, MODE_SPAWN };
enum tail { TAIL_STOP, TAIL_FILL, TAIL_DRAW };

/* Why the target handed the turn over. */
enum pause {
  PAUSE_BETWEEN_RUNS = 1,
  PAUSE_IN_CLEAN_RUN,
  PAUSE_IN_DIRTY_RUN,
  PAUSE_WORKER_GONE, /* `status` is its wait status */
  PAUSE_STRAYS_LEFT, /* the same, but other processes live on */
  PAUSE_CANNOT_FORK  /* `status` is errno */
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

enum { RESULT_MEMORY_REFUSED = 1, RESULT_DIRTY = 2 };

struct report {
  uint32_t cursor, limit; /* __slalom_cursor and __slalom_limit */
  uint32_t turn;
  uint32_t pause, status;
  uint32_t started, finished; /* counts of the batch's requests */
  uint32_t timed_waits;       /* calls in progress that will wake up by themselves */
  /* The rest is for a run's threads and children, which share its log. */
  uint32_t lock;
  uint32_t counted; /* the cursor up to which `steps_left` has been charged */
  int64_t steps_left;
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
  uint32_t hurry; /* asks for the turn as soon as a run has ended */
  uint32_t mode, show_output;
  uint32_t log_size, log_slack; /* the bytes before the log's limit, and the room after it */
  uint32_t literals, readers, inputs_size;
  uint32_t max_depth, max_input, max_extra_steps;
  uint64_t max_steps, max_memory;
  uint32_t varies_time; /* 1 to set `time` back by a second in every other batch */
  uint32_t used_stack;  /* 1 to leave no zero in the top of the stack */
};

struct request {
  uint32_t offset, size; /* from INPUTS_OFFSET */
  uint64_t tail;
  uint64_t seed; /* or the byte to fill with */
};

struct range {
  uint64_t low, span;
};

enum { DOMAIN_CHOICES = 16 };

_Static_assert(sizeof(struct report) == 48 && sizeof(struct result) == 16, "the executor's layout");
_Static_assert(sizeof(struct orders) == 80 && sizeof(struct request) == 24,
               "the executor's layout");

#endif
