/* The `lua` command, as the reference manual describes it in its section on Lua standalone. */

#ifndef TENURE_HOST_H
#define TENURE_HOST_H

#include "internal.h"

#include "lauxlib.h"

/* These mirror src/host.rs. */
typedef enum { TENURE_EXECUTE, TENURE_REQUIRE, TENURE_WARN } TenureAction;

typedef struct {
  TenureAction action;
  const char *text;
  const char *global; /* where a required module goes */
} TenureStep;

typedef struct {
  const char *const *words;
  int word_count;
  int script; /* its place in `words`, or 0 */
  const TenureStep *steps;
  int step_count;
  const char *more_paths; /* appended to `package.path` */
  bool from_stdin, interactive, version, ignore_environment;
  bool verify, collect_at_every_tick, trace, bounds_pauses;
  size_t memory_limit; /* 0 for none */
  lua_CFunction prepare;
} TenurePlan;

/* Returns the exit status, and sets whether any of the program ran. */
int tenure_run(const TenurePlan *plan, Tracker *tracker, bool *started);

/* calls.c */
typedef enum {
  TENURE_GO_ON,         /* the program carries on, whatever happens */
  TENURE_END_ON_ERROR,  /* an error ends it */
  TENURE_END_ON_RETURN, /* so does a return */
} TenureCallKind;
int tenure_call(lua_State *L, int arguments, int results, TenureCallKind kind);
/* Prints and pops the error, if `status` is one. Returns whether all is well. */
bool tenure_succeeded(lua_State *L, int status, const char *program);
/* Makes Ctrl-C an error in `L`, or with NULL the end of the process. */
void tenure_interrupt_into(lua_State *L);

/* exit.c */
void tenure_exit(lua_State *L, int status, int close);
/* Makes a C module's `exit` on this thread the end of `L`'s program, until given NULL. */
void tenure_catch_exit(lua_State *L);

/* termination.c */
void tenure_catch_termination(lua_State *L);
bool tenure_is_terminated(void);
/* Ends the process by SIGTERM. */
_Noreturn void tenure_die(int signal);

/* dumps.c */
void tenure_prepare_dumps(lua_State *L, const TenurePlan *plan);

/* repl.c */
void tenure_repl(lua_State *L);

#endif
