// Wide strings whose length and characters are typed values, as in a generated harness.
//
// flags: --solver none
// executions: 40000
// needs: library

#include <stdlib.h>
#include <wchar.h>

unsigned __VERIFIER_nondet_uint(void);
long long __VERIFIER_nondet_longlong(void);
void reach_error(void) { abort(); }

static void read_text(wchar_t text[64]) {
  unsigned length = __VERIFIER_nondet_uint() % 64;
  for (unsigned i = 0; i < length; i++) text[i] = __VERIFIER_nondet_longlong();
  text[length] = 0;
}

int main(void) {
  wchar_t key[64], value[64];
  read_text(key);
  read_text(value);
  if (!wcscmp(key, L"Gr\u00f6\u00dfe in \u20ac") && !wcsncasecmp(value, L"About ", 6) &&
      wcsstr(value + 6, L"seventeen"))
    reach_error();
}
