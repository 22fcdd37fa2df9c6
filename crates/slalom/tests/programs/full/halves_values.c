// A narrow range of 128-bit numbers, far from zero in both halves.
//
// flags: --solver none
// executions: 30000

#include <stdlib.h>

unsigned long __VERIFIER_nondet_ulong(void);
void reach_error(void) { abort(); }

#ifdef __SIZEOF_INT128__
int main(void) {
  unsigned __int128 start = (unsigned __int128)0x20010db885a308d3 << 64 | 0x13198a2e03707344;
  unsigned __int128 address = __VERIFIER_nondet_ulong();
  address = address << 64 | __VERIFIER_nondet_ulong();
  if (address >= start && address < start + 4) reach_error();
}
#endif
