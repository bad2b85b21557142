/*
** SIGTERM, which would end `lua` at once. We end the recording first, and none of the program runs
** in between. A timer ends the process if that takes too long, or if a C function never returns.
**
** A program that installs a handler of its own replaces ours.
*/

#include <math.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "host/host.h"

/* The process must be gone in three seconds, and a large one takes a while to go. */
#define MAX_MICROSECONDS 2700000
#define BYTES_FREED_PER_MICROSECOND 1000

static lua_State *volatile terminable;
static pid_t owner;
static volatile double terminated_at = INFINITY;

double tenure_terminated_at(void) { return terminated_at; }

bool tenure_is_terminated(void) { return terminated_at != INFINITY; }

static void handle(int signal, void (*handler)(int)) {
  /* Without SA_RESTART, so that a read that waits for input returns to the hook. */
  struct sigaction action = {.sa_handler = handler};
  sigemptyset(&action.sa_mask);
  sigaction(signal, &action, NULL);
}

static bool is_handled_by(void (*handler)(int)) {
  struct sigaction action;
  return sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == handler;
}

void tenure_die(int signal) {
  (void)signal;
  sigset_t none;
  sigemptyset(&none);
  handle(SIGTERM, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  raise(SIGTERM);
  /* The first process of a container cannot die of it. */
  _exit(128 + SIGTERM);
}

static void leave(lua_State *L, lua_Debug *where) {
  (void)where;
  tenure_exit(L, 128 + SIGTERM, false);
}

static void on_termination(int signal) {
  lua_State *L = terminable;
  if (L == NULL || getpid() != owner) tenure_die(signal);
  /* `timeout` sends it twice. */
  if (tenure_is_terminated()) return;
  terminated_at = tenure_seconds();
  handle(SIGALRM, tenure_die);
  size_t going = gettotalbytes(G(L)) / BYTES_FREED_PER_MICROSECOND;
  long left = going < MAX_MICROSECONDS ? MAX_MICROSECONDS - (long)going : 1;
  struct itimerval timer = {.it_value = {.tv_sec = left / 1000000, .tv_usec = left % 1000000}};
  setitimer(ITIMER_REAL, &timer, NULL);
  int always = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT;
  lua_sethook(L, leave, always, 1);
  if (tenure_heap(L)->running) lua_sethook(tenure_heap(L)->running, leave, always, 1);
}

void tenure_catch_termination(lua_State *L) {
  if (!is_handled_by(SIG_DFL)) return;
  terminable = L;
  owner = getpid();
  handle(SIGTERM, on_termination);
}

void tenure_recording_ended(lua_State *L) {
  if (tenure_is_terminated()) leave(L, NULL);
  if (terminable != G(L)->mainthread) return;
  if (is_handled_by(on_termination)) handle(SIGTERM, SIG_DFL);
  terminable = NULL;
  /* It may have come just now. */
  if (tenure_is_terminated()) leave(L, NULL);
}
