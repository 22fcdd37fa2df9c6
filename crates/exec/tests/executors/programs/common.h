/* What the executors' test programs share. Most of them switch on their first value. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int __VERIFIER_nondet_int(void);
void __VERIFIER_assume(int holds);
#define next __VERIFIER_nondet_int

static volatile int sink;

/* Puts a value into the trace, where the tests find it by the constant. */
static void show(long long value) {
  if (value == 0x7e57ab1e5ca1ab1e) sink = 1;
}
