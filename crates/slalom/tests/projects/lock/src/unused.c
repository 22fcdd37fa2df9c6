// Nothing refers to this member of the library, so a linker leaves it out.

static volatile int is_started;

__attribute__((constructor)) static void start(void) {
  if (is_started) is_started = 2;
}
