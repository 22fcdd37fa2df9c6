/* slalom-calls.h: what a harness needs to tell Slalom of its calls, beside slalom.h. It is for the harnesses
 * that Slalom writes, and may change from one version to the next. */
#ifndef SLALOM_CALLS_H
#define SLALOM_CALLS_H

/* The blocks of slalom.h come from Slalom, which prints them with the call that gets them. */
void *__slalom_block(__SIZE_TYPE__ size);
#define __builtin_malloc(size) __slalom_block(size)
#define __builtin_calloc(size, one) __slalom_block(size)
#define __builtin_free(block) (void)0
#include "slalom.h"
#undef __builtin_malloc
#undef __builtin_calloc
#undef __builtin_free

/* What a call does with an object. One or both of the last two may be added. */
enum {
  SLALOM_READS,
  SLALOM_CHANGES,
  SLALOM_TAKES,    /* It now belongs to the call's first object. */
  SLALOM_SHARES,   /* Something refers to it, so it must stay as it is. */
  SLALOM_PINS,     /* The library holds on to it, so it is not destroyed. */
  SLALOM_PART,     /* It is borrowed from the call's first object, and is not used again. */
  SLALOM_DESTROYS,
  SLALOM_OWNER,    /* The call's first object was made from it. */
  SLALOM_OPTIONAL = 8,
  SLALOM_MAY_FAIL = 16
};

/* What an object is that a call gives. An independent one can outlive the call's other objects. */
enum { SLALOM_BORROWED, SLALOM_OWNED, SLALOM_INDEPENDENT = 3 };

void __slalom_begin_call(unsigned id);
void *__slalom_pick(unsigned type, unsigned destructor, unsigned how, unsigned choice);
void *__slalom_optional(const void *pointer, unsigned choice);
void __slalom_made(unsigned index, __UINTPTR_TYPE__ value, long result, const void *data);
void __slalom_argument(const void *start, size_t size);
void __slalom_writable(const void *start);
void __slalom_written(const void *start, size_t size);
int __slalom_enter(void);
void __slalom_leave(unsigned long long result, int is_success);
void __slalom_jumped(void);
void __slalom_adopt(const void *address, unsigned type, unsigned destructor, unsigned flags,
                    int place, size_t size);
void __slalom_hold(const void *start, size_t size);
unsigned __slalom_next_destructor(void);

/* A public variable or a register, whose values are noted around each call. */
struct slalom_state {
  const volatile void *address;
  size_t size;
};

void __slalom_watch_state(const struct slalom_state *all, unsigned count);
void __slalom_see(const unsigned *shapes, unsigned shape, const void *start);
void __slalom_input(unsigned key);
void __slalom_prepare(unsigned stub, int count);
int __slalom_stub(unsigned stub, int count);
void __slalom_field(const void *start, size_t size, int is_text);
void __slalom_halt(void);
int __slalom_refuse(unsigned number);
char *__slalom_variable(const char *name, size_t size);
void __slalom_note_variable(const char *name, const char *value);
double __slalom_answer(double value);
void *__slalom_constant(unsigned index, const void *value, int is_file);

#define slalom_least(one, other) ((size_t)(one) < (other) ? (size_t)(one) : (other))

/* Notes an argument or a reply of a stub. */
#define slalom_field(value)                                \
  do {                                                     \
    __auto_type slalom_copy = value;                       \
    __slalom_field(&slalom_copy, sizeof slalom_copy, 0);   \
  } while (0)

/* Notes the first bytes that a stub is given. They are copied here, where a sanitizer sees it. */
SLALOM_APART_ void slalom_given(const void *start, size_t size) {
  char bytes[256];
  size = slalom_least(size, sizeof bytes);
  __slalom_field(start ? __builtin_memcpy(bytes, start, size) : NULL, size, 0);
}

/* Notes the `own` bytes that a stub writes, and writes zeroes after them up to `size`. */
SLALOM_APART_ void slalom_give(void *to, size_t size, const void *from, size_t own) {
  __slalom_field(from, own, 0);
  if (to) __builtin_memcpy(__builtin_memset(to, 0, size), from, own);
}

/* Declares an argument as the call gets it. */
#define slalom_pass(name, value) \
  __auto_type name = value;      \
  __slalom_argument(&name, sizeof name)

/* A block that holds one value. */
#define slalom_cell(type, value) \
  ((type *)__builtin_memcpy(slalom_alloc(sizeof(type)), &(type){value}, sizeof(type)))

/* Up to `max` searched bytes, and then zeroes up to `room`. */
SLALOM_INLINE_ void *slalom_padded(size_t length, size_t room) {
  return slalom_bytes(slalom_alloc(room), length);
}
#define slalom_padded(max, room) slalom_padded(slalom_length_(max), room)

/* Pointers to `count` rows, which are all the same. */
SLALOM_APART_ void *slalom_rows(size_t count, void *row) {
  void **rows = slalom_alloc(count * sizeof *rows);
  while (count) rows[--count] = row;
  return rows;
}

/* A string that asks `printf` for no arguments. */
SLALOM_APART_ char *slalom_format(char *text) {
  for (char *at = text; (at = __builtin_strchr(at, '%'));) *at = '_';
  return text;
}

#endif
