/* What C++ adds: uncaught exceptions, and the check of the sizes that `new` asks for.

   The same object serves C programs, so the C++ library's names are weak. */

struct type_info {
  const void *const *methods;
  const char *name;
};

/* A `std::exception_ptr` is returned in memory, as a structure of this size is. */
struct exception_pointer {
  void *object, *unused[3];
};

WEAK void set_terminate(void (*handler)(void)) __asm__("_ZSt13set_terminatePFvvE");
WEAK struct exception_pointer current_exception(void) __asm__("_ZSt17current_exceptionv");
WEAK _Noreturn void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");
WEAK const struct type_info *__cxa_current_exception_type(void);
WEAK bool class_catches(const struct type_info *own, const struct type_info *thrown, void **object,
                        unsigned outer)
    __asm__("_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj");
extern const struct type_info standard_exception __asm__("_ZTISt9exception") WEAK;

typedef void thrower(void *object, void *type, void (*destructor)(void *));
WEAK thrower __interceptor___cxa_throw;

/* ---- Exceptions ---- */

/* The stacks of the latest throws. By the time that an exception ends the program, a `noexcept`
   function or a handler that throws it again may have unwound its own. */
static struct {
  const void *object;
  uint32_t frames[MAX_FRAMES];
} throws[8];
static uint32_t throw_count;
static thrower *real_throw;

void __slalom_throw(void *object, void *type, void (*destructor)(void *)) {
  if (has_started && RUN.detail != DETAIL_NONE) {
    uint32_t slot = __atomic_fetch_add(&throw_count, 1, __ATOMIC_RELAXED) % COUNT(throws);
    clear(&throws[slot], sizeof *throws);
    throws[slot].object = object;
    take_stack(throws[slot].frames, MAX_FRAMES);
  }
  /* A library's constructor may throw before the runtime has started. */
  if (!real_throw) real_throw = (thrower *)dlsym(RTLD_NEXT, "__cxa_throw");
  (__interceptor___cxa_throw ? __interceptor___cxa_throw : real_throw)(object, type, destructor);
}

/* What `what()` gives, if the object is a `std::exception`. */
static const char *message_of(const struct type_info *type, void *object) {
  enum { WHAT = 2 };
  typedef const char *method(void *);
  if (!class_catches || !class_catches(&standard_exception, type, &object, 1)) return "";
  const char *message = (*(method ***)object)[WHAT](object);
  return message ? message : "";
}

static _Noreturn void on_terminate(void) {
  const struct type_info *type = __cxa_current_exception_type();
  if (!type) HOOK(abort)();
  if (is_excused()) finish(END_EXITED, 128 + SIGABRT);
  /* gcc marks the name of a type that is local to its file. */
  const char *name = type->name + (*type->name == '*');
  void *object = current_exception().object;
  if (ORDERS.show_output)
    dprintf(STDERR_FILENO, "uncaught exception of type %s: %s\n", name, message_of(type, object));
  struct fault fault;
  if (begin_fault(&fault, CAUSE_EXCEPTION)) {
    for (uint32_t age = (uint32_t)least(throw_count, COUNT(throws)); age; age--) {
      uint32_t slot = (throw_count - age) % COUNT(throws);
      if (throws[slot].object == object) copy(fault.frames, throws[slot].frames, sizeof fault.frames);
    }
    if (APPEND(fault.text, name) && APPEND(fault.text, " "))
      APPEND(fault.text, message_of(type, object));
    file_fault(&fault);
  }
  finish(END_ABORTED, 0);
}

/* The program may set a handler of its own later. */
static void catch_exceptions(void) {
  if (!set_terminate || !current_exception || !__cxa_current_exception_type) return;
  set_terminate(on_terminate);
  /* What a first throw would set up is then in the snapshot. */
  real_throw = (thrower *)dlsym(RTLD_NEXT, "__cxa_throw");
  uint32_t frame = 0;
  take_stack(&frame, 1);
}

/* ---- `new` and `new[]`, by their names in both data models ---- */

#define CHECKED_NEW(name)                                    \
  WEAK void *name(size_t size);                              \
  void *HOOK(name)(size_t size) {                            \
    if (!admits(size)) refuse_huge(size), throw_bad_alloc(); \
    __attribute__((musttail)) return name(size);             \
  }

CHECKED_NEW(_Znwm)
CHECKED_NEW(_Znam)
CHECKED_NEW(_Znwj)
CHECKED_NEW(_Znaj)
