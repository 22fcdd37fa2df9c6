/* A tool that goes wrong in ways that its exit status hides, or that are no usual crash. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void apologise(int signal) {
  (void)signal;
  _exit(0);
}

static int share(int total, int people) { return total / people; }

static void convert(int *result) { *result = 1; }

static void convert_in_child(void) {
  if (fork() == 0) convert(NULL), _exit(0);
  wait(NULL);
}

static void tell_nobody(void) {
  int ends[2];
  if (pipe(ends) || close(ends[0])) return;
  dprintf(ends[1], "done\n");
}

int main(void) {
  sigaction(SIGFPE, &(struct sigaction){.sa_handler = apologise}, NULL);
  switch (getchar()) {
    case 'h': return share(12, 0);
    case 'c': convert_in_child(); break;
    case 'p': tell_nobody(); break;
    case 'x': exit(3);
  }
  return 0;
}
