/*
** The names under which a value is kept, in the places where programs keep classes and functions.
** Each search looks at a bounded part of the heap, and allocates nothing.
*/

#include "names/names.h"

#include "lauxlib.h"

#define MOST_FRAMES 16
/* A larger table holds data, not definitions. */
#define MOST_FIELDS 512
#define MOST_GLOBALS 8192

typedef struct {
  const TValue *value;
  TenureHolderVisitor visit;
  void *context;
} Search;

/* A short string that is not interned cannot be a key. */
const TValue *tenure_field(lua_State *L, Table *t, const char *name) {
  global_State *g = G(L);
  unsigned hash = luaS_hash(name, strlen(name), g->seed);
  for (TString *key = g->strt.hash[lmod(hash, g->strt.size)]; key; key = key->u.hnext)
    if (key->shrlen == strlen(name) && strcmp(getshrstr(key), name) == 0)
      return luaH_getshortstr(t, key);
  return &g->nilvalue;
}

static bool is_sought(const Search *search, const TValue *value) {
  if (rawtt(value) != rawtt(search->value)) return false;
  if (ttislcf(value)) return fvalue(value) == fvalue(search->value);
  return gcvalue(value) == gcvalue(search->value);
}

static void search_fields(const Search *search, const TValue *table, int most, const char *module,
                          TenurePlace place) {
  if (!ttistable(table) || sizenode(hvalue(table)) > most) return;
  each_node(node, hvalue(table)) {
    if (keyisshrstr(node) && is_sought(search, gval(node)))
      search->visit(module, getshrstr(keystrval(node)), place, search->context);
  }
}

void tenure_each_module_holder(lua_State *L, const TValue *value, TenureHolderVisitor visit,
                               void *context) {
  Search search = {value, visit, context};
  if (!ttistable(&G(L)->l_registry)) return;
  Table *registry = hvalue(&G(L)->l_registry);
  search_fields(&search, luaH_getint(registry, LUA_RIDX_GLOBALS), MOST_GLOBALS, NULL,
                TENURE_GLOBAL);

  const TValue *loaded = tenure_field(L, registry, LUA_LOADED_TABLE);
  if (!ttistable(loaded) || sizenode(hvalue(loaded)) > MOST_GLOBALS) return;
  search_fields(&search, loaded, MOST_GLOBALS, NULL, TENURE_MODULE);
  each_node(node, hvalue(loaded)) {
    if (keyisshrstr(node) && !isempty(gval(node)))
      search_fields(&search, gval(node), MOST_FIELDS, getshrstr(keystrval(node)),
                    TENURE_MODULE_FIELD);
  }
}

static void search_variable(const Search *search, const char *name, const TValue *value,
                            TenurePlace place) {
  if (name != NULL && is_sought(search, value)) search->visit(NULL, name, place, search->context);
  search_fields(search, value, MOST_FIELDS, NULL, TENURE_NEARBY_FIELD);
}

void tenure_each_frame_holder(lua_State *L, const TValue *value, TenureHolderVisitor visit,
                              void *context) {
  Search search = {value, visit, context};
  const CallInfo *ci = L->ci;
  for (int left = MOST_FRAMES; ci != NULL && left > 0; ci = ci->previous, left--) {
    if (!isLua(ci)) continue;
    const LClosure *closure = ci_func(ci);
    const Proto *p = closure->p;
    for (int i = 0; i < closure->nupvalues; i++) {
      const TString *name = p->upvalues[i].name;
      search_variable(&search, name ? getstr(name) : NULL, closure->upvals[i]->v.p,
                      TENURE_UPVALUE_NAME);
    }
    /* A parameter is named for its role in the callee, not for what it is. */
    const char *name;
    for (int n = 1; (name = luaF_getlocalname(p, n, tenure_pc(ci))) != NULL; n++)
      search_variable(&search, n > p->numparams ? name : NULL, s2v(ci->func.p + n), TENURE_LOCAL);
  }
}
