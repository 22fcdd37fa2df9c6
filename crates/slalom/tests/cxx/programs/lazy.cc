// Builds a large table on first use. Few runs could afford that, and the abort needs many.
#include <cstdint>
#include <cstdlib>
#include <vector>

static const std::vector<uint8_t> &table() {
  static const std::vector<uint8_t> made = [] {
    std::vector<uint8_t> bytes(1 << 18);
    for (size_t i = 0; i < bytes.size(); i++) bytes[i] = i * 7 + 3;
    return bytes;
  }();
  return made;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 4 || data[0] != '!') return 0;
  if (table()[data[1]] == 10 && table()[data[2]] == 17 && table()[data[3]] == 24)
    abort(); /* BUG: abort */
  return 0;
}
