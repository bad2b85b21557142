/*
** `os.exit`, and `exit` in a C module. Both return to the host, which has a recording to finish and
** a report to print, and leave the state as it is.
*/

#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include "host/host.h"

/* The state whose program this thread is running, and how that started. */
static _Thread_local lua_State *program;
static _Thread_local pid_t process;
static _Thread_local sigset_t blocked_at_start;

void tenure_catch_exit(lua_State *L) {
  program = L;
  process = getpid();
  pthread_sigmask(SIG_BLOCK, NULL, &blocked_at_start);
}

void tenure_exit(lua_State *L, int status, int close) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->exit == NULL) return;
  tenure_end(L);
  if (close) lua_close(L);
  program = NULL;
  tenure_interrupt_into(NULL);
  heap->exit_status = status;
  longjmp(*heap->exit, 1);
}

#ifdef __GLIBC__
/* A signal is blocked while its handler runs. */
static bool is_in_signal_handler(void) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  for (int signal = 1; signal < NSIG; signal++)
    if (sigismember(&blocked, signal) > sigismember(&blocked_at_start, signal)) return true;
  return false;
}

/* Modules find this before the C library's. A handler may have interrupted Lua or the recorder
** anywhere, so from there the heap cannot be walked. */
void exit(int status) {
  if (program && getpid() == process && !is_in_signal_handler()) {
    lua_State *running = tenure_heap(program)->running;
    tenure_exit(running ? running : program, status, false);
  }
  void (*next)(int) = (void (*)(int))dlsym(RTLD_NEXT, "exit");
  if (next) next(status);
  _exit(status);
}
#endif
