/* Undoes what a run does to the address space: it may map memory of its own, and bring into use
   what the set-up only reserved, as a sanitizer's allocator does. */

/* The most of the snapshot's memory that a run may zero by giving up its pages. */
#define MAX_CLEARED MEGABYTE

static bool is_runs_own(const char *start, const char *end) {
  for (uint32_t i = 0; i < PROCESS.mapping_count; i++)
    if (PROCESS.mappings[i].start <= start && end <= PROCESS.mappings[i].end) return true;
  /* Allocators give back the pages of large blocks. */
  return start >= FIXED.outer_base && end <= HEAP.outer_mapped;
}

/* `access` is 0 for memory that was reserved. */
static void add_run_mapping(char *start, char *end, int access) {
  RUN.changed |= CHANGED_MAPPINGS;
  for (uint32_t i = 0; i < PROCESS.mapping_count; i++) {
    struct region *other = &PROCESS.mappings[i];
    if (other->access != access || other->end < start || other->start > end) continue;
    if (start < other->start) other->start = start;
    if (end > other->end) other->end = end;
    return;
  }
  if (PROCESS.mapping_count == MAX_MAPPINGS) return make_dirty();
  PROCESS.mappings[PROCESS.mapping_count++] = (struct region){start, end, access, true};
}

static void restore_mappings(void) {
  int reserving = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
  while (PROCESS.mapping_count) {
    const struct region *mapping = &PROCESS.mappings[--PROCESS.mapping_count];
    size_t size = (size_t)(mapping->end - mapping->start);
    if (mapping->access)
      SYS(munmap, mapping->start, size);
    else
      SYS(mmap2, mapping->start, size, PROT_NONE, reserving, -1);
  }
}

/* Whether a call on these pages can be undone, now that they are listed if they need it. */
static bool can_change(char *start, char *end) {
  if (is_runs_own(start, end)) return true;
  const struct region *region = region_of(start, end);
  if (!region || region->access) return false;
  add_run_mapping(start, end, 0);
  return true;
}

/* Zeroes pages of the snapshot by writing, which the tracking sees. Says whether it could. */
static bool clear_in_snapshot(char *start, char *end) {
  const struct region *region = region_of(start, end);
  bool is_plain = region && region->is_anonymous && region->access == (PROT_READ | PROT_WRITE);
  if (!is_plain || start != page_start(start) || (size_t)(end - start) > MAX_CLEARED) return false;
  for (char *page = start; page < end; page += PAGE)
    if (!is_all_zero(page, page + PAGE)) clear(page, PAGE);
  return true;
}

static __attribute__((noinline)) void notice_loaded(long descriptor) {
  path_buffer path;
  if (path_of_descriptor(path, (int)descriptor)) notice_library(NOTICE_LOADED, path);
}

static long emulate_mapping(const struct call *call) {
  const long *arguments = call->arguments;
  char *start = (char *)arguments[0],
       *end = (char *)round_up((uintptr_t)arguments[0] + (uintptr_t)arguments[1], PAGE);
  bool is_map = call->number == SYS_mmap2, is_anonymous = arguments[3] & MAP_ANONYMOUS;
  if (is_map && arguments[2] & PROT_EXEC && !is_anonymous) notice_loaded(arguments[4]);
  if (is_map && arguments[3] & MAP_SHARED && (is_anonymous || arguments[2] & PROT_WRITE))
    require_worker();
  charge(2 * SYSTEM_CALL_STEPS);
  if (!PROCESS.tracks_pages && !PROCESS.is_set_up) return system_call(call);

  bool is_new = is_map && !(arguments[3] & MAP_FIXED);
  bool zeroes = is_map ? !is_new && is_anonymous && arguments[2] == (PROT_READ | PROT_WRITE)
                       : call->number == SYS_madvise && arguments[2] == MADV_DONTNEED;
  if (!RUN.is_dirty && zeroes && clear_in_snapshot(start, end)) return is_map ? (long)start : 0;
  bool is_advice = call->number == SYS_madvise &&
                   (arguments[2] < MADV_DONTNEED ||
                    (arguments[2] >= MADV_MERGEABLE && arguments[2] <= MADV_DODUMP));
  bool moves = call->number == SYS_mremap;
  if (!is_new && !is_advice && !RUN.is_dirty &&
      (end < start || (moves && arguments[3] & MREMAP_FIXED) || !can_change(start, end)))
    make_dirty();
  long result = system_call(call);
  if ((is_new || moves) && !is_error(result) && !RUN.is_dirty) {
    char *mapped_end = page_end((char *)result + (size_t)arguments[moves ? 2 : 1]);
    add_run_mapping((char *)result, mapped_end, PROT_READ);
  }
  return result;
}
