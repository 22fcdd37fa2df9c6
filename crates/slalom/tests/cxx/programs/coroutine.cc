#include <coroutine>
#include <cstddef>

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> handle;
};

static Task read_after(const char *data, size_t size) {
  co_await std::suspend_always();
  if (size == 5) *(volatile char *)&size = data[size]; /* BUG: heap-buffer-overflow */
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Task task = read_after(data, size);
  while (!task.handle.done()) task.handle.resume();
  task.handle.destroy();
  return 0;
}
