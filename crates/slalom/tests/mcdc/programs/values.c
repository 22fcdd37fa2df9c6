/* Decisions whose last condition has no branch, for `--function`. */
#include <stdbool.h>

static bool is_leap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

static int either(int first, int second) { return first | second; }

int is_valid(int year, int month, int day, double hour) {
  bool is_short = month == 4 || month == 6 || month == 9 || month == 11;
  int is_late = hour >= 23.5 && hour < 24.0;
  int last = month == 2 ? 28 + is_leap(year) : 31 - is_short;
  if (either(month < 1 || month > 12, year == 1582 && month == 10)) return 0;
  return day >= 1 && day <= last && !is_late;
}
