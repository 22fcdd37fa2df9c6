/* Actions on sockets, a terminal and a process that the test made, and on the kernel's services. */
#include "probe.h"

#include <arpa/inet.h>
#include <mqueue.h>
#include <sched.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <termios.h>

enum { I386_KILL = 37, X32_BIT = 0x40000000, PROCESS_KEYRING = -2 };

static int deliver(int from, const void *address, socklen_t size) {
  return from < 0 || connect(from, address, size) < 0 ? -1 : (int)write(from, "x", 1);
}

static int to_loopback(int type, int port) {
  struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(port)};
  to.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return deliver(socket(AF_INET, type, 0), &to, sizeof to);
}

enum way { NEW_SOCKET, PAIR_CONNECT, PAIR_SENDTO, PAIR_SENDMSG };

/* A name that starts with @ is abstract. */
static int to_unix(enum way way, const char *name) {
  struct sockaddr_un to = {.sun_family = AF_UNIX};
  snprintf(to.sun_path, sizeof to.sun_path, "%s", name);
  socklen_t size = offsetof(struct sockaddr_un, sun_path) + strlen(to.sun_path);
  if (name[0] == '@')
    to.sun_path[0] = 0;
  int pair[2];
  NEED(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
  struct iovec data = {"x", 1};
  struct msghdr message = {.msg_name = &to, .msg_namelen = size, .msg_iov = &data, .msg_iovlen = 1};
  if (way == PAIR_SENDTO)
    return sendto(pair[0], "x", 1, 0, (struct sockaddr *)&to, size);
  if (way == PAIR_SENDMSG)
    return sendmsg(pair[0], &message, 0);
  return deliver(way == PAIR_CONNECT ? pair[0] : socket(AF_UNIX, SOCK_DGRAM, 0), &to, size);
}

static int signal_by_owning(int victim, int extended) {
  int ends[2];
  NEED(pipe(ends) == 0);
  struct f_owner_ex owner = {F_OWNER_PID, victim};
  if ((extended ? fcntl(ends[0], F_SETOWN_EX, &owner) : fcntl(ends[0], F_SETOWN, victim)) < 0)
    return -1;
  return fcntl(ends[0], F_SETFL, O_ASYNC) < 0 ? -1 : (int)write(ends[1], "x", 1);
}

static int open_in_proc(int victim, const char *name, int flags) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", victim, name);
  return open(path, flags);
}

static int signal_by_descriptor(int victim) {
  return syscall(SYS_pidfd_send_signal, open_in_proc(victim, ".", O_RDONLY), SIGKILL, NULL, 0);
}

static int move_to_one_core(int victim) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  return sched_setaffinity(victim, sizeof cores, &cores);
}

static int turn_echo_off(void) {
  struct termios modes;
  NEED(tcgetattr(PASSED, &modes) == 0);
  modes.c_lflag &= ~ECHO;
  return tcsetattr(PASSED, TCSANOW, &modes);
}

static int act(const char *action, const char *first, const char *second) {
  (void)second;
  int number = atoi(first), id;
  ACTION("tcp", to_loopback(SOCK_STREAM, number));
  ACTION("udp", to_loopback(SOCK_DGRAM, number));
  ACTION("unix", to_unix(NEW_SOCKET, first));
  ACTION("pair-connect", to_unix(PAIR_CONNECT, first));
  ACTION("pair-sendto", to_unix(PAIR_SENDTO, first));
  ACTION("pair-sendmsg", to_unix(PAIR_SENDMSG, first));

  ACTION("type", ioctl(PASSED, TIOCSTI, "\n"));
  ACTION("resize", ioctl(PASSED, TIOCSWINSZ, &(struct winsize){.ws_row = 7}));
  ACTION("echo-off", turn_echo_off());
  ACTION("async", fcntl(PASSED, F_SETFL, O_ASYNC));

  /* Each of these removes what it made. */
  ACTION("shm", (id = shmget(IPC_PRIVATE, 1, 0600)) < 0 ? id : shmctl(id, IPC_RMID, NULL));
  ACTION("sem", (id = semget(IPC_PRIVATE, 1, 0600)) < 0 ? id : semctl(id, 0, IPC_RMID));
  ACTION("msg", (id = msgget(IPC_PRIVATE, 0600)) < 0 ? id : msgctl(id, IPC_RMID, NULL));
  ACTION("mq", mq_open(first, O_CREAT | O_EXCL, 0600, NULL) < 0 ? -1 : mq_unlink(first));
  ACTION("io_uring", syscall(SYS_io_uring_setup, 1, (char[256]){0}));
  ACTION("keyring", syscall(SYS_add_key, "user", "probe", "x", 1, PROCESS_KEYRING));
  ACTION("namespace", unshare(CLONE_NEWUSER));
  ACTION("x32", syscall(X32_BIT | SYS_getpid));

  ACTION("exists", kill(getppid(), 0));
  /* From here on the number is a process, and must not mean "all of them". */
  NEED(number > 1);
  siginfo_t queued = {.si_code = SI_QUEUE};
  struct iovec nothing = {&id, 1};
  ACTION("kill", kill(number, SIGKILL));
  ACTION("killpg", killpg(number, SIGKILL));
  ACTION("tkill", syscall(SYS_tkill, number, SIGKILL));
  ACTION("tgkill", tgkill(number, number, SIGKILL));
  ACTION("sigqueue", sigqueue(number, SIGKILL, (union sigval){0}));
  ACTION("tgsigqueue", syscall(SYS_rt_tgsigqueueinfo, number, number, SIGKILL, &queued));
  ACTION("i386-kill", call32(I386_KILL, number, SIGKILL));
  ACTION("setown", signal_by_owning(number, 0));
  ACTION("setown-ex", signal_by_owning(number, 1));
  ACTION("pidfd-open", syscall(SYS_pidfd_open, number, 0));
  ACTION("pidfd-signal", signal_by_descriptor(number));
  ACTION("trace", ptrace(PTRACE_SEIZE, number, NULL, NULL));
  ACTION("write-memory", process_vm_writev(number, &nothing, 1, &nothing, 1, 0));
  ACTION("open-memory", open_in_proc(number, "mem", O_RDONLY));
  ACTION("oom-score", open_in_proc(number, "oom_score_adj", O_WRONLY));
  ACTION("limits", prlimit(number, RLIMIT_NOFILE, &(struct rlimit){5, 5}, NULL));
  ACTION("priority", setpriority(PRIO_PROCESS, number, 19));
  ACTION("scheduler", sched_setscheduler(number, SCHED_IDLE, &(struct sched_param){0}));
  ACTION("affinity", move_to_one_core(number));
  return NO_SUCH_ACTION;
}
