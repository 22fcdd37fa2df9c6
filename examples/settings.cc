// A libFuzzer harness in C++. One setting throws an exception that the harness does not expect.
//
//   slalom run examples/settings.cc
#include <fuzzer/FuzzedDataProvider.h>

#include <stdexcept>
#include <string>
#include <vector>

struct UnknownKey : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Settings {
  std::vector<int> volumes = std::vector<int>(8);

public:
  void set(const std::string &key, int channel) {
    if (key != "volume") throw UnknownKey(key);
    if (channel > 8) return;
    volumes.at(channel)++;
  }
};

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FuzzedDataProvider input(data, size);
  int channel = input.ConsumeIntegralInRange(0, 1000);
  try {
    Settings().set(input.ConsumeRemainingBytesAsString(), channel);
  } catch (const UnknownKey &) {
  }
  return 0;
}
