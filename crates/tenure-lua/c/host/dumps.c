/* The reasons for a dump that come from outside the collector: a signal, a limit, and the program.
 */

#include <signal.h>

#include "host/host.h"
#include "lualib.h"

static lua_State *volatile listening;

static void dump_and_unhook(lua_State *L, lua_Debug *where) {
  (void)where;
  lua_sethook(L, NULL, 0, 0);
  tenure_dump_if_due(L);
}

/* The next birth would do, but the program may be in a loop that has none. */
static void on_signal(int signal) {
  (void)signal;
  lua_State *L = listening;
  if (L == NULL) return;
  tenure_heap(L)->signalled = true;
  if (tenure_heap(L)->running) L = tenure_heap(L)->running;
  if (lua_gethook(L) == NULL) lua_sethook(L, dump_and_unhook, LUA_MASKRET | LUA_MASKCOUNT, 1);
}

/* The handler stays after the end, so that a late request is not fatal. */
void tenure_stop_listening(lua_State *L) {
  if (listening == G(L)->mainthread) listening = NULL;
}

static bool fits(const TenureHeap *heap, size_t old_size, size_t size) {
  size_t growth = size - old_size;
  return size <= old_size ||
         (growth <= heap->limit && gettotalbytes(heap->limited) <= heap->limit - growth);
}

/* A string buffer goes straight to the allocator, and would fail on a heap full of garbage. */
void tenure_make_room(lua_State *L, size_t old_size, size_t size) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->limit != 0 && !fits(heap, old_size, size) && !G(L)->gcstopem) luaC_fullgc(L, 1);
}

static void *allocate_within_limit(void *data, void *block, size_t old_size, size_t size) {
  if (!fits(data, block ? old_size : 0, size)) return NULL;
  if (size > 0) return realloc(block, size);
  free(block);
  return NULL;
}

void tenure_throwing(lua_State *L, int status, bool to_host) {
  TenureHeap *heap = tenure_heap(L);
  tenure_touch(L);
  if (status != LUA_ERRMEM || !heap->started) return;
  tenure_dump(L, TENURE_ON_OUT_OF_MEMORY);
  /* Lua calls no message handler for this error, so here is the last sight of the locals. */
  if (to_host && L == G(L)->mainthread && heap->ends_on_error) tenure_end(L);
}

/* Returns the dump's path, or nil. */
static int dump_on_request(lua_State *L) {
  lua_pushstring(L, tenure_dump(L, TENURE_ON_REQUEST));
  return 1;
}

static int open_module(lua_State *L) {
  static const luaL_Reg functions[] = {{"dump", dump_on_request}, {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}

void tenure_prepare_dumps(lua_State *L, const TenurePlan *plan) {
  TenureHeap *heap = tenure_heap(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, open_module);
  lua_setfield(L, -2, "tenure");

  if (plan->memory_limit != 0) {
    heap->limit = plan->memory_limit;
    heap->limited = G(L);
    lua_setallocf(L, allocate_within_limit, heap);
  }
  if (tracker_wants_dump(heap->tracker, TENURE_ON_SIGNAL)) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    listening = L;
    sigaction(SIGUSR2, &action, NULL);
  }
}
