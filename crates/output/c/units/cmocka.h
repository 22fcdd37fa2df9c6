SLALOM_LIBC(int, setenv, (const char *, const char *, int));
SLALOM_LIBC(void *, signal, (int, void *));

static void slalom_report(int line, const char *message) {
  print_error("%s:%d: %s\n", __FILE__, line, message), slalom_end(1);
}

/* A failure must end the test's process, where cmocka would go on to the next test. */
static void slalom_start(void) {
  for (int number = 1; number < 32; number++)
    if (number == 4 || number == 7 || number == 8 || number == 11 || number == 31) slalom_signal(number, 0);
  slalom_setenv("CMOCKA_TEST_ABORT", "1", 1);
  slalom_body();
}

static void slalom_test(void **state) {
  const struct slalom_test *test = (const struct slalom_test *)*state;
  if (slalom_cannot_show(test)) skip();
  const char *trouble = slalom_run(test, 1, slalom_start);
  if (trouble && test->is_known) skip();
  if (trouble) fail_msg("%s%s: %s", test->name, test->finding, trouble);
}

SLALOM_MAIN(int argc, char **argv) {
  size_t count = 0;
  for (struct slalom_test *test = slalom_tests; test; test = test->next) count++;
  if (!count) slalom_exit(0);
  struct CMUnitTest tests[count], *row = tests;
  for (struct slalom_test *test = slalom_tests; test; test = test->next)
    *row++ = (struct CMUnitTest){test->name, slalom_test, NULL, NULL, test};
  slalom_exit(cmocka_run_group_tests(tests, NULL, NULL) != 0);
}
