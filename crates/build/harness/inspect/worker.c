/* Runs inputs one after another, for as long as the program leaves the process as it found it.

   The build sends a call of the library function NAME to __slalom_inspect_NAME if its list of
   replaced functions has it. */

#define REPLACE(name) __slalom_inspect_##name

enum { MAX_GLOBALS = 8192, MAX_GLOBAL_BYTES = 2 << 20, MAX_LEAKED_FILES = 40 };

/* ---- What the module defines and uses ---- */

/* Calls __slalom_keep_global for each variable. */
void __slalom_list_globals(void);
/* Counts down with each step. While it is negative, loops and functions call __slalom_watch. */
int64_t __slalom_fuel;
/* Set on the way to a library function that may keep state. */
uint8_t __slalom_dirty;

static struct orders orders;
static const struct request *requests;

/* What the workers leave for the server. */
static struct {
  struct results head;
  /* How often a worker has answered the server's check. */
  volatile uint32_t answers;
  /* Whether the server has seen it asleep for all of the time limit. */
  volatile bool is_blocked;
  /* For hashes of places, how often each has been reported. */
  uint32_t counts[1 << 16];
  struct report reports[MAX_REPORTS];
  uint8_t values[MAX_VALUE_BYTES];
} *shared;

/* The program's variables as they start. */
static struct {
  struct bytes places[MAX_GLOBALS];
  size_t count, size;
  bool is_partial;
  uint8_t bytes[MAX_GLOBAL_BYTES];
} *snapshot;

static struct {
  const uint8_t *input;
  uint32_t left, fill;
  uint64_t consumed, allocated;
  /* The steps so far are `granted` less the fuel. */
  int64_t granted, limit;
  uint32_t bad_accesses;
  bool is_active, is_destructed;
  /* Where a function with an array last returned. */
  uintptr_t last_return;
  /* The outermost loop that has gone round since the fuel ran out. */
  uintptr_t hang_frame;
  uint32_t hang_rank;
  /* What the server's checks have seen. */
  int64_t first_cpu;
  uint32_t checks;
  bool is_late;
} run;

static pid_t worker_id;
static sigjmp_buf next_run;

static int64_t steps(void) { return run.granted - __slalom_fuel; }

/* Unlike memcpy, this is out of a sanitizer's sight. */
static void copy(void *to, const void *from, size_t size) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

void __slalom_keep_global(void *start, size_t size) {
  if (snapshot->count == MAX_GLOBALS || size > MAX_GLOBAL_BYTES - snapshot->size) {
    snapshot->is_partial = true;
    return;
  }
  copy(snapshot->bytes + snapshot->size, start, size);
  snapshot->places[snapshot->count++] = (struct bytes){start, size};
  snapshot->size += size;
}

/* Makes the process ready for another run, if it can. */
static bool reset(void) {
  int lowest_free = dup(STDERR_FILENO);
  if (lowest_free <= STDERR_FILENO || lowest_free > MAX_LEAKED_FILES) return false;
  close(lowest_free);
  const uint8_t *from = snapshot->bytes;
  for (size_t i = 0; i < snapshot->count; from += snapshot->places[i++].size)
    copy(snapshot->places[i].start, from, snapshot->places[i].size);
  shared->head.allocated += snapshot->size;
  fesetenv(FE_DFL_ENV);
  srand(1);
  optind = 0;
  return true;
}

static bool has_more_to_run(void) {
  const struct results *head = &shared->head;
  uint64_t spent = head->steps + head->allocated / 256 + head->faults * 2000ull +
                   head->processes * 50000ull + head->stalls * 5000000ull;
  return head->runs < orders.count && head->reports < MAX_REPORTS / 2 &&
         (!head->runs || spent < orders.allowance);
}

static bool is_worker(void) { return !__slalom_dirty || getpid() == worker_id; }

static void book_run(void) {
  if (run.is_active && is_worker()) shared->head.steps += (uint64_t)steps();
  run.is_active = false;
}

/* Ends the run and the process. */
static _Noreturn void die(void) {
  book_run();
  for (;;) syscall(SYS_exit_group, 0);
}

/* Ends the run. libc must not be in the middle of anything. */
static _Noreturn void finish(void) {
  if (__slalom_dirty || orders.thorough) die();
  book_run();
  siglongjmp(next_run, 1);
}

static void destruct(void) {
  if (run.is_destructed) return;
  run.is_destructed = true;
  __slalom_destructors();
}

static void after_exit_handlers(void) {
  destruct();
  die();
}

/* Only a dirty run can have exit handlers. */
_Noreturn void REPLACE(exit)(int status) {
  if (__slalom_dirty) exit(status);
  destruct();
  finish();
}

_Noreturn void REPLACE(_exit)(void) { finish(); }
_Noreturn void REPLACE(_Exit)(void) { finish(); }

void REPLACE(__VERIFIER_assume)(int holds) {
  if (!holds) finish();
}

/* As in the search, sleeps take no time. */
static int skip_sleep(void) { return __slalom_dirty ? sched_yield() : 0; }
int REPLACE(sleep)(void) { return skip_sleep(); }
int REPLACE(usleep)(void) { return skip_sleep(); }
int REPLACE(nanosleep)(void) { return skip_sleep(); }
int REPLACE(clock_nanosleep)(void) { return skip_sleep(); }

static _Noreturn void work(char **argv, char **envp) {
  worker_id = getpid();
  atexit(after_exit_handlers);
  if (sigsetjmp(next_run, 0) && (snapshot->is_partial || !has_more_to_run() || !reset())) die();

  const struct request *request = &requests[shared->head.runs++];
  __builtin_memset(&run, 0, sizeof run);
  run.input = (const uint8_t *)requests + request->offset;
  run.left = request->size, run.fill = request->fill;
  /* A thorough run spends its second half on finding out which loop does not end. */
  run.limit = (int64_t)orders.steps;
  __slalom_fuel = run.granted = orders.thorough ? run.limit / 2 : run.limit;
  run.is_active = true;
  errno = 0;
  REPLACE(exit)(__slalom_main(1, argv, envp));
}
