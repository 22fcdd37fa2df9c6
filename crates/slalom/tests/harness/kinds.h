/* A correct library with one of each kind of object and argument that is easy to get wrong. */
#include <stdarg.h>
#include <stddef.h>

/* A context with no tag, which the caller allocates and gives its input. */
typedef struct {
  const unsigned char *next_in;
  size_t avail_in;
  unsigned *total;
} sum, *sum_ptr;

#define SUM_SKIP_ZEROES 0x1
#define SUM_DOUBLE (1u << 4)

int sum_init(sum_ptr context);
int sum_init_with(sum_ptr context, int method, int bits, int level);
int sum_run(sum_ptr context, int flags);
void sum_end(sum_ptr context);

/* A string with its length before it. */
typedef char *text;
text text_new(const char *start);
size_t text_length(text string);
void text_free(text string);

/* It gives a handle even when it fails, which must then not be used. */
typedef struct store store;
int store_open(int version, store **result);
int store_count(store *handle);
void store_close(store *handle);

/* Each name has four letters and a zero. */
int count_names(const unsigned char *names, size_t count);
int sum_of(int count, va_list numbers);

/* It takes only what `text_new` has given, though its type does not say so. */
size_t name_length(const char *name);
size_t pairs_length(int count, const char **pairs);

/* The listener is given a note of its own, for `note_free`. */
typedef struct { int length; } note;
void note_send(int length, void (*listener)(note *));
void note_free(note *own);
