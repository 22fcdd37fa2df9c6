// Only a solver gets to the abort, by way of a string, the heap, a virtual call and an exception.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>

struct Mixer {
  virtual ~Mixer() = default;
  virtual void mix(uint32_t x) const {
    x *= 0x9e3779b1u;
    throw x ^ x >> 15;
  }
};

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size != 4) return 0;
  std::string text = std::string(30, ' ').append(reinterpret_cast<const char *>(data), 4);
  uint32_t x;
  memcpy(&x, &text[30], sizeof x);
  try {
    std::make_unique<Mixer>()->mix(x);
  } catch (uint32_t mixed) {
    mixed -= 0x12345678;
    if (((mixed | -mixed) >> 31) == 0) abort(); /* BUG: abort */
  }
  return 0;
}
