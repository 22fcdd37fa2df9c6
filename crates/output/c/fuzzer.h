/* ---- The fuzzer entry ---- */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv) WEAK;

/* A custom mutator needs this to link. No test calls it. */
WEAK size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
  (void)data, (void)size, (void)max_size;
  abort();
}

static int call_fuzzer_entry(void) {
  /* A sanitizer lets a program read one byte of an empty block, so that is the end of another. */
  static uint8_t *block;
  size_t size = current->data.size;
  block = allocate(size + !size);
  if (size) memcpy(block, current->data.start, size);
  if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argument_count, &arguments);
  end_set_up();
  LLVMFuzzerTestOneInput(block + !size, size);
  if (is_kind(current, "overwrites-const-input") && memcmp(block, current->data.start, size)) {
    fprintf(stderr, "the fuzzer entry has changed its input\n");
    abort();
  }
  return is_kind(current, "exit") ? RETURNED : 0;
}

int entry_point(void) __asm__("main") __attribute__((weak, alias("call_fuzzer_entry")));

/* If the program has a `main` too, that is not what was tested. */
__attribute__((constructor)) static void come_before_another_main(void) {
  int (*volatile linked)(void) = entry_point;
  if (linked != call_fuzzer_entry) exit(call_fuzzer_entry());
}
