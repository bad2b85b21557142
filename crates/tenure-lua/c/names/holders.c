/*
** The names under which a value is kept, in the places where programs keep classes and functions.
** Each search looks at a bounded part of the heap, and allocates nothing.
*/

#include "names/names.h"

#include "lauxlib.h"

#define NEAR_FRAMES 4
#define MAX_FRAMES 16
/* A larger table holds data, not definitions. */
#define MAX_FIELDS 512
#define MAX_GLOBALS 8192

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
                          TenureHolderKind place) {
  if (!ttistable(table) || sizenode(hvalue(table)) > most) return;
  each_node(node, hvalue(table)) {
    if (keyisshrstr(node) && is_sought(search, gval(node)))
      search->visit(module, getshrstr(keystrval(node)), place, search->context);
  }
}

/* A table's own fields, and those of the tables in them. */
static void search_two_levels(const Search *search, const TValue *table, TenureHolderKind own,
                              TenureHolderKind inner) {
  if (!ttistable(table) || sizenode(hvalue(table)) > MAX_GLOBALS) return;
  search_fields(search, table, MAX_GLOBALS, NULL, own);
  each_node(node, hvalue(table)) {
    if (keyisshrstr(node) && !isempty(gval(node)))
      search_fields(search, gval(node), MAX_FIELDS, getshrstr(keystrval(node)), inner);
  }
}

void tenure_each_module_holder(lua_State *L, const TValue *value, TenureHolderVisitor visit,
                               void *context) {
  Search search = {value, visit, context};
  if (!ttistable(&G(L)->l_registry)) return;
  Table *registry = hvalue(&G(L)->l_registry);
  search_two_levels(&search, luaH_getint(registry, LUA_RIDX_GLOBALS), TENURE_GLOBAL,
                    TENURE_NEARBY_FIELD);
  search_two_levels(&search, tenure_field(L, registry, LUA_LOADED_TABLE), TENURE_MODULE,
                    TENURE_MODULE_FIELD);
}

/* Naming a local is slow, so first see whether there is any need. */
static bool is_worth_naming(const Search *search, const TValue *value, bool thorough) {
  return is_sought(search, value) || (thorough && ttistable(value));
}

static void search_variable(const Search *search, const char *name, const TValue *value,
                            TenureHolderKind place) {
  if (!is_sought(search, value))
    search_fields(search, value, MAX_FIELDS, name, TENURE_NEARBY_FIELD);
  else if (name != NULL)
    search->visit(NULL, name, place, search->context);
}

static void search_frame(const Search *search, const CallInfo *ci, StkId end, bool thorough) {
  const LClosure *closure = ci_func(ci);
  const Proto *p = closure->p;
  for (int i = 0; i < closure->nupvalues; i++) {
    const TString *name = p->upvalues[i].name;
    const TValue *value = closure->upvals[i]->v.p;
    if (is_worth_naming(search, value, thorough))
      search_variable(search, name ? getstr(name) : NULL, value, TENURE_UPVALUE_NAME);
  }
  for (int n = 1; n <= p->maxstacksize && ci->func.p + n < end; n++) {
    const TValue *value = s2v(ci->func.p + n);
    if (!is_worth_naming(search, value, thorough)) continue;
    /* A parameter is named for its role in the callee, not for what it is. */
    const char *name = n > p->numparams ? luaF_getlocalname(p, n, tenure_pc(ci)) : NULL;
    search_variable(search, name, value, TENURE_LOCAL);
  }
}

void tenure_each_frame_holder(lua_State *L, const TValue *value, bool thorough,
                              TenureHolderVisitor visit, void *context) {
  Search search = {value, visit, context};
  StkId end = L->top.p;
  int left = thorough ? MAX_FRAMES : NEAR_FRAMES;
  for (const CallInfo *ci = L->ci; ci != NULL && left-- > 0; end = ci->func.p, ci = ci->previous)
    if (isLua(ci)) search_frame(&search, ci, end, thorough);
}
