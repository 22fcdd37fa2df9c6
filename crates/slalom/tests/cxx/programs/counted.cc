// Has five branches: two in the template, one for the handler, and two in the entry.
#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

template <typename T> static std::string sign(T value) {
  std::string text = "positive";
  if (value < 0) throw text;
  return text;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const std::string name = sign(1u);
  std::vector<int8_t> values(data, data + size);
  std::sort(values.begin(), values.end());
  try {
    for (int8_t value : values) sign(value);
  } catch (const std::string &) {
  }
  return 0;
}
