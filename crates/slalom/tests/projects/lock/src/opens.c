#include "../include/lock.h"

#ifndef KEY
#define KEY 1
#endif

static int scramble(int key) { return key ^ 0x55; }

int lock_opens(int key) {
  if (/* a comment */ scramble(key)   ==   KEY) return lock_turns(key);
  return 0;
}
