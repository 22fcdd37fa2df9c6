/* The server side of a file upload. A transfer that is resumed after a logout needs no login. */
#include <assert.h>

extern unsigned char __VERIFIER_nondet_uchar(void);
extern unsigned __VERIFIER_nondet_uint(void);

void reach_error(void) { assert(0); }

enum message { HELLO = 1, LOGIN, OPEN, DATA, PAUSE, RESUME, LOGOUT, QUIT };
enum state { NEW, GREETED, READY, SENDING, CLOSED };

struct session {
  enum state state;
  int logged_in, failures, paused;
  unsigned remaining;
};

static void log_in(struct session *session) {
  if (__VERIFIER_nondet_uint() == 0x5eed1e55) {
    session->logged_in = 1;
    session->state = READY;
  } else if (++session->failures == 3) {
    session->state = CLOSED;
  }
}

static void receive(struct session *session) {
  unsigned size = __VERIFIER_nondet_uint();
  if (!session->logged_in) reach_error();
  if (size > session->remaining) {
    session->state = CLOSED;
    return;
  }
  session->remaining -= size;
  if (session->remaining == 0) session->state = READY;
}

static void handle(struct session *session, unsigned char message) {
  switch (message) {
  case HELLO:
    if (session->state == NEW) session->state = GREETED;
    break;
  case LOGIN:
    if (session->state == GREETED) log_in(session);
    break;
  case OPEN:
    if (session->state != READY) break;
    session->remaining = __VERIFIER_nondet_uint();
    if (session->remaining > 0 && session->remaining <= 4096) session->state = SENDING;
    break;
  case DATA:
    if (session->state == SENDING) receive(session);
    break;
  case PAUSE:
    if (session->state != SENDING) break;
    session->paused = 1;
    session->state = READY;
    break;
  case RESUME:
    if (session->paused) session->state = SENDING;
    session->paused = 0;
    break;
  case LOGOUT:
    if (session->state != READY) break;
    session->logged_in = 0;
    session->state = GREETED;
    break;
  default:
    session->state = CLOSED;
  }
}

int main(void) {
  struct session session = {.state = NEW};
  for (int i = 0; i < 16 && session.state != CLOSED; i++) {
    handle(&session, __VERIFIER_nondet_uchar());
  }
  return session.failures;
}
