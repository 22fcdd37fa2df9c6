/* Restores all of the process's writable memory between runs: that of the program, of its
   libraries, of the heap as the set-up left it, and of a sanitizer.

   All of it is write-protected. A page's first write saves the page, and adds it to the spans that
   each reset copies back. A fault costs as much as copying a page fifty times, so the spans stay
   open for a number of runs before they are protected again. */

extern char __data_start[], _end[];

enum {
  SMALL_GLOBALS = 16 << 10,
  OVERFLOW_MARGIN = 128,
  MAX_FAULT_AROUND = 1 << 20,
  RECENT_SPANS = 8,
  /* A run of so many written pages is taken for an array that is being filled. */
  FILLED_PAGES = 4
};

/* ---- Finding the memory ---- */

/* Returns false to stop. */
typedef bool region_visitor(struct region region);

static bool visit_outside(region_visitor *visit, struct region region, const struct span *holes,
                          size_t count) {
  for (size_t i = 0; i <= count && region.start < region.end; i++) {
    struct region part = region;
    if (i < count && holes[i].start < part.end) part.end = holes[i].start;
    if (part.start < part.end && !visit(part)) return false;
    if (i < count && holes[i].end > region.start) region.start = holes[i].end;
  }
  return true;
}

static char *parse_address(const char **text) {
  uintptr_t address = 0;
  for (char digit; (digit = *(*text)++) != '-' && digit != ' ';)
    address = 16 * address + (uintptr_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
  return (char *)address;
}

/* Reads a line of /proc/self/maps. Says whether it is private, and writable or only reserved. */
static bool parse_region(struct region *region, const char *line) {
  region->start = parse_address(&line);
  region->end = parse_address(&line);
  region->access = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
                   (line[2] == 'x' ? PROT_EXEC : 0);
  region->is_anonymous = contains(line, " 00:00 0");
  bool is_reserved = !region->access && region->is_anonymous;
  return line[3] == 'p' && (is_reserved || region->access & PROT_WRITE);
}

/* Visits such regions, less the `count` ordered `holes`. Says whether it could visit all. */
static bool visit_regions(region_visitor *visit, const struct span *holes, size_t count) {
  long file = SYS(open, "/proc/self/maps", O_RDONLY), size;
  if (file < 0) return false;
  char buffer[1024], line[96];
  size_t length = 0;
  bool goes_on = true;
  while (goes_on && (size = SYS(read, file, buffer, sizeof buffer)) > 0) {
    for (long i = 0; goes_on && i < size; i++) {
      struct region region;
      if (buffer[i] == '\n') {
        line[length] = 0, length = 0;
        goes_on = !parse_region(&region, line) || visit_outside(visit, region, holes, count);
      } else if (length + 1 < sizeof line) {
        line[length++] = buffer[i];
      }
    }
  }
  SYS(close, file);
  return goes_on && !size;
}

static bool add_region(struct region region) {
  if (FIXED.region_count == MAX_REGIONS) return false;
  FIXED.regions[FIXED.region_count++] = region;
  return true;
}

/* The region that holds all of the bytes from `start` to `end`, if one does. */
static const struct region *region_of(const char *start, const char *end) {
  uint32_t low = 0, high = FIXED.region_count;
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    const struct region *region = &FIXED.regions[middle];
    if (start < region->start)
      high = middle;
    else if (start >= region->end)
      low = middle + 1;
    else
      return end <= region->end ? region : NULL;
  }
  return NULL;
}

/* ---- Saving and restoring ---- */

static bool is_all_zero(const char *start, const char *end) {
  for (; end - start >= 64; start += 64) {
    uint64_t words[8];
    memcpy(words, start, sizeof words);
    if (words[0] | words[1] | words[2] | words[3] | words[4] | words[5] | words[6] | words[7])
      return false;
  }
  return start == end;
}

/* Returns false if there is no room for the copy. */
static bool save(struct saved *saved, char *start, char *end) {
  size_t size = (size_t)(end - start);
  *saved = (struct saved){start, end, NULL};
  if (is_all_zero(start, end)) return true;
  if (size > SAVED_PAGES_SIZE - PROCESS.saved_size) return false;
  saved->copy = SAVED_PAGES + PROCESS.saved_size;
  copy(SAVED_PAGES + PROCESS.saved_size, start, size);
  PROCESS.saved_size += round_up(size, 64);
  return true;
}

static inline void restore(const struct saved *saved) {
  size_t size = (size_t)(saved->end - saved->start);
  if (saved->copy)
    copy(saved->start, saved->copy, size);
  else if (size)
    clear(saved->start, size);
}

/* Lists the memory as it is now. Returns false if it cannot be restored. `arguments` is where the
   process's own start, above the stack, and `run_heap` is what heap.c rewinds by itself. */
