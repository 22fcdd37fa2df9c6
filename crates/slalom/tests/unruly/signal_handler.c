/* Handles its own signals, a fault among them. */
#include <signal.h>
#include <unistd.h>

#include "unruly.h"

static volatile sig_atomic_t handled;

static void note(int number) { handled = number; }

static void leave(int number) { _exit(number); }

int main(void) {
  int *volatile nowhere = NULL;
  signal(SIGUSR1, note);
  signal(SIGSEGV, leave);
  if (misbehaves()) *nowhere = 1;
  raise(SIGUSR1);
  return handled == SIGUSR1 ? finish() : 1;
}
