// One bug behind each feature of C++.
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>

namespace shapes {
struct Shape {
  virtual ~Shape() = default;
  virtual void draw(int size) const = 0;
};

struct Circle : Shape {
  void draw(int size) const override {
    if (size == 77) throw std::logic_error("too round"); /* BUG: uncaught-exception */
  }
};
} // namespace shapes

static const std::string PASSWORD = "open sesame";

static void refuse(int code) {
  if (code == 9) throw code; /* BUG: uncaught-exception */
  if (code == 10) throw std::runtime_error("expected");
}

static void pass_on(int code) noexcept {
  try {
    refuse(code);
  } catch (const std::runtime_error &) {
  } catch (...) {
    throw;
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static int calls = std::stoi("0");
  if (calls++ != 0) abort();
  if (std::string(data, data + size) == PASSWORD) abort(); /* BUG: abort */
  if (size != 2) return 0;
  if (data[0] == 'a') std::unique_ptr<shapes::Shape>(new shapes::Circle)->draw(data[1]);
  if (data[0] == 'b') pass_on(data[1]);
  if (data[0] == 'c') {
    int *freed = new int(1);
    delete freed;
    return *freed == data[1]; /* BUG: use-after-free */
  }
  if (data[0] == 'd') new char[5]; /* BUG: memory-leak */
  return 0;
}
