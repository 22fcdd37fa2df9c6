/* Finds the blocks that a run has allocated and that nothing points to in the end.

   LeakSanitizer would have to trace the process, which the sandbox refuses, and takes milliseconds.
   Here AddressSanitizer's hooks list the blocks, and memory is only searched if some are left. */

WEAK size_t __asan_get_alloc_stack(void *address, void **frames, size_t room, int *thread);
WEAK int __sanitizer_get_ownership(const volatile void *block);
WEAK size_t __sanitizer_get_allocated_size(const volatile void *block);

/* The program's own say in this. */
WEAK int own_lsan_is_turned_off(void) __asm__("__lsan_is_turned_off.own");
WEAK const char *own_asan_options(void) __asm__("__asan_default_options.own");
WEAK const char *own_lsan_options(void) __asm__("__lsan_default_options.own");

enum { MAX_BLOCKS = 1 << 20, MAX_LEAKS = 4, BLOCK_STEPS = 64 };

/* The size of what glibc keeps for a thread, at the thread pointer. */
extern const uint32_t _thread_db_sizeof_pthread WEAK;
enum reach { UNREACHED, REACHED, REACHED_FROM_LEAK };

struct block {
  uintptr_t start;
  size_t size;
  uint32_t next; /* one more than the index of the block to search after this */
  enum reach reach;
};

/* The set-up's blocks come first, and are never leaks. */
#define BLOCKS ((struct block *)BLOCK_LIST + FIXED.setup_blocks)

/* The runtime is linked after the sanitizers and before the program, so its variables are between
   theirs. */
static char first_of_bss;
extern char _edata[];

/* Copies the frames of one of AddressSanitizer's stacks. Returns how many it has. */
static size_t take_origin(uint32_t *to, size_t room, __typeof__(__asan_get_alloc_stack) *get,
                          void *address) {
  void *frames[12];
  int thread;
  size_t count = get(address, frames, least(room, COUNT(frames)), &thread);
  for (size_t i = 0; i < count; i++)
    if (is_in_executable((uintptr_t)frames[i])) *to++ = (uint32_t)(uintptr_t)frames[i];
  return count;
}

/* Drops the blocks that have been freed, and gives the others their sizes. */
static void drop_freed_blocks(void) {
  uint32_t kept = 0;
  for (struct block *block = BLOCKS; block < BLOCKS + RUN.blocks; block++) {
    if (!__sanitizer_get_ownership((void *)block->start)) continue;
    block->size = __sanitizer_get_allocated_size((void *)block->start);
    BLOCKS[kept++] = *block;
  }
  RUN.blocks = kept;
}

static bool lists_blocks(void) { return IS(REPORTS_LEAKS) && has_started && !has_other_tasks(); }

static void list_block(const volatile void *start, enum reach reach) {
  uint32_t room = MAX_BLOCKS - FIXED.setup_blocks;
  if (RUN.blocks == room - 1) drop_freed_blocks();
  /* A list that is still half full would soon have to be gone through again, so it is given up. */
  if (RUN.blocks == room - 1 || RUN.blocks == room) RUN.blocks = room;
  else BLOCKS[RUN.blocks++] = (struct block){.start = (uintptr_t)start, .reach = reach};
}

void __sanitizer_malloc_hook(const volatile void *start, size_t size) {
  if (!has_started) return;
  charge(BLOCK_STEPS + size / BYTES_PER_STEP);
  if (!lists_blocks()) return;
  list_block(start, PROCESS.leaks_ignored ? REACHED : UNREACHED);
  if (PROCESS.leaks_ignored || !RUN.is_active) return;
  RUN.unfreed++;
  /* AddressSanitizer follows frame pointers, which libraries do not keep. */
  void *frames[2];
  int thread;
  if (__asan_get_alloc_stack((void *)start, frames, 2, &thread) == 2 &&
      is_in_executable((uintptr_t)frames[1]))
    return;
  if (RUN.origins == MAX_ORIGINS) return;
  struct origin *origin = &PROCESS.origins[RUN.origins++];
  *origin = (struct origin){.block = start};
  take_stack(origin->frames, COUNT(origin->frames));
}

