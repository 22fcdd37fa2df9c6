/* ---- Stubs. EXPECT says which is called next, with which arguments, and what it gives back. ---- */

static struct slalom_expected { const char *stub; int line; struct slalom_expected *next; char *call; }
    *slalom_due, **slalom_last = &slalom_due;
static int slalom_line;

static void slalom_expect(const char *stub, int line, const void *call, size_t size) {
  struct slalom_expected own = {stub, line, 0, (char *)__builtin_memcpy(__builtin_malloc(size), call, size)};
  *slalom_last = (struct slalom_expected *)__builtin_memcpy(__builtin_malloc(sizeof own), &own, sizeof own);
  slalom_last = &(*slalom_last)->next;
}

static const void *slalom_take(const char *stub) {
  static long double zeroes[512];
  static struct slalom_expected **place = &slalom_due;
  struct slalom_expected *due = *place;
  if (due) slalom_line = due->line;
  if (due && stub && !__builtin_strcmp(due->stub, stub)) return place = &due->next, due->call;
  if (!slalom_only_runs && (due || stub))
    SLALOM_FAIL(slalom_line, "%s is called, expected %s", stub ? stub : "nothing more", due ? due->stub : "nothing more");
  return zeroes;
}

static const char *slalom_argument(const char *stub, const char *name, const char *unchecked) {
  static char what[256];
  __builtin_snprintf(what, sizeof what, "the argument%sof %s", name, stub);
  return slalom_only_runs || (unchecked && __builtin_strstr(unchecked, name)) ? 0 : what;
}

#define EXPECT(stub, ...) \
  do { struct stub##_call call_ = {__VA_ARGS__}; slalom_expect(#stub, __LINE__, &call_, sizeof call_); } while (0)
#define STUB(name) const struct name##_call *slalom_call = (const struct name##_call *)slalom_take(#name)
#define SLALOM_ARGUMENT(name) slalom_line, slalom_argument(__func__, " " #name " ", slalom_call->unchecked)
#define SAME(name, value) slalom_numbers(SLALOM_ARGUMENT(name), value, slalom_call->name)
#define FILL(name, size) \
  if (name) __builtin_memcpy(__builtin_memset((void *)name, 0, size), &slalom_call->name, \
                             (size_t)(size) < sizeof slalom_call->name ? (size_t)(size) : sizeof slalom_call->name)
