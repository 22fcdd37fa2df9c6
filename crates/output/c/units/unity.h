void setUp(void) {}
void tearDown(void) {}

static void slalom_report(int line, const char *message) { UNITY_TEST_FAIL(line, message); }

static void slalom_start(void) {
  if (TEST_PROTECT()) slalom_body();
  slalom_end(Unity.CurrentTestFailed != 0);
}

static const struct slalom_test *slalom_current;

static void slalom_test(void) {
  const struct slalom_test *test = slalom_current;
  if (slalom_cannot_show(test)) UNITY_TEST_IGNORE(test->line, test->advice);
  const char *trouble = slalom_run(test, 1, slalom_start);
  if (trouble && test->is_known) UNITY_TEST_IGNORE(test->line, "a known finding");
  /* The test's process has said which assertion failed. */
  if (trouble && !__builtin_strcmp(trouble, "failed")) Unity.CurrentTestFailed = 1;
  else if (trouble) UNITY_TEST_FAIL(test->line, trouble);
}

SLALOM_MAIN(int argc, char **argv) {
  UNITY_BEGIN();
  for (slalom_current = slalom_tests; slalom_current; slalom_current = slalom_current->next)
    UnityDefaultTestRun(slalom_test, slalom_current->name, slalom_current->line);
  slalom_exit(UNITY_END() != 0);
}