void __sanitizer_free_hook(const volatile void *start) {
  (void)start;
  if (has_started) RUN.unfreed--;
}

void __slalom_keep_block(void *block) {
  if (block && lists_blocks()) list_block(block, REACHED);
}

void HOOK(__lsan_ignore_object)(void *block) { __slalom_keep_block(block); }
void HOOK(__lsan_disable)(void) { PROCESS.leaks_ignored++; }
void HOOK(__lsan_enable)(void) { PROCESS.leaks_ignored--; }
void HOOK(__lsan_do_leak_check)(void) {}
int HOOK(__lsan_do_recoverable_leak_check)(void) { return 0; }

static void snapshot_blocks(void) {
  drop_freed_blocks();
  FIXED.setup_blocks = (uint32_t)least(RUN.blocks, MAX_BLOCKS - 2);
}

/* ---- The search ---- */

static void sift_down(struct block *blocks, uint32_t at, uint32_t count) {
  for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
    child += child + 1 < count && blocks[child + 1].start > blocks[child].start;
    if (blocks[at].start >= blocks[child].start) return;
    struct block parent = blocks[at];
    blocks[at] = blocks[child], blocks[child] = parent;
  }
}

/* Leaves each of the run's blocks once, by address. libc's sort would allocate. */
static void sort_blocks(void) {
  struct block *blocks = BLOCKS;
  for (uint32_t at = RUN.blocks / 2; at--;) sift_down(blocks, at, RUN.blocks);
  for (uint32_t count = RUN.blocks; count > 1;) {
    struct block largest = blocks[0];
    blocks[0] = blocks[--count], blocks[count] = largest;
    sift_down(blocks, 0, count);
  }
  uint32_t kept = 0;
  for (uint32_t i = 0; i < RUN.blocks; i++) {
    if (!kept || blocks[kept - 1].start != blocks[i].start) blocks[kept++] = blocks[i];
    if (blocks[i].reach == REACHED) blocks[kept - 1].reach = REACHED;
  }
  RUN.blocks = kept;
}

struct search {
  uint32_t pending; /* one more than the index of a block that is reached and not yet searched */
  enum reach reach;
};

static void reach_block(struct search *search, struct block *block) {
  block->reach = search->reach, block->next = search->pending;
  search->pending = (uint32_t)(block - BLOCKS) + 1;
}

/* Marks the blocks that some memory points into, other than the one that starts where it does. */
static void search_memory(struct search *search, uintptr_t start, size_t size) {
  struct block *blocks = BLOCKS, *last = &blocks[RUN.blocks - 1];
  uintptr_t lowest = blocks->start, range = last->start + last->size - lowest;
  charge(size / BYTES_PER_STEP);
  for (uintptr_t at = round_up(start, sizeof at); at + sizeof at <= start + size; at += sizeof at) {
    uintptr_t word = *(const uintptr_t *)at;
    if (word - lowest > range) continue;
    uint32_t low = 0, high = RUN.blocks;
    while (high - low > 1)
      *(blocks[(low + high) / 2].start <= word ? &low : &high) = (low + high) / 2;
    struct block *block = &blocks[low];
    /* An arena may keep only the end of a block that it has used up. */
    if (word - block->start <= block->size && block->reach == UNREACHED && block->start != start)
      reach_block(search, block);
  }
}

static void search_pending(struct search *search) {
  while (search->pending) {
    const struct block *block = &BLOCKS[search->pending - 1];
    search->pending = block->next;
    search_memory(search, block->start, block->size);
  }
}

