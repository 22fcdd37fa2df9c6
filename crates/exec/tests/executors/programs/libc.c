/* Uses libc's hidden state, as its input says, until that runs out. */
#include "common.h"
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <setjmp.h>
#include <sys/socket.h>

static int constructed;
__attribute__((constructor)) static void construct(void) { constructed++; }
__attribute__((destructor)) static void destruct(void) { show(-constructed); }

static char words[] = "one two three four five six";
static char *arguments[] = {"program", "-abc", "-x", "-b", NULL};
static jmp_buf jump;

static void handle(int number) { show(number); }
static int compare(const void *left, const void *right) { return next() + (left < right); }

/* Gives the type of a lock on a byte that no other process uses, after a command. */
static int lock(int command) {
  struct flock64 range = {.l_type = F_WRLCK, .l_start = getpid(), .l_len = 1};
  return fcntl64(open("/dev/null", O_RDWR), command, &range) ? -1 : range.l_type;
}

int main(int argc, char **argv) {
  volatile double one = 1, three = 3;
  for (int tokens = 0;;) {
    int count = 0, items[300] = {0};
    switch ((unsigned)next() % 23) {
    case 0: return constructed;
    case 1: show(rand()); break;
    case 2: srand(next()), show(random()); break;
    case 3: show(lrand48()), show((intptr_t)strerror(-1)); break;
    case 4: show((intptr_t)strtok(tokens++ ? NULL : words, " ")); break;
    case 5: show(getopt(4, arguments, "abc")), show(optind), show(optopt); break;
    case 6: show(errno), errno = 5; break;
    case 7:
      show(fegetround()), show(fetestexcept(FE_INEXACT)), fesetround(FE_UPWARD), one /= three;
      break;
    case 8: show(strlen(getenv("PATH"))), *getenv("PATH") = 0; break;
    case 9: show(getenv("NEW") != NULL), setenv("NEW", "1", 1); break;
    case 10: show(signal(SIGUSR1, handle) == SIG_DFL); break;
    case 11:
      show(feof(stdin)), show(getchar()), show(scanf("%d", &count)), show(read(0, items, 1));
      break;
    case 12:
      show(puts("text")), show(printf("%d%n", 123, &count)), show(count), fflush(stdout);
      break;
    case 13:
      if (!setjmp(jump)) longjmp(jump, 1);
      show(constructed);
      break;
    case 14: show(argc), show(argv[0][0]++), show((intptr_t)&count); break;
    case 15: show(fopen("missing", "r") == NULL), show(close(7)), setlocale(LC_ALL, ""); break;
    case 16: show(access("made", F_OK)), fclose(fopen("made", "w")); break;
    case 17: qsort(items, 300, sizeof *items, compare); break;
    case 18: show(strcmp(words, "one twice")), show(strstr(words, "fives") != NULL); break;
    case 19: show(lock(F_SETLK64)); break;
    case 20: show(lock(F_OFD_GETLK)); break;
    case 21: show(socket(AF_UNIX, SOCK_STREAM, 0) > 3); break;
    case 22: *(volatile int *)0 = 0;
    }
  }
}
