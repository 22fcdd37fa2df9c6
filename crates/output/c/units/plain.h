static void slalom_report(int line, const char *message) {
  slalom_dprintf(slalom_output, "%s:%d: %s\n", __FILE__, line, message), slalom_end(1);
}

static const struct slalom_test *slalom_find(const char *name) {
  for (const struct slalom_test *test = slalom_tests; test; test = test->next)
    if (!__builtin_strcmp(test->name, name)) return test;
  slalom_dprintf(2, "there is no test called %s\narguments: --list, or [--timeout SECONDS] [TEST...]\n", name), slalom_exit(2);
}

SLALOM_LIBC(double, atof, (const char *));
SLALOM_MAIN(int argc, char **argv) {
  int passed = 0, failed = 0, known = 0, skipped = 0, lists = argc > 1 && !__builtin_strcmp(argv[1], "--list");
  if (argc > 2 && !__builtin_strcmp(argv[1], "--timeout") && slalom_atof(argv[2]) > 0)
    slalom_seconds = (int)(slalom_atof(argv[2]) + 0.999), argc -= 2, argv += 2;
  const struct slalom_test *test = 0;
  for (int i = 1, is_named = argc > 1 && !lists; is_named ? i < argc : (test = test ? test->next : slalom_tests) != 0; i++) {
    if (is_named) test = slalom_find(argv[i]);
    const char *label = "ok   ", *trouble = 0;
    if (lists) label = "";
    else if (slalom_cannot_show(test)) label = "skip ", trouble = test->advice, skipped++;
    else if (!(trouble = slalom_run(test, is_named, slalom_body))) passed++;
    else label = test->is_known ? (known++, "known ") : (failed++, "FAIL ");
    if (lists || trouble || is_named || *test->finding)
      slalom_dprintf(1, "%s%s%s%s%s\n", label, test->name, lists ? "" : test->finding, trouble ? ": " : "", trouble ? trouble : "");
  }
  if (!lists) slalom_dprintf(1, "%d passed, %d failed", passed, failed);
  if (known) slalom_dprintf(1, ", %d known", known);
  if (skipped) slalom_dprintf(1, ", %d skipped", skipped);
  slalom_dprintf(1, lists ? "" : "\n"), slalom_exit(failed > 0);
}