static int search_variables(struct dl_phdr_info *object, size_t size, void *search) {
  (void)size;
  for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
       part++) {
    uintptr_t start = object->dlpi_addr + part->p_vaddr, end = start + part->p_memsz;
    if (part->p_type == PT_TLS && object->dlpi_tls_data)
      search_memory(search, (uintptr_t)object->dlpi_tls_data, part->p_memsz);
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_W)) continue;
    /* The sanitizers have megabytes of variables, with stale pointers among them. */
    if ((uintptr_t)&first_of_bss - start < end - start) {
      search_memory(search, start, (uintptr_t)_edata + PAGE / 8 - start);
      start = (uintptr_t)&first_of_bss;
    }
    search_memory(search, start, end - start);
  }
  return 0;
}

static void search_roots(struct search *search, const void *stack) {
  for (struct block *block = BLOCKS; block < BLOCKS + RUN.blocks; block++)
    if (block->reach == REACHED) reach_block(search, block);
  dl_iterate_phdr(search_variables, search);
  if (&_thread_db_sizeof_pthread)
    search_memory(search, (uintptr_t)__builtin_thread_pointer(), _thread_db_sizeof_pthread);
  if (stack && (uintptr_t)stack - FIXED.stack_bottom < FIXED.stack_top - FIXED.stack_bottom)
    search_memory(search, (uintptr_t)stack, FIXED.stack_top - (uintptr_t)stack);
  for (const struct block *block = (const void *)BLOCK_LIST; block < BLOCKS; block++)
    if (__sanitizer_get_ownership((void *)block->start))
      search_memory(search, block->start, block->size);
  search_pending(search);
}

static void report_leak(const struct block *block, uint32_t *reported, int *count) {
  struct fault fault;
  if (!start_fault(&fault, CAUSE_LEAK)) return;
  fault.object = block->start, fault.size = fault.object_size = block->size;
  take_origin(fault.frames, MAX_FRAMES, __asan_get_alloc_stack, (void *)block->start);
  for (const struct origin *origin = PROCESS.origins; origin < PROCESS.origins + RUN.origins;
       origin++)
    if ((uintptr_t)origin->block == block->start)
      copy(fault.frames, origin->frames, sizeof origin->frames);
  uint32_t hash = 0;
  for (int i = 0; i < 12; i++) hash = (hash ^ fault.frames[i]) * 0x01000193u;
  for (int i = 0; i < *count; i++)
    if (reported[i] == hash) return;
  reported[(*count)++] = hash;
  file_fault(&fault);
}

static bool is_turned_off(void) {
  return (own_lsan_is_turned_off && own_lsan_is_turned_off()) ||
         (own_asan_options && contains(own_asan_options(), "detect_leaks=0")) ||
         (own_lsan_options && contains(own_lsan_options(), "detect_leaks=0"));
}

/* Reports the leaked blocks that no other leads to. `stack` is where the frames start that are
   still in use, if any are. */
static void report_leaks(const void *stack) {
  bool is_listed = lists_blocks() && RUN.blocks < MAX_BLOCKS - FIXED.setup_blocks;
  if (!is_listed || !RUN.unfreed || RUN.bad_accesses || is_turned_off()) return;
  drop_freed_blocks();
  sort_blocks();
  if (!RUN.blocks) return;
  struct search search = {.reach = REACHED};
  search_roots(&search, stack);

  /* In a cycle, the block that comes first stands for the rest. */
  search.reach = REACHED_FROM_LEAK;
  for (struct block *block = BLOCKS; block < BLOCKS + RUN.blocks; block++) {
    if (block->reach != UNREACHED) continue;
    block->reach = REACHED;
    search_memory(&search, block->start, block->size);
    search_pending(&search);
    block->reach = UNREACHED;
  }
  uint32_t reported[MAX_LEAKS];
  int count = 0;
  for (struct block *block = BLOCKS; block < BLOCKS + RUN.blocks && count < MAX_LEAKS; block++)
    if (block->reach == UNREACHED) report_leak(block, reported, &count);
}
