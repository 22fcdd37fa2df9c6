#include "../include/lock.h"

static int scramble(int key) { return key / 2; }

int lock_turns(int key) { return scramble(key); }
