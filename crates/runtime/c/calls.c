/* What a harness of call sequences uses: the objects that a run has, and the notes from which its
   calls are printed. crates/harness/include/slalom-calls.h declares the functions.

   An object is owned, and then destroyed once, or borrowed from others. It is forgotten when its
   memory is freed, whoever does that. A call that lacks an object is not made. */

/* The twins of the enums in slalom-calls.h. */
enum use { READS_IT, CHANGES_IT, TAKES_IT, SHARES_IT, PINS_IT, ITS_PART, DESTROYS_IT, ITS_OWNER };
enum { MAY_BE_NULL = 8, MAY_FAIL = 16 };
enum { IS_OWNED = 1, IS_INDEPENDENT = 2, IS_PINNED = 4, IS_SPOILT = 8 };

/* A choice of at least this asks for NULL. An object may start this far into its block. */
enum { NULL_CHOICE = 224, MAX_HEADER = 64 };

#define OBJECTS (PROCESS.objects)
#define EACH(index, set) \
  for (uint32_t rest = (set), index; rest && (index = 31 - __builtin_clz(rest), 1); rest ^= 1u << index)

/* Says if the run may be changing something outside its working folder: this path, or anything if there
   is none. An exported test has another working folder, so no absolute path is inside. */
static void note_escape(const char *path) {
  bool is_inside = path && !contains(path, "..") &&
                   (*path != '/' || has_prefix(path, "/dev/fd/") || is_same_text(path, "/dev/null"));
  if (CALLS.is_active && !is_inside) note(NOTE_ESCAPE, 0, 0);
}

/* ---- Arguments ---- */

void *__slalom_block(size_t size) {
  uint32_t number = CALLS.blocks++;
  size += ORDERS.repaired_block == number ? ORDERS.repair_room : 0;
  void *block = calloc(size, 1);
  if (!block) finish(END_MEMORY_LIMIT, 0);
  __slalom_keep_block(block);
  if (takes_notes() && number < MAX_ARGUMENTS) PROCESS.arguments[number] = (struct bytes){block, size};
  return block;
}

/* What some bytes point to is no leak. */
void __slalom_hold(const void *start, size_t size) {
  void *cell = IS(REPORTS_LEAKS) ? malloc(size) : NULL;
  if (cell) copy(cell, start, size), __slalom_keep_block(cell);
}

void *__slalom_optional(const void *pointer, unsigned choice) {
  return choice >= NULL_CHOICE && !ORDERS.repairs_nulls ? NULL : (void *)pointer;
}

void __slalom_made(unsigned index, uintptr_t value, long result, const void *data) {
  CALLS.has_files |= data != NULL;
  note(NOTE_MADE, index, value);
  note(NOTE_REPLY, (uint64_t)(int64_t)result, (uintptr_t)data);
}

void __slalom_argument(const void *start, size_t size) {
  if (!takes_notes()) return;
  note(NOTE_ARGUMENT, size, 0);
  note_data(start, size);
}

/* ---- Outputs, which the search gives to other calls as their input ---- */

/* Only the run that confirms a test notes them. */
static inline bool notes_outputs(void) { return takes_notes() && RUN.detail == DETAIL_NONE; }

/* The call may write to this block of its arguments, or may have a later call do so. */
void __slalom_writable(const void *start) {
  for (uint32_t i = CALLS.noted_blocks; notes_outputs() && i < least(CALLS.blocks, MAX_ARGUMENTS); i++)
    if (PROCESS.arguments[i].start == start && CALLS.watched < MAX_WATCHED)
      PROCESS.watched[CALLS.watched++] = i;
}

/* The library has handed out these bytes. */
void __slalom_written(const void *start, size_t size) {
  size = least(size, MAX_OUTPUT - CALLS.written);
  if (notes_outputs() && try_copy(PROCESS.output + CALLS.written, start, size)) CALLS.written += size;
}

static void note_output(const uint8_t *start, size_t size) {
  if (size) note(NOTE_OUTPUT, size, 0), note_bytes(NOTE_OUTPUT_DATA, start, size);
}

static void note_outputs(void) {
  note_output(PROCESS.output, CALLS.written);
  for (uint32_t i = 0; i < CALLS.watched; i++) {
    struct bytes block = PROCESS.arguments[PROCESS.watched[i]];
    size_t room = least(block.size, MAX_OUTPUT), used = size_without_zeroes(block.start, room);
    /* Many formats end with a small number. */
    note_output(block.start, used ? least(used + sizeof(uint32_t), room) : 0);
  }
  if (CALLS.has_files) fflush(NULL);
  for (int number = STDERR_FILENO + 1; CALLS.has_files && number < MAX_WATCHED; number++) {
    long size = seek(number, 0, SEEK_SET) ? 0 : SYS(read, number, PROCESS.output, MAX_OUTPUT);
    if (size > 0) note_output(PROCESS.output, (size_t)size);
  }
}

/* ---- Objects ---- */

