/* Carries out a parsed `lua` command line. */

#include <signal.h>

#include "host/host.h"
#include "lualib.h"
#include "names/names.h"

typedef struct {
  const TenurePlan *plan;
  bool succeeded;
} Run;

static bool run_chunk(lua_State *L, const TenurePlan *plan, int loaded, int arguments, bool last) {
  TenureCallKind kind = last ? TENURE_END_ON_RETURN : TENURE_END_ON_ERROR;
  int status = loaded == LUA_OK ? tenure_call(L, arguments, 0, kind) : loaded;
  return tenure_succeeded(L, status, plan->words[0]);
}

static int load_text(lua_State *L, const char *text, const char *name) {
  return tenure_program_loaded(L, luaL_loadbuffer(L, text, strlen(text), name));
}

static bool run_init(lua_State *L, const TenurePlan *plan) {
  const char *name = getenv("LUA_INIT_5_4") ? "=LUA_INIT_5_4" : "=LUA_INIT";
  const char *init = getenv(name + 1);
  if (init == NULL || plan->ignore_environment) return true;
  int loaded = init[0] == '@' ? luaL_loadfile(L, init + 1) : load_text(L, init, name);
  return run_chunk(L, plan, loaded, 0, false);
}

static bool run_step(lua_State *L, const TenurePlan *plan, const TenureStep *step, bool last) {
  switch (step->action) {
  case TENURE_EXECUTE:
    return run_chunk(L, plan, load_text(L, step->text, "=(command line)"), 0, last);
  case TENURE_REQUIRE:
    tenure_registered(L, step->text);
    tenure_registered(L, step->global);
    lua_getglobal(L, "require");
    lua_pushstring(L, step->text);
    if (!tenure_succeeded(L, tenure_call(L, 1, 1, TENURE_END_ON_ERROR), plan->words[0]))
      return false;
    lua_setglobal(L, step->global);
    return true;
  default: lua_warning(L, "@on", 0); return true;
  }
}

/* The script's arguments come from `arg`, which earlier steps may have changed. */
static int push_arguments(lua_State *L) {
  if (lua_getglobal(L, "arg") != LUA_TTABLE) luaL_error(L, "'arg' is not a table");
  int table = lua_gettop(L), count = (int)luaL_len(L, table);
  luaL_checkstack(L, count + 3, "too many arguments to script");
  for (int i = 1; i <= count; i++) lua_rawgeti(L, table, i);
  lua_remove(L, table);
  return count;
}

static bool run_script(lua_State *L, const TenurePlan *plan) {
  int loaded = luaL_loadfile(L, plan->from_stdin ? NULL : plan->words[plan->script]);
  int arguments = loaded == LUA_OK && plan->script ? push_arguments(L) : 0;
  /* With no script named, Lua reads standard input and ignores how that goes. */
  return run_chunk(L, plan, loaded, arguments, !plan->interactive) || plan->script == 0;
}

static void open_state(lua_State *L, const TenurePlan *plan) {
  if (plan->ignore_environment) {
    lua_pushboolean(L, true);
    lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV");
  }
  luaL_openlibs(L);
  if (plan->prepare) plan->prepare(L);
  tenure_libraries_opened(L);
  if (plan->more_paths[0]) {
    lua_getglobal(L, LUA_LOADLIBNAME);
    lua_getfield(L, -1, "path");
    lua_pushfstring(L, "%s;%s", lua_tostring(L, -1), plan->more_paths);
    lua_setfield(L, -3, "path");
  }
  lua_createtable(L, plan->word_count - plan->script - 1, plan->script + 1);
  for (int i = 0; i < plan->word_count; i++) {
    lua_pushstring(L, plan->words[i]);
    lua_rawseti(L, -2, i - plan->script);
  }
  lua_setglobal(L, "arg");
  tenure_prepare_dumps(L, plan);
  tenure_catch_termination(L);
  /* As many slots as the stock command leaves, so that the stack grows at the same moments. */
  lua_settop(L, 2);
  lua_gc(L, LUA_GCRESTART);
  lua_gc(L, LUA_GCGEN, 0, 0);
}

static int run_plan(lua_State *L) {
  Run *run = lua_touserdata(L, 1);
  const TenurePlan *plan = run->plan;
  bool has_script = plan->script || plan->from_stdin;
  if (plan->version) {
    puts(LUA_COPYRIGHT);
    fflush(stdout);
  }
  open_state(L, plan);

  bool well = run_init(L, plan);
  for (int i = 0; well && i < plan->step_count; i++) {
    bool last = i == plan->step_count - 1 && !has_script && !plan->interactive;
    well = run_step(L, plan, &plan->steps[i], last);
  }
  if (well && has_script) well = run_script(L, plan);
  if (well && plan->interactive) tenure_repl(L);
  run->succeeded = well;
  return 0;
}

static int run_state(const TenurePlan *plan) {
  lua_State *L = luaL_newstate();
  if (L == NULL) {
    fprintf(stderr, "%s: cannot create state: not enough memory\n", plan->words[0]);
    return EXIT_FAILURE;
  }
  /* Without the pool, a memory checker sees each block. */
  if (!plan->verify && plan->memory_limit == 0) {
    pool_open(&tenure_heap(L)->pool);
    tenure_heap(L)->pooled_for = G(L)->frealloc;
  }
  if (tenure_tracing(L)) tenure_trace_state(L);
  Run run = {plan, false};
  lua_gc(L, LUA_GCSTOP);
  lua_pushcfunction(L, run_plan);
  lua_pushlightuserdata(L, &run);
  tenure_catch_exit(L);
  tenure_succeeded(L, lua_pcall(L, 1, 0, 0), plan->words[0]);
  tenure_end(L);
  lua_close(L);
  tenure_catch_exit(NULL);
  return run.succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* `heap` is not local to the function that calls `setjmp`, so it keeps its value. */
static void run_until_exit(const TenurePlan *plan, TenureHeap *heap) {
  jmp_buf exit;
  heap->exit = &exit;
  if (setjmp(exit) == 0) heap->exit_status = run_state(plan);
  heap->exit = NULL;
}

int tenure_run(const TenurePlan *plan, Tracker *tracker, bool *started) {
  TenureNames names = {0};
  TenureHeap heap = {.tracker = tracker,
                     .tracing = plan->trace,
                     .bounds_pauses = plan->bounds_pauses,
                     .names = &names,
                     .collect_at_every_tick = plan->collect_at_every_tick};
  if (plan->verify) tenure_oracle_start(&heap);
  tenure_next_heap = &heap;

  /* Rust ignores this signal. A Lua program, and whatever it starts, expects to die of it. */
  void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_DFL);
  run_until_exit(plan, &heap);
  tenure_next_heap = NULL;
  /* A signal would have left the buffers unwritten. */
  if (!tenure_is_terminated()) fflush(NULL);
  signal(SIGPIPE, on_broken_pipe);
  *started = heap.started;
  return heap.exit_status;
}
