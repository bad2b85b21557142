/* Interactive mode, without line editing. */

#include "host/host.h"

static void prompt(lua_State *L, const char *variable, const char *fallback) {
  int top = lua_gettop(L);
  fputs(lua_getglobal(L, variable) == LUA_TNIL ? fallback : luaL_tolstring(L, -1, NULL), stdout);
  fflush(stdout);
  lua_settop(L, top);
}

/* Pushes a line, unless the input has ended. */
static bool read_line(lua_State *L) {
  int c = getchar();
  if (c == EOF) return false;
  luaL_Buffer line;
  luaL_buffinit(L, &line);
  for (; c != EOF && c != '\n'; c = getchar()) luaL_addchar(&line, (char)c);
  luaL_pushresult(&line);
  return true;
}

static int compile(lua_State *L, int index) {
  size_t length;
  const char *text = lua_tolstring(L, index, &length);
  return tenure_program_loaded(L, luaL_loadbuffer(L, text, length, "=stdin"));
}

static bool wants_more(lua_State *L, int status) {
  if (status != LUA_ERRSYNTAX) return false;
  const char *last_word = strrchr(lua_tostring(L, -1), ' ');
  return last_word != NULL && strcmp(last_word, " <eof>") == 0;
}

/* Replaces the line at index 1 with a function or an error, reading on if it is incomplete. */
static int compile_input(lua_State *L) {
  const char *line = lua_tostring(L, 1);
  lua_pushfstring(L, "return %s;", line[0] == '=' ? line + 1 : line);
  int status = compile(L, 2);
  if (status != LUA_OK) status = compile(L, 1);
  while (wants_more(L, status)) {
    prompt(L, "_PROMPT2", ">> ");
    if (!read_line(L)) break;
    lua_pushfstring(L, "%s\n%s", lua_tostring(L, 1), lua_tostring(L, -1));
    lua_replace(L, 1);
    lua_settop(L, 1);
    status = compile(L, 1);
  }
  lua_replace(L, 1);
  lua_settop(L, 1);
  return status;
}

static void print_results(lua_State *L) {
  int count = lua_gettop(L);
  if (count == 0) return;
  luaL_checkstack(L, LUA_MINSTACK, "too many results to print");
  lua_getglobal(L, "print");
  lua_insert(L, 1);
  if (lua_pcall(L, count, 0, 0) != LUA_OK)
    fprintf(stderr, "error calling 'print' (%s)\n", lua_tostring(L, -1));
}

void tenure_repl(lua_State *L) {
  for (;;) {
    lua_settop(L, 0);
    prompt(L, "_PROMPT", "> ");
    if (!read_line(L)) break;
    int status = compile_input(L);
    if (status == LUA_OK) status = tenure_call(L, 0, LUA_MULTRET, TENURE_GO_ON);
    if (tenure_succeeded(L, status, NULL)) print_results(L);
  }
  putchar('\n');
}
