/* Misbehaves in the way that its first value picks. Case 0 checks that nothing is left of that. */
#include "common.h"
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>

static int runs;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void count(int to) {
  for (int i = 0; i < to; i++) sink = i;
}

static void *work(void *unused) {
  for (int i = 0; i < 1000; i++) free(malloc(i));
  count(50000);
  return unused;
}

static void *quit(void *unused) { (void)unused, exit(6); }
static void handle(int number) { show(number); }
static void leave(int number) { _exit(number); }

/* The runtime's memory, at its addresses in state.h. */
static char *runtime(int shared) {
  uintptr_t log = sizeof log == 8 ? 0x70000000 : 0xd0000000;
  return (char *)(shared ? log : log - 0x71a5000);
}

int main(void) {
  int choice = next(), ends[2], status;
  pthread_t threads[3];
  char byte;
  switch (choice) {
  case 0:
    show(runs++), show(access("made", F_OK)), show(write(1, "x", 1));
    show(signal(SIGUSR1, SIG_DFL) == SIG_DFL), show(pthread_mutex_trylock(&mutex));
    return 0;
  case 1:
    show(sleep(1000)), show(usleep(999999)), show(nanosleep(&(struct timespec){1000, 0}, NULL));
    break;
  case 2: pause(); break;
  case 3: pipe(ends), show(1), read(ends[0], &byte, 1); break;
  case 4: pthread_mutex_lock(&mutex), pthread_mutex_lock(&mutex); break;
  case 5: raise(SIGSTOP); break;
  case 6: pipe(ends), show(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 40)); break;
  case 7: signal(SIGALRM, handle), alarm(1000), show(pause()); break;
  case 8:
    if (!fork()) return 3;
    wait(&status), show(WEXITSTATUS(status));
    if (!fork()) abort();
    wait(&status), show(WTERMSIG(status));
    break;
  case 9:
    if (!fork()) count(100000), exit(0);
    count(100000), wait(NULL);
    break;
  case 10:
    if (!fork())
      for (;;) close(open("made", O_CREAT | O_WRONLY, 0600));
    sleep(1);
    break;
  case 11:
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    break;
  case 12: pthread_create(threads, NULL, quit, NULL), pthread_join(threads[0], NULL); break;
  case 13: signal(SIGUSR1, handle), raise(SIGUSR1); break;
  case 14: signal(SIGSEGV, leave), *(volatile int *)0 = 0; break;
  case 15: signal(SIGABRT, leave), abort();
  case 16:
    for (int i = 0; i < 1024; i++) close(i);
    break;
  case 17:
    for (int i = 0; i < 100000; i++) printf("%0999d\n", i), write(2, "flood", 5);
    break;
  case 18: fclose(fopen("made", "w")); break;
  case 19: kill(0, SIGKILL); break;
  case 20: execl("/bin/sh", "sh", "-c", "exit 7", NULL); break;
  case 21:
    for (char *at = (char *)&runs;; at++) *(volatile char *)at = 1;
  case 22: {
    char *start = runtime(next());
    start += next();
    int value = next(), size = next();
    memset(start, value, size), count(10), free(malloc(10));
  }
  }
  runs++;
  return 0;
}
