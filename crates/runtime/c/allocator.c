/* The allocator's functions, and the check of the sizes that the program asks for.

   The events and counters builds, and a build of a program that has its own `malloc`, export each
   __slalom_allocator_NAME as NAME. So libc and every other library use it too. */

#define EXPORTED(name) __slalom_allocator_##name
#define OWN(name) extern __typeof__(name) own_##name __asm__(#name ".own") WEAK

OWN(malloc);
OWN(free);
OWN(calloc);
OWN(realloc);
OWN(memalign);
OWN(aligned_alloc);
OWN(posix_memalign);
OWN(malloc_usable_size);

static void map_private_memory(void);
static inline void see_reallocation(void *block);

/* A sanitizer or a library may allocate before the runtime has started, and gets the private heap.
 */
static inline bool uses_own(const void *function) {
  if (!function) return false;
  if (!has_started) map_private_memory();
  return has_started;
}

/* The size of an array. It is SIZE_MAX if it overflows. */
static inline size_t product(size_t count, size_t size) {
  size_t total;
  return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

void *EXPORTED(malloc)(size_t size) {
  return uses_own(own_malloc) ? own_malloc(size) : allocate(size, ALIGNMENT);
}

void EXPORTED(free)(void *block) {
  if (uses_own(own_free) && !is_private(block))
    own_free(block);
  else
    deallocate(block);
}

void *EXPORTED(reallocarray)(void *block, size_t count, size_t size);

void *EXPORTED(calloc)(size_t count, size_t size) {
  if (uses_own(own_calloc)) return own_calloc(count, size);
  void *block = EXPORTED(reallocarray)(NULL, count, size);
  if (block && (own_malloc || !is_zeroed(count * size))) clear(block, count * size);
  return block;
}

void *EXPORTED(realloc)(void *block, size_t size) {
  if (uses_own(own_realloc) && !is_private(block)) return own_realloc(block, size);
  return block ? reallocate(block, size) : EXPORTED(malloc)(size);
}

void *EXPORTED(memalign)(size_t alignment, size_t size) {
  if (uses_own(own_memalign)) return own_memalign(alignment, size);
  if (own_malloc) map_private_memory();
  if (alignment > MAX_REQUEST / 2) return refuse();
  size_t power = ALIGNMENT;
  while (power < alignment) power *= 2;
  return allocate(size, power);
}

void *EXPORTED(aligned_alloc)(size_t alignment, size_t size) {
  if (uses_own(own_aligned_alloc)) return own_aligned_alloc(alignment, size);
  return EXPORTED(memalign)(alignment, size);
}

void *EXPORTED(valloc)(size_t size) { return EXPORTED(memalign)(PAGE, size); }

void *EXPORTED(pvalloc)(size_t size) { return EXPORTED(memalign)(PAGE, round_up(size, PAGE)); }

int EXPORTED(posix_memalign)(void **result, size_t alignment, size_t size) {
  if (uses_own(own_posix_memalign)) return own_posix_memalign(result, alignment, size);
  if (alignment < WORD || alignment & (alignment - 1)) return EINVAL;
  void *block = EXPORTED(memalign)(alignment, size);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

size_t EXPORTED(malloc_usable_size)(void *block) {
  if (uses_own(own_malloc_usable_size) && !is_private(block)) return own_malloc_usable_size(block);
  return block && is_private(block) ? checked_chunk(block) - WORD : 0;
}

/* A sanitizer's versions of the rest would allocate from its own heap. */

void *EXPORTED(reallocarray)(void *block, size_t count, size_t size) {
  size_t total = product(count, size);
  return total == SIZE_MAX ? refuse() : EXPORTED(realloc)(block, total);
}

char *EXPORTED(strndup)(const char *text, size_t size) {
  size_t length = strnlen(text, size);
  char *duplicate = EXPORTED(malloc)(length + 1);
  if (!duplicate) return NULL;
  duplicate[length] = 0;
  return memcpy(duplicate, text, length);
}

char *EXPORTED(strdup)(const char *text) { return EXPORTED(strndup)(text, strlen(text)); }

char *__realpath_chk(const char *path, char *resolved, size_t room);

char *EXPORTED(realpath)(const char *path, char *resolved) {
  return __realpath_chk(path, resolved, PATH_MAX);
}

/* ---- Huge allocations, and allocations without end ---- */

#define HUGE_SIZE ((uint64_t)2 << 30)

/* Ends the run, if it is one that describes its faults. What the program does without the block is
   no second mistake. */
static void report_allocation(enum cause cause, uint64_t size) {
  struct fault fault;
  if (!IS(REPORTS_HUGE) || !begin_fault(&fault, cause)) return;
  fault.size = size;
  file_fault(&fault);
  finish(END_ABORTED, 0);
}

static COLD void *refuse_huge(uint64_t size) {
  report_allocation(CAUSE_HUGE_ALLOCATION, size);
  if (!IS(REPORTS_HUGE)) return refuse();
  errno = ENOMEM;
  return NULL;
}

/* Finds the allocation that is to blame, before the cap on memory ends the run without a word. */
static COLD void measure_memory(uint64_t size) {
  if ((RUN.unmeasured += size) < 4 * MEGABYTE) return;
  RUN.unmeasured = 0;
  struct rusage usage = {0};
  SYS(getrusage, RUSAGE_SELF, &usage);
  uint64_t in_use = (uint64_t)usage.ru_maxrss << 10;
  if (in_use + (size < ORDERS.max_memory / 4 ? size : 0) > ORDERS.max_memory)
    report_allocation(CAUSE_FULL_MEMORY, size);
}

/* Takes note of a request, and says whether it is to be granted. */
static inline bool admits(uint64_t size) {
  if (UNLIKELY(size >= HUGE_SIZE) && size >= ORDERS.max_memory && !IS(TASK) && !IS(STANDALONE))
    return false;
  /* A sanitizer marks every byte of a block, and again when it is freed. */
  if (IS(SANITIZED))
    charge((size_t)size / BYTES_PER_SANITIZED_STEP / 2);
  else if (UNLIKELY(RUN.detail == DETAIL_THOROUGH) && !IS(STANDALONE))
    measure_memory(size);
  return true;
}

/* A tail call leaves no frame in the stack that a sanitizer keeps for the block. */
#define CHECKED(name, parameters, arguments, size)  \
  void *HOOK(name) parameters {                     \
    size_t asked = size;                            \
    if (!admits(asked)) return refuse_huge(asked);  \
    __attribute__((musttail)) return name arguments; \
  }

CHECKED(malloc, (size_t size), (size), size)
CHECKED(calloc, (size_t count, size_t size), (count, size), product(count, size))
CHECKED(realloc, (void *block, size_t size), (block, size), (see_reallocation(block), size))
CHECKED(reallocarray, (void *block, size_t count, size_t size), (block, count, size),
        product(count, size))
CHECKED(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
CHECKED(memalign, (size_t alignment, size_t size), (alignment, size), size)

int HOOK(posix_memalign)(void **result, size_t alignment, size_t size) {
  if (!admits(size)) return refuse_huge(size), ENOMEM;
  __attribute__((musttail)) return posix_memalign(result, alignment, size);
}