static void hold_object(uint32_t index) { __slalom_hold(&OBJECTS[index].address, sizeof(void *)); }

static inline bool has_destructor(uint32_t index) {
  return OBJECTS[index].flags & IS_OWNED && OBJECTS[index].destructor;
}

/* The objects that need one, directly or not. */
static uint32_t dependents_of(uint32_t index) {
  uint32_t all = 0;
  for (uint32_t before = 1; before != all;) {
    before = all;
    EACH(other, CALLS.live) all |= OBJECTS[other].needs & (all | 1u << index) ? 1u << other : 0;
    if (!all) break;
  }
  return all;
}

static void forget_dependents(uint32_t index) {
  uint32_t dependents = dependents_of(index);
  EACH(other, dependents) if (has_destructor(other)) hold_object(other);
  CALLS.live &= ~dependents;
}

static void forget(uint32_t index) {
  forget_dependents(index);
  CALLS.live &= ~(1u << index);
}

static COLD void see_free(char *block) {
  for (uint32_t i = 0; takes_notes() && i < least(CALLS.blocks, MAX_ARGUMENTS); i++) {
    if (PROCESS.arguments[i].start != (uint8_t *)block) continue;
    PROCESS.arguments[i] = (struct bytes){0};
    note(NOTE_FREED, i, 0);
  }
  EACH(index, CALLS.live) {
    size_t offset = (size_t)(OBJECTS[index].address - block);
    if (!offset || (offset <= MAX_HEADER && offset < malloc_usable_size(block))) forget(index);
  }
}

void HOOK(free)(void *block) {
  if (UNLIKELY(CALLS.is_active) && block) see_free(block);
  __attribute__((musttail)) return free(block);
}

/* A block that is reallocated may move, so no object in it is used again unless a call returns it. */
static inline void see_reallocation(void *block) {
  if (UNLIKELY(CALLS.is_active) && block) see_free(block);
}

static bool can_destroy(uint32_t index) {
  EACH(other, dependents_of(index)) if (has_destructor(other)) return false;
  return has_destructor(index) && !(OBJECTS[index].flags & IS_PINNED);
}

/* Whether one object is made from another of the same type as `other`, and not from that. */
static bool is_foreign(uint32_t index, uint32_t other) {
  if (OBJECTS[index].needs >> other & 1 || OBJECTS[index].type == OBJECTS[other].type) return false;
  EACH(needed, OBJECTS[index].needs) if (OBJECTS[needed].type == OBJECTS[other].type) return true;
  return false;
}

static bool suits(uint32_t index, enum use use) {
  const struct object *object = &OBJECTS[index];
  uint32_t first = CALLS.first;
  EACH(other, CALLS.picked) if (is_foreign(index, other) || is_foreign(other, index)) return false;
  if (use == DESTROYS_IT) return can_destroy(index);
  if (use == ITS_OWNER) return CALLS.picked && OBJECTS[first].needs >> index & 1;
  if (object->flags & IS_SPOILT) return false;
  bool is_part = CALLS.picked && object->needs >> first & 1;
  if (use == ITS_PART) return is_part && !(object->flags & IS_OWNED);
  if (use != TAKES_IT && use != SHARES_IT) return true;
  return object->flags & IS_OWNED && !(CALLS.picked & dependents_of(index));
}

/* One of the objects of a type, of which the choice 0 is the latest. If `destructor` is not 0, only
   those that it destroys are taken. */
void *__slalom_pick(unsigned type, unsigned destructor, unsigned how, unsigned choice) {
  uint32_t fitting[MAX_OBJECTS], count = 0;
  EACH(index, CALLS.live & ~CALLS.picked) {
    bool is_kind = OBJECTS[index].type == type && (!destructor || OBJECTS[index].destructor == destructor);
    if (is_kind && suits(index, how % MAY_BE_NULL)) fitting[count++] = index;
  }
  if (how & MAY_BE_NULL && (!count || choice >= NULL_CHOICE) && !ORDERS.repairs_nulls) return NULL;
  if (!count) return CALLS.is_lacking = true, NULL;
  uint32_t index = fitting[choice % count];
  if (!CALLS.picked) CALLS.first = (uint8_t)index;
  CALLS.picked |= 1u << index, OBJECTS[index].how = (uint8_t)how;
  return OBJECTS[index].address;
}

/* Takes an object that the call has given as its result, or through the parameter at `place`.
   `size` is that of the block which the caller has made for it, if it has. */
