/* Calls into the program: tracebacks and Ctrl-C. */

#include <signal.h>

#include "host/host.h"

static lua_State *volatile interruptible;

static void raise_interrupt(lua_State *L, lua_Debug *where) {
  (void)where;
  lua_sethook(L, NULL, 0, 0);
  luaL_error(L, "interrupted!");
}

/* Setting a hook is all that is safe in a signal handler. */
static void on_interrupt(int signal) {
  (void)signal;
  int always = LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT;
  if (interruptible) lua_sethook(interruptible, raise_interrupt, always, 1);
}

/* The handler lasts for one signal, so that a second Ctrl-C ends a program that is stuck. */
void tenure_interrupt_into(lua_State *L) {
  struct sigaction action = {.sa_handler = L ? on_interrupt : SIG_DFL, .sa_flags = SA_RESETHAND};
  sigemptyset(&action.sa_mask);
  interruptible = L;
  sigaction(SIGINT, &action, NULL);
}

static int add_traceback(lua_State *L) {
  if (!lua_isstring(L, 1)) {
    /* An object that can describe itself is shown as it wishes, with no traceback. */
    if (luaL_callmeta(L, 1, "__tostring") && lua_type(L, -1) == LUA_TSTRING) return 1;
    lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
    lua_replace(L, 1);
  }
  luaL_traceback(L, L, lua_tostring(L, 1), 1);
  return 1;
}

/* The stack has not been unwound yet. `load` calls this too, for errors that it then returns. */
static int end_with_traceback(lua_State *L) {
  if (tenure_heap(L)->loading == 0) tenure_end(L);
  return add_traceback(L);
}

int tenure_call(lua_State *L, int arguments, int results, TenureCallKind kind) {
  int handler = lua_gettop(L) - arguments;
  lua_pushcfunction(L, kind == TENURE_GO_ON ? add_traceback : end_with_traceback);
  lua_insert(L, handler);
  if (kind == TENURE_END_ON_RETURN) tenure_heap(L)->host_frame = L->ci;
  tenure_dump(L, TENURE_ON_START);
  tenure_heap(L)->started = true;
  tenure_heap(L)->ends_on_error = kind != TENURE_GO_ON;
  tenure_interrupt_into(L);
  int status = lua_pcall(L, arguments, results, handler);
  tenure_interrupt_into(NULL);
  lua_remove(L, handler);
  return status;
}

bool tenure_succeeded(lua_State *L, int status, const char *program) {
  if (status == LUA_OK) return true;
  const char *message = lua_isstring(L, -1) ? lua_tostring(L, -1) : "(error message not a string)";
  fprintf(stderr, "%s%s%s\n", program ? program : "", program ? ": " : "", message);
  fflush(stderr);
  lua_pop(L, 1);
  return false;
}
