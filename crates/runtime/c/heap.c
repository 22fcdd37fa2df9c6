/* The private heap, which is zeroed and has the same addresses in every run. It serves the whole
   process in the events and counters builds, and holds the streams in the others. The counters
   build leaves small blocks as it finds them, since no run of it has to be repeated exactly.

   The inner part stays mapped, and is zeroed just ahead of its use. Large blocks, and small ones
   once the inner part is full, come from the outer part, which is mapped on demand and unmapped
   after the run. The set-up's blocks are at the start of the outer part, and in the snapshot. As in
   glibc, a block is aligned to 16 bytes and has one word before it, so small overflows are as
   harmless as they are in a plain build. */

#define WORD sizeof(size_t)
#define INNER_SIZE (4 * MEGABYTE)
#define OUTER_START (FIXED.heap + 2 * INNER_SIZE)
#define LARGE_CHUNK (MEGABYTE / 2)
#ifdef __x86_64__
#define MAX_REQUEST ((size_t)1 << 44)
#else
#define MAX_REQUEST ((size_t)PTRDIFF_MAX)
#endif

enum { ALIGNMENT = 16, EXACT_CHUNKS = 1024, ZEROED_AHEAD = 64, BLOCK_USED = 5, BLOCK_FREE = 10 };

static void map_heap(void) {
#ifdef __x86_64__
  FIXED.heap = (char *)0x555560000000;
#else
  FIXED.heap = IS(SANITIZED) ? (char *)0x60000000
                             : (char *)round_up((uintptr_t)_end + 256 * MEGABYTE, 16 * MEGABYTE);
#endif
  require(map_zeroed(FIXED.heap, INNER_SIZE));
  HEAP.inner_top = HEAP.inner_zeroed = FIXED.heap + INNER_SIZE;
  HEAP.outer_mapped = OUTER_START;
  HEAP.outer_top = OUTER_START + ALIGNMENT;
}

static inline void rewind_heap(void) {
  if (UNLIKELY(HEAP.outer_mapped > FIXED.outer_base))
    SYS(munmap, FIXED.outer_base, HEAP.outer_mapped - FIXED.outer_base);
  size_t classes = least(HEAP.classes_used, SIZE_CLASSES);
  if (classes) clear(HEAP.free, classes * sizeof *HEAP.free);
  HEAP.inner_zeroed = FIXED.heap, HEAP.inner_top = FIXED.heap + ZEROED_AHEAD;
  HEAP.outer_mapped = FIXED.outer_base, HEAP.outer_top = FIXED.outer_base + ALIGNMENT;
  HEAP.in_use = HEAP.lock = HEAP.classes_used = 0;
}

/* Keeps the blocks that there are now. Returns the part that runs have to themselves. */
static struct span freeze_heap(void) {
  FIXED.outer_base = HEAP.outer_mapped;
  rewind_heap();
  return (struct span){FIXED.heap, FIXED.heap + INNER_SIZE};
}

/* Past the exact sizes, there are eight classes to each doubling. */
static inline int class_shift(size_t chunk) {
  return 8 * (int)WORD - 4 - __builtin_clzl(chunk - 1);
}

/* The bytes that a block of `size` takes, its header included. */
static inline size_t chunk_size(size_t size) {
  size_t chunk = round_up(size + WORD, ALIGNMENT);
  if (chunk <= EXACT_CHUNKS) return chunk < 4 * WORD ? 4 * WORD : chunk;
  return round_up(chunk, (size_t)1 << class_shift(chunk));
}

static inline uint32_t size_class(size_t chunk) {
  if (chunk <= EXACT_CHUNKS) return (uint32_t)(chunk / ALIGNMENT);
  int shift = class_shift(chunk);
  return (uint32_t)(8 * shift) + (uint32_t)(chunk >> shift);
}

/* A header is mixed with its address, so that the program's data hardly ever passes for one. */
static inline size_t header_key(const char *block) {
  return (uintptr_t)block * (size_t)0x9e3779b97f4a7c15;
}

static inline void set_header(char *block, size_t value) {
  ((size_t *)block)[-1] = value ^ header_key(block);
}

static inline bool is_private(const void *pointer) {
  const char *at = pointer;
  return at >= FIXED.heap && at < HEAP.outer_mapped;
}

/* The chunk size of a block in the given state, or zero if `block` is no such thing. */
static inline size_t chunk_of(const char *block, size_t state) {
  bool inner = block < OUTER_START;
  const char *start = inner ? FIXED.heap : OUTER_START,
             *top = inner ? HEAP.inner_top : HEAP.outer_top;
  if ((uintptr_t)block % ALIGNMENT || block <= start || block >= top) return 0;
  size_t chunk = ((const size_t *)block)[-1] ^ header_key(block) ^ state;
  return chunk % ALIGNMENT == 0 && chunk <= (size_t)(top - block) ? chunk : 0;
}

/* Zeroes memory. The pages of a large piece go back to the kernel instead. */
static void zero_memory(char *start, size_t size) {
  if (size < LARGE_CHUNK || region_of(start, start + 1)) {
    clear(start, size);
    return;
  }
  char *end = start + size, *first = page_end(start), *last = page_start(end);
  clear(start, (size_t)(first - start));
  if (SYS(madvise, first, last - first, MADV_DONTNEED)) clear(first, (size_t)(last - first));
  clear(last, (size_t)(end - last));
}

/* Whether a new block of this size holds only zeroes. */
static inline bool is_zeroed(size_t size) { return !IS(COUNTERS) || size >= LARGE_CHUNK; }