void __slalom_adopt(const void *address, unsigned type, unsigned destructor, unsigned flags,
                    int place, size_t size) {
  if (!address) return;
  note(NOTE_OBJECT, (uintptr_t)address, (uint64_t)(int64_t)place);
  struct object new = {(char *)address, size, type, destructor, 0, (uint8_t)flags, 0};
  new.needs = flags & IS_INDEPENDENT ? 0 : CALLS.picked & CALLS.live;
  EACH(index, CALLS.live) {
    struct object *known = &OBJECTS[index];
    if (known->address != address || known->type != type) continue;
    if (flags & IS_INDEPENDENT && !(known->flags & IS_OWNED)) *known = new;
    /* It has a count of references, or is the only one of its kind. */
    else if (flags & IS_OWNED) known->flags |= IS_PINNED;
    return;
  }
  bool is_full = CALLS.count == MAX_OBJECTS;
  if (is_full || !destructor || !(flags & IS_OWNED)) __slalom_hold(&address, sizeof address);
  if (is_full) return;
  CALLS.live |= 1u << CALLS.count;
  OBJECTS[CALLS.count++] = new;
}

/* ---- Calls ---- */

void __slalom_begin_call(unsigned id) {
  CALLS.is_active = true, CALLS.is_lacking = false;
  CALLS.id = id, CALLS.picked = 0, CALLS.noted_blocks = CALLS.described = CALLS.blocks;
  CALLS.polls = CALLS.stubs = 0;
  note(NOTE_CALL, id, RUN.consumed);
}

/* Notes the blocks of this call that have no notes yet. */
static void describe_blocks(void) {
  for (uint32_t i = CALLS.described; takes_notes() && i < least(CALLS.blocks, MAX_ARGUMENTS); i++) {
    struct bytes block = PROCESS.arguments[i];
    size_t own = ORDERS.repair_repeats && ORDERS.repaired_block == i ? block.size - ORDERS.repair_room : 0;
    for (size_t at = own; own && at < block.size; at++) block.start[at] = block.start[at - own];
    note(NOTE_BLOCK, (uintptr_t)block.start, (uint64_t)i << 32 | block.size);
    note_data(block.start, block.size);
    if (observes()) PROCESS.digests[i] = digest_of(block);
  }
  CALLS.described = CALLS.blocks;
}

/* Says whether the call is to be made. */
int __slalom_enter(void) {
  if (CALLS.is_lacking || CALLS.is_halted || CALLS.blocks > MAX_ARGUMENTS) return 0;
  describe_blocks();
  note_variables(false);
  note(NOTE_ENTER, 0, RUN.consumed);
  return CALLS.is_in_call = true;
}

static void note_effects(void) {
  CALLS.is_in_call = false;
  note_variables(false);
  note_changed_blocks();
}

static void end_use(uint32_t index, bool is_success) {
  struct object *object = &OBJECTS[index];
  enum use use = object->how % MAY_BE_NULL;
  /* What was borrowed lasts until its source changes. */
  EACH(other, use == READS_IT ? 0 : dependents_of(index) & ~CALLS.picked)
    if (!(OBJECTS[other].flags & IS_OWNED)) forget(other);
  bool is_own_part = index != CALLS.first && object->needs >> CALLS.first & 1;
  if (use == PINS_IT) object->flags |= IS_PINNED;
  if (use == ITS_PART) forget(index);
  if ((use == TAKES_IT && !is_own_part) || use == SHARES_IT) {
    hold_object(index);
    forget_dependents(index);
    object->flags = 0, object->needs = 1u << CALLS.first;
    /* Of an object in the caller's memory, the call may have left no more than the shell. */
    bool is_usable = use == TAKES_IT && index != CALLS.first && !object->size;
    if (!is_usable || !(CALLS.live >> CALLS.first & 1)) forget(index);
  }
  if (use != DESTROYS_IT) return;
  if (!is_success || object->how & MAY_FAIL) hold_object(index);
  else if (IS(REPORTS_LEAKS)) clear(object->address, object->size);
  forget(index);
}

void __slalom_leave(unsigned long long result, int is_success) {
  note_effects();
  note(NOTE_RESULT, result, is_success != 0);
  if (!is_success) RUN.flags |= RESULT_FAILED_CALL;
  EACH(index, CALLS.picked) if (CALLS.live >> index & 1) end_use(index, is_success);
}

/* The call has ended with `longjmp`, after which its objects are only fit to be destroyed. */
void __slalom_jumped(void) {
  note_effects();
  note(NOTE_JUMP, 0, 0);
  RUN.flags |= RESULT_FAILED_CALL;
  EACH(index, CALLS.picked) {
    OBJECTS[index].flags |= IS_SPOILT;
    if (CALLS.live >> index & 1) end_use(index, false);
  }
}

/* The destructor to call next when the sequence is over, or 0. */
unsigned __slalom_next_destructor(void) {
  if (!CALLS.closing) note(NOTE_CLOSE, 0, RUN.consumed);
  /* The last one could not be called. */
  else if (CALLS.live >> (CALLS.closing - 1) & 1) OBJECTS[CALLS.closing - 1].flags |= IS_PINNED;
  EACH(index, CALLS.live) {
    if (can_destroy(index)) return CALLS.closing = (uint8_t)(index + 1), OBJECTS[index].destructor;
  }
  EACH(index, CALLS.live) hold_object(index);
  if (notes_outputs()) note_outputs();
  CALLS.is_active = false;
  return 0;
}