static bool take_snapshot(char *arguments, char *stack_end, struct span run_heap) {
  if (is_error(map_zeroed(SAVED_PAGES, SAVED_PAGES_SIZE))) return false;
  struct span globals = {page_start(__data_start), page_end(_end)};
  if (globals.end - globals.start <= SMALL_GLOBALS) {
    char *end = (char *)least((uintptr_t)_end + OVERFLOW_MARGIN, (uintptr_t)globals.end);
    save(&FIXED.small_globals, __data_start, end);
  } else {
    globals.end = globals.start;
  }
  save(&FIXED.environment, arguments, stack_end);
  FIXED.saved_size = (uint32_t)PROCESS.saved_size;

  struct span own = {(char *)PRIVATE, (char *)SHARED(SHARED_SIZE)};
  bool is_heap_below = run_heap.start < own.start;
  struct span holes[] = {globals, is_heap_below ? run_heap : own, is_heap_below ? own : run_heap,
                         {(char *)FIXED.stack_bottom, stack_end}};
  return visit_regions(add_region, holes, COUNT(holes));
}

static void set_access_to_regions(int removed) {
  for (uint32_t i = 0; i < FIXED.region_count; i++) {
    const struct region *region = &FIXED.regions[i];
    if (region->access)
      SYS(mprotect, region->start, region->end - region->start, region->access & ~removed);
  }
}

static void start_tracking_pages(void) {
  PROCESS.tracks_pages = true;
  set_access_to_regions(PROT_WRITE);
}

/* Comes before anything that a reset cannot undo. The kernel does not fault on a protected page:
   it fails the system call. So from here on, no page is protected. */
static COLD void make_dirty(void) {
  if (PROCESS.is_set_up) RUN.is_dirty = true;
  if (!PROCESS.tracks_pages) return;
  PROCESS.tracks_pages = false;
  set_access_to_regions(0);
}

/* What is to be opened for a write to `page`. An array that is being written from end to end gets
   half as much again as it has had, so that filling it takes few faults. */
static struct span pages_to_open(char *page, const struct region *region) {
  char *low = page, *high = page + PAGE;
  uint32_t count = PROCESS.span_count, first = count > RECENT_SPANS ? count - RECENT_SPANS : 0;
  for (uint32_t i = count; i-- > first;) {
    if (PROCESS.spans[i].end == low) low = PROCESS.spans[i].start;
    if (PROCESS.spans[i].start == high) high = PROCESS.spans[i].end;
  }
  struct span open = {page, page + PAGE};
  if ((size_t)(high - low) <= FILLED_PAGES * PAGE) return open;
  size_t growth = least(round_up((size_t)(high - low) / 2, PAGE), MAX_FAULT_AROUND);
  if (low < page)
    open.end += least(growth, (size_t)(region->end - open.end));
  else
    open.start -= least(growth, (size_t)(open.start - region->start));
  /* A page that is open already may have been changed, and must not be saved again. */
  for (uint32_t i = 0; i < count; i++) {
    const struct saved *other = &PROCESS.spans[i];
    if (other->start > page && other->start < open.end) open.end = other->start;
    if (other->end <= page && other->end > open.start) open.start = other->end;
  }
  return open;
}

/* Lets a write that has faulted go ahead, if it was the tracking that stopped it. */
static bool open_page(char *address) {
  const struct region *region = PROCESS.tracks_pages ? region_of(address, address + 1) : NULL;
  if (!region || !region->access) return false;
  struct span open = pages_to_open(page_start(address), region);
  size_t size = (size_t)(open.end - open.start);
  if (PROCESS.span_count < MAX_SPANS &&
      save(&PROCESS.spans[PROCESS.span_count], open.start, open.end) &&
      !SYS(mprotect, open.start, size, region->access)) {
    PROCESS.span_count++;
    PROCESS.span_bytes += size;
  } else {
    make_dirty();
  }
  return true;
}

/* Opens the pages among the `size` bytes that the kernel may be about to write. */
static void unprotect(long buffer, size_t size) {
  for (char *at = (char *)buffer; PROCESS.tracks_pages && (size_t)(at - (char *)buffer) < size;) {
    const struct region *region = region_of(at, at + 1);
    if (!region || !region->access) return;
    *(volatile char *)at = *(volatile char *)at;
    at = page_start(at) + PAGE;
  }
}

static COLD void protect_spans(void) {
  for (uint32_t i = 0; i < PROCESS.span_count; i++) {
    const struct saved *span = &PROCESS.spans[i];
    int access = region_of(span->start, span->end)->access;
    SYS(mprotect, span->start, span->end - span->start, access & ~PROT_WRITE);
  }
  PROCESS.span_count = PROCESS.runs_since_protection = 0;
  PROCESS.span_bytes = 0;
  PROCESS.saved_size = FIXED.saved_size;
}

static inline void restore_memory(void) {
  restore(&FIXED.small_globals);
  restore(&FIXED.environment);
  size_t open = PROCESS.span_bytes;
  if (!open) return;
  for (uint32_t i = 0; i < PROCESS.span_count; i++) restore(&PROCESS.spans[i]);
  /* The more is open, the sooner it pays to find out whether runs still write it. */
  uint32_t period = open <= 8 * PAGE         ? 4096
                    : open <= MEGABYTE       ? 1024
                    : open <= 4 * MEGABYTE   ? 128
                    : open <= 16 * MEGABYTE  ? 16
                                             : 1;
  if (++PROCESS.runs_since_protection >= period) protect_spans();
}