/* What zeroing `size` bytes costs. Most pages of a large piece are never touched. */
static inline size_t zeroing_steps(size_t size) {
  return size < LARGE_CHUNK ? size / BYTES_PER_STEP : 10 * SYSTEM_CALL_STEPS + size / (4 * PAGE);
}

/* A top is where the next block would start. Returns false if there is no room for the new one. */
static bool move_outer_top(char *block, size_t chunk) {
  if (chunk > UINTPTR_MAX - 2 * MEGABYTE - (uintptr_t)block) return false;
  char *top = block + chunk;
  if (top > HEAP.outer_mapped) {
    char *mapped = (char *)round_up((uintptr_t)top, MEGABYTE);
    if (is_error(map_zeroed(HEAP.outer_mapped, (size_t)(mapped - HEAP.outer_mapped)))) return false;
    HEAP.outer_mapped = mapped;
  }
  HEAP.outer_top = top;
  return true;
}

static inline char *fresh_block(size_t chunk, size_t alignment) {
  char *block = (char *)round_up((uintptr_t)HEAP.inner_top, alignment);
  if (LIKELY(chunk < LARGE_CHUNK && block + chunk + 4 * ZEROED_AHEAD <= FIXED.heap + INNER_SIZE)) {
    HEAP.inner_top = block + chunk;
    if (HEAP.inner_top + ZEROED_AHEAD > HEAP.inner_zeroed && !IS(COUNTERS)) {
      char *zeroed = HEAP.inner_top + 4 * ZEROED_AHEAD;
      clear(HEAP.inner_zeroed, (size_t)(zeroed - HEAP.inner_zeroed));
      HEAP.inner_zeroed = zeroed;
    }
    return block;
  }
  block = (char *)round_up((uintptr_t)HEAP.outer_top, alignment);
  return block && move_outer_top(block, chunk) ? block : NULL;
}

/* A list that the program has overwritten is left alone. */
static inline char *reused_block(size_t chunk, size_t alignment) {
  char **list = &HEAP.free[size_class(chunk)], *block = *list;
  if (!block || (uintptr_t)block & (alignment - 1) || chunk_of(block, BLOCK_FREE) != chunk)
    return NULL;
  *list = *(char **)block;
  if (is_zeroed(chunk)) zero_memory(block, chunk - WORD);
  return block;
}

static inline void lock_heap(void) {
  if (UNLIKELY(RUN.has_threads)) acquire(&HEAP.lock);
}

/* Whether a block of `size` may replace one of `freed`. A task's allocations fail at the limit on
   memory. Real code has no reason to expect that, and may reserve far more than it uses. */
static inline bool fits(size_t size, size_t freed) {
  if (size > MAX_REQUEST) return false;
  if (LIKELY(HEAP.in_use - (int64_t)freed + (int64_t)size <= (int64_t)ORDERS.max_memory))
    return true;
  return !IS(TASK) || !RUN.is_active;
}

static COLD void *refuse(void) {
  RUN.flags |= RESULT_MEMORY_REFUSED;
  errno = ENOMEM;
  return NULL;
}

static inline void *allocate(size_t size, size_t alignment) {
  if (!fits(size, 0)) return refuse();
  size_t chunk = chunk_size(size);
  charge(is_zeroed(chunk) ? zeroing_steps(chunk) : 2);
  lock_heap();
  char *block = reused_block(chunk, alignment);
  if (!block) block = fresh_block(chunk, alignment);
  if (block) {
    set_header(block, chunk | BLOCK_USED);
    HEAP.in_use += chunk;
  }
  release(&HEAP.lock);
  return block ? block : refuse();
}

_Noreturn void HOOK(abort)(void);

/* The chunk size of a block that is passed back. */
static inline size_t checked_chunk(const char *block) {
  size_t chunk = chunk_of(block, BLOCK_USED);
  if (!chunk) HOOK(abort)();
  return chunk;
}

static inline void deallocate(void *pointer) {
  char *block = pointer;
  if (!block) return;
  size_t chunk = checked_chunk(block);
  lock_heap();
  HEAP.in_use -= chunk;
  set_header(block, chunk | BLOCK_FREE);
  /* A large block of the set-up's is left alone, so that no reset has to copy it. */
  bool is_large = chunk >= LARGE_CHUNK, is_kept = is_large && block < FIXED.outer_base;
  if (is_large && !is_kept) zero_memory(block, chunk - WORD);
  if (is_large && !is_kept && block + chunk == HEAP.outer_top) {
    HEAP.outer_top = block;
  } else if (!is_kept) {
    uint32_t class = size_class(chunk);
    *(char **)block = HEAP.free[class];
    HEAP.free[class] = block;
    if (class >= HEAP.classes_used) HEAP.classes_used = class + 1;
  }
  release(&HEAP.lock);
}

static bool grow_in_place(char *block, size_t chunk, size_t size) {
  lock_heap();
  bool grown = block + chunk == HEAP.outer_top && fits(size, chunk) &&
               move_outer_top(block, chunk_size(size));
  if (grown) {
    set_header(block, chunk_size(size) | BLOCK_USED);
    HEAP.in_use += chunk_size(size) - chunk;
  }
  release(&HEAP.lock);
  return grown;
}

static void *reallocate(void *pointer, size_t size) {
  if (!pointer) return allocate(size, ALIGNMENT);
  size_t chunk = checked_chunk(pointer), held = chunk - WORD;
  if (size <= held ? size > held / 4 : grow_in_place(pointer, chunk, size)) return pointer;
  void *moved = NULL;
  if (size) {
    if (!(moved = allocate(size, ALIGNMENT))) return NULL;
    charge(least(size, held) / BYTES_PER_STEP);
    copy(moved, pointer, least(size, held));
  }
  deallocate(pointer);
  return moved;
}
