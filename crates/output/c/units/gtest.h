static void slalom_report(int line, const char *message) {
  if (!testing::Test::HasFailure()) ADD_FAILURE_AT(__FILE__, line) << message;
  slalom_end(1);
}

class Regression : public testing::Test {
 public:
  explicit Regression(const slalom_test *test) : test_(test) {}

 private:
  void TestBody() override {
    if (slalom_cannot_show(test_)) GTEST_SKIP() << test_->advice;
    const char *trouble = slalom_run(test_, 1, [] { slalom_body(), slalom_end(HasFailure()); });
    if (trouble && test_->is_known) GTEST_SKIP() << "a known finding";
    if (trouble) ADD_FAILURE_AT(__FILE__, test_->line) << test_->name << test_->finding << ": " << trouble;
  }

  const slalom_test *test_;
};

SLALOM_MAIN(int argc, char **argv) {
  std::ios_base::Init streams;
  testing::InitGoogleTest(&argc, argv);
  for (const slalom_test *test = slalom_tests; test; test = test->next)
    testing::RegisterTest("Regression", test->name, nullptr, nullptr, __FILE__, test->line,
                          [=] { return new Regression(test); });
  slalom_exit(RUN_ALL_TESTS());
}
