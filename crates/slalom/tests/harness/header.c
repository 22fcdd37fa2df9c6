/* Checks the promises of slalom.h, on input functions of its own that return chosen values. */
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <slalom.h>
#include <string.h>

static unsigned long long integer;
static double real;

long long __VERIFIER_nondet_longlong(void) { return (long long)integer; }
unsigned long long __VERIFIER_nondet_ulonglong(void) { return integer; }
double __VERIFIER_nondet_double(void) { return real; }
size_t __slalom_nondet_length(size_t max) { return max; }
void __VERIFIER_nondet_memory(void *to, size_t size) { memcpy(to, "ab\0cd", size); }

int main(void) {
  const long long ends[] = {LLONG_MIN, -1000, -1, 0, 1, 7, 1000, LLONG_MAX};
  const double reals[] = {-INFINITY, -1e308, -2.5, 0, 1e-300, 0.1, 1e308, INFINITY, NAN};
  size_t size;
  for (int low = 0; low < 8; low++)
    for (int high = low; high < 8; high++)
      for (int given = 0; given < 8; given++) {
        unsigned long long first = (unsigned long long)ends[low] ^ 1ull << 63, natural;
        unsigned long long last = (unsigned long long)ends[high] ^ 1ull << 63;
        int is_inside = given >= low && given <= high;
        long long value;
        integer = (unsigned long long)ends[given];
        value = slalom_range(ends[low], ends[high]);
        assert(value >= ends[low] && value <= ends[high] && (!is_inside || value == ends[given]));
        integer ^= 1ull << 63;
        natural = slalom_urange(first, last);
        assert(natural >= first && natural <= last && (!is_inside || natural == integer));
        for (int shift = 0; shift < 2; shift++) {
          double found;
          real = reals[given + shift];
          found = slalom_frange(reals[low], reals[high]);
          assert(found >= reals[low] && found <= reals[high]);
          assert(!(real >= reals[low] && real <= reals[high]) || found == real);
        }
      }
  assert(memcmp(slalom_buffer(&size, 5), "ab\0cd", 5) == 0 && size == 5);
  assert(strcmp(slalom_string(5), "ab") == 0 && strcmp(slalom_string(1), "a") == 0);
  return 0;
}
