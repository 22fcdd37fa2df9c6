/* Tells descriptor 3 the line of each check that fails, and that of each test that does. */
static void slalom_report(int line, const char *message) {
  static int failures;
  slalom_dprintf(slalom_output, "%d\n", line);
  if (++failures > 1000) slalom_end(1);
}

SLALOM_MAIN(int argc, char **argv) {
  /* With an argument, the tests get other descriptors. */
  slalom_output = argc > 1 ? slalom_dup(slalom_dup(3)) : 3;
  for (const struct slalom_test *test = slalom_tests; test; test = test->next)
    if (slalom_run(test, 0, slalom_body)) slalom_dprintf(3, "%d\n", test->line);
  slalom_exit(0);
}
