#include <cstddef>
#include <cstdint>

// It is inlined into a `try`, with the trap that follows its `throw`.
static void check(size_t size) {
  if (size == 3) throw 3;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *, size_t size) {
  try {
    check(size / 2);
  } catch (...) {
    // These unwind to one place, which ends the handler by a call that may throw too.
    if (size == 6) check(size);
    else check(size + 1);
    check(size + 2);
    throw;
  }
  return 0;
}
