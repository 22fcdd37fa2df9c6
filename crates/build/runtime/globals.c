/* Restores the program's global and thread-local variables between runs.

   Small globals are copied whole. Large ones are write-protected, and a page's first write adds it
   to the spans that are restored. A fault costs as much as copying a page fifty times, so the spans
   stay open for a number of runs before all is protected again.

   The kernel does not fault on a protected page: it fails the system call. So the dirty flag is
   protected too, and the write to it, which comes before any unknown call, opens every page. */

extern char __data_start[], _edata[], _end[];

enum {
  SMALL_GLOBALS = 16 << 10,
  OVERFLOW_MARGIN = 128,
  MAX_FAULT_AROUND = 1 << 20,
  RECENT_SPANS = 8
};

static bool is_zero_page(const char *page) { return !page[0] && !memcmp(page, page + 1, PAGE - 1); }

static struct snapshot take_snapshot(char *start, size_t size) {
  if (!size) return (struct snapshot){0};
  char *copy = map_zeroed(NULL, size);
  require(copy);
  memcpy(copy, start, size);
  mprotect(copy, size, PROT_READ);
  return (struct snapshot){start, copy, size};
}

static inline void restore_snapshot(const struct snapshot *snapshot) {
  if (snapshot->size) memcpy(snapshot->start, snapshot->copy, snapshot->size);
}

/* Where .bss has only zeros left. The loader copies libc's variables into it, but pages that it has
   not touched need no look. */
static char *end_of_contents(void) {
  unsigned char resident[1024];
  char *end = page_end(_edata), *last = page_end(_end);
  for (char *chunk = end; chunk < last; chunk += sizeof resident * PAGE) {
    size_t pages = (size_t)(last - chunk) / PAGE;
    if (pages > sizeof resident) pages = sizeof resident;
    if (mincore(chunk, pages * PAGE, resident)) memset(resident, 1, pages);
    for (size_t i = 0; i < pages; i++)
      if (resident[i] & 1 && !is_zero_page(chunk + i * PAGE)) end = chunk + (i + 1) * PAGE;
  }
  return end;
}

/* The first object is the executable. */
static int snapshot_thread_locals(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  for (int i = 0; i < object->dlpi_phnum; i++)
    if (object->dlpi_phdr[i].p_type == PT_TLS && object->dlpi_tls_data)
      FIXED.thread_locals = take_snapshot(object->dlpi_tls_data, object->dlpi_phdr[i].p_memsz);
  return 1;
}

static void snapshot_globals(void) {
  char *start = page_start(__data_start), *end = page_end(_end);
  FIXED.globals_are_large = end - start > SMALL_GLOBALS;
  FIXED.globals_end = end;
  if (FIXED.globals_are_large)
    end = end_of_contents();
  else if ((uintptr_t)end - (uintptr_t)_end > OVERFLOW_MARGIN)
    end = (char *)((uintptr_t)_end + OVERFLOW_MARGIN), start = __data_start;
  FIXED.globals = take_snapshot(start, (size_t)(end - start));
  dl_iterate_phdr(snapshot_thread_locals, NULL);
}

static void set_access_to_globals(int access) {
  mprotect(FIXED.globals.start, (size_t)(FIXED.globals_end - FIXED.globals.start), access);
}

static void protect_globals(void) {
  set_access_to_globals(PROT_READ);
  WORKER.span_count = WORKER.runs_since_protection = 0;
  WORKER.span_bytes = 0;
}

static void start_tracking_pages(void) {
  protect_globals();
  mprotect((void *)&DIRTY, PAGE, PROT_READ);
  WORKER.tracks_pages = true;
}

static void stop_tracking_pages(void) {
  set_access_to_globals(PROT_READ | PROT_WRITE);
  mprotect((void *)&DIRTY, PAGE, PROT_READ | PROT_WRITE);
  WORKER.tracks_pages = false;
  RUN.spoiled = true;
}

/* Adds a page to the spans, and returns what is to be opened. A span that is being written from
   end to end grows by half, so that filling an array takes few faults. */
static struct span add_page(char *page) {
  uint32_t count = WORKER.span_count;
  for (uint32_t i = count > RECENT_SPANS ? count - RECENT_SPANS : 0; i < count; i++) {
    struct span *span = &WORKER.spans[i];
    size_t growth = round_up((size_t)(span->end - span->start) / 2, PAGE);
    if (growth > MAX_FAULT_AROUND) growth = MAX_FAULT_AROUND;
    if (page == span->end) {
      size_t room = (size_t)(FIXED.globals_end - page);
      span->end += growth < room ? growth : room;
      return (struct span){page, span->end};
    }
    if (page + PAGE == span->start) {
      size_t room = (size_t)(span->start - FIXED.globals.start);
      span->start -= growth < room ? growth : room;
      return (struct span){span->start, page + PAGE};
    }
  }
  return WORKER.spans[WORKER.span_count++] = (struct span){page, page + PAGE};
}

/* Lets a write that has faulted go ahead, if it was the tracking that stopped it. */
static bool open_page(char *address) {
  if (!WORKER.tracks_pages) return false;
  if (address != (char *)&DIRTY) {
    if (address < FIXED.globals.start || address >= FIXED.globals_end) return false;
    if (WORKER.span_count < MAX_SPANS) {
      struct span added = add_page(page_start(address));
      size_t size = (size_t)(added.end - added.start);
      WORKER.span_bytes += size;
      if (!mprotect(added.start, size, PROT_READ | PROT_WRITE)) return true;
    }
  }
  stop_tracking_pages();
  return true;
}

/* Opens the globals among the `size` bytes that a system call of a clean run is about to write. */
static void expose(void *buffer, size_t size) {
  if (!WORKER.tracks_pages) return;
  for (char *at = buffer;
       at >= FIXED.globals.start && at < FIXED.globals_end && (size_t)(at - (char *)buffer) < size;
       at = page_start(at) + PAGE)
    *(volatile char *)at = *(volatile char *)at;
}

static void restore_spans(void) {
  char *contents_end = FIXED.globals.start + FIXED.globals.size;
  for (uint32_t i = 0; i < WORKER.span_count; i++) {
    char *start = WORKER.spans[i].start, *end = WORKER.spans[i].end;
    if (start < contents_end) {
      size_t size = (size_t)((end < contents_end ? end : contents_end) - start);
      memcpy(start, FIXED.globals.copy + (start - FIXED.globals.start), size);
      start += size;
    }
    if (start < end) memset(start, 0, (size_t)(end - start));
  }
  /* The more is open, the sooner it pays to find out whether runs still write it. */
  size_t open = WORKER.span_bytes;
  uint32_t period = open <= 8 * PAGE       ? 2048
                    : open <= MEGABYTE / 4 ? 256
                    : open <= 4 * MEGABYTE ? 16
                                           : 1;
  if (open && ++WORKER.runs_since_protection >= period) protect_globals();
}

static inline void restore_globals(void) {
  if (FIXED.globals_are_large)
    restore_spans();
  else
    restore_snapshot(&FIXED.globals);
  restore_snapshot(&FIXED.thread_locals);
}
