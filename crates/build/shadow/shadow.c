/* The runtime of the tracing build: it adds notes to the event log.

   A note is an event at a site past the program's last. crates/build/src/script.rs says what each
   kind holds. Notes do not count against the run's steps, and have a budget of their own. */
#include <ctype.h>
#include <string.h>

#include "../runtime/abi.h"
#include "../runtime/protocol.h"

enum note {
  NOTE_VALUE,
  NOTE_ENTER,
  NOTE_MARK,
  NOTE_COPY,
  NOTE_RESULT,
  NOTE_INPUT,
  NOTE_TABLE,
  NOTE_END
};

/* The module defines the outcome of the first kind of note, and the budget. */
extern const uint32_t __slalom_note_outcome, __slalom_note_budget;

/* The cursor is the report's first field. */
extern volatile struct report report __asm__("__slalom_cursor");

/* The module stores here a value that no argument can hold. */
_Alignas(16) uint64_t __slalom_note_slot[2];

static uint32_t notes;

static void note(enum note kind, size_t size, uint64_t left, uint64_t right) {
  if (notes == __slalom_note_budget) return;
  if (++notes == __slalom_note_budget) kind = NOTE_END;
  if (report.cursor >= report.limit) __slalom_flush();
  __slalom_record64(__slalom_note_outcome + kind, (uint32_t)size, left, right);
  report.counted += sizeof(struct slalom_event);
}

/* The executor has added the budget to the steps, so that it accepts that many more events. */
void __slalom_note_start(void) {
  report.steps_left -= __slalom_note_budget;
  __slalom_flush();
}

void __slalom_note32(uint32_t value) { note(NOTE_VALUE, 0, value, 0); }

void __slalom_note64(uint64_t value) { note(NOTE_VALUE, 0, value, 0); }

void __slalom_note_stored(void) {
  note(NOTE_VALUE, 0, __slalom_note_slot[0], __slalom_note_slot[1]);
  memset(__slalom_note_slot, 0, sizeof __slalom_note_slot);
}

void __slalom_note_enter(uint32_t routine) { note(NOTE_ENTER, 0, routine, 0); }

void __slalom_note_mark(uint32_t routine, uint32_t step) { note(NOTE_MARK, 0, routine, step); }

/* The tables of <ctype.h> have an entry for each value of a signed or an unsigned char. */
static void note_character_table(const void *zeroth, size_t entry) {
  const char *start = (const char *)zeroth - 128 * entry;
  for (size_t done = 0; done < 384 * entry; done += sizeof(uint64_t)) {
    uint64_t bytes;
    memcpy(&bytes, start + done, sizeof bytes);
    note(NOTE_TABLE, done, (uintptr_t)start, bytes);
  }
}

void __slalom_note_character_tables(void) {
  note_character_table(*__ctype_b_loc(), sizeof **__ctype_b_loc());
  note_character_table(*__ctype_tolower_loc(), sizeof **__ctype_tolower_loc());
  note_character_table(*__ctype_toupper_loc(), sizeof **__ctype_toupper_loc());
}

void __slalom_shadow_copy(void *to, const void *from, size_t size) {
  note(NOTE_COPY, size, (uintptr_t)to, (uintptr_t)from);
}

void __slalom_shadow_result(const void *byte) { note(NOTE_RESULT, 0, (uintptr_t)byte, 0); }

void __slalom_shadow_input(void *to, size_t count) { note(NOTE_INPUT, count, (uintptr_t)to, 0); }
