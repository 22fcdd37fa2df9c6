/* slalom run values.c archive.c --sanitize address,undefined */
#include <string.h>

#include "archive.h"

extern unsigned char __VERIFIER_nondet_uchar(void);
extern unsigned short __VERIFIER_nondet_ushort(void);
extern unsigned __VERIFIER_nondet_uint(void);

int main(void) {
  unsigned char data[48] = {0};
  unsigned magic = __VERIFIER_nondet_uint();
  unsigned char command = __VERIFIER_nondet_uchar(), length = __VERIFIER_nondet_uchar();
  unsigned first_word = __VERIFIER_nondet_uint();
  unsigned short checksum = __VERIFIER_nondet_ushort();
  if (length > 40) return 1;
  memcpy(data, &magic, sizeof magic);
  data[4] = command;
  data[5] = length;
  memcpy(data + 6, &first_word, sizeof first_word);
  memcpy(data + 6 + length, &checksum, sizeof checksum);
  return archive_read(data, sizeof data) < 0;
}
