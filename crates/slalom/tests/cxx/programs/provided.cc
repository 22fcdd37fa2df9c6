// Needs two of the provider's numbers to meet, while text comes from the same input.
#include <fuzzer/FuzzedDataProvider.h>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FuzzedDataProvider input(data, size);
  int64_t width = input.ConsumeIntegralInRange<int64_t>(1000, 3000000);
  double scale = input.ConsumeFloatingPointInRange<double>(0, 1000);
  if (width * width + 7 * width == 2345678ll * 2345685 && scale > 512.25 && scale < 512.2501 &&
      input.ConsumeRemainingBytesAsString() == "go")
    abort(); /* BUG: abort */
  return 0;
}
