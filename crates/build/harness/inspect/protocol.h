/* What Slalom and the server send each other. Its twin is crates/findings/src/protocol.rs. */

enum { MAX_REPORTS = 64, MAX_FRAMES = 64, ORIGIN_FRAMES = 6, MAX_VALUE_BYTES = 48 << 20 };

/* Starts a batch. `size` bytes follow: the requests, and then their inputs. */
struct orders {
  uint64_t size, count;
  /* The limits on each run. */
  uint64_t steps, milliseconds, input_bytes, memory;
  /* The nanoseconds that each step adds to the limit on time. */
  uint64_t step_time;
  /* No run starts once the batch has had this many steps. */
  uint64_t allowance;
  /* Whether the inputs are struct slalom_literal. */
  uint64_t literals;
  /* Whether this is one run, of which the values and everything that it shows are wanted. */
  uint64_t thorough;
};

enum { NO_FILL = 256 };

struct request {
  /* The offset is from the first request. */
  uint32_t offset, size, fill;
};

/* Ends a batch. The reports follow, and then the values: each is its type's byte and its own. */
struct results {
  uint64_t steps;
  /* Heap bytes that a sanitizer had to look after. */
  uint64_t allocated;
  uint32_t runs, processes;
  /* Reports that were made, sent or not, and runs that met the limit on time or memory. */
  uint32_t faults, stalls;
  uint32_t reports, value_bytes;
};

enum cause {
  BY_SIGNAL, BY_FULL_STACK, BY_ABORT, BY_ASSERTION, BY_STEPS, BY_TIME, BY_ASAN, BY_UBSAN
};

struct report {
  /* How far the run had come. */
  uint64_t steps;
  /* The access, and the object that is nearest to it. */
  uint64_t address, size, object, object_size;
  uint32_t run, cause, signal, is_write;
  /* If the line is not 0, it is that of the first frame. */
  uint32_t line, column;
  /* Addresses in the executable, innermost first, and then zeroes. */
  uint32_t frames[MAX_FRAMES], allocated[ORIGIN_FRAMES], freed[ORIGIN_FRAMES];
  char kind[48], text[208];
};
