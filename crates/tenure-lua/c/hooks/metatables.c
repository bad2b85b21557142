/* A metatable is a reference, decides its users' weakness, and gives them their class. */

#include "internal.h"
#include "names/names.h"

/* By then the metatable is plainly a class, and worth another search for its name. */
#define USERS_OF_A_CLASS 16

static Table *metatable_of(const GCObject *o) {
  if (o->tt == LUA_VTABLE) return gco2t(o)->metatable;
  return o->tt == LUA_VUSERDATA ? gco2u(o)->metatable : NULL;
}

static void update_user(lua_State *L, GCObject *o, Table *metatable, bool in_hand) {
  const TenureHead *given = metatable ? tenure_head(metatable) : NULL;
  uint32_t bare = o->tt == LUA_VTABLE ? tenure_head(o)->as.table.made : TENURE_USERDATA;
  tracker_reclass(tenure_heap(L)->tracker, handle_of(o), given ? given->as.table.confers : bare);
  if (o->tt == LUA_VTABLE) tenure_set_weakness(L, gco2t(o), given ? given->mode : 0, in_hand);
}

/* Newest first, and only until all are found: a metatable is mostly edited while it is new.
   Returns what is left of `steps`. */
static size_t update_users(lua_State *L, Table *metatable, size_t steps) {
  global_State *g = G(L);
  size_t left = tenure_head(metatable)->users;
  if (left == UINT16_MAX) left = SIZE_MAX;
  GCObject *lists[] = {g->allgc, g->finobj, g->tobefnz};
  for (; steps > 0 && left > 0 && (lists[0] || lists[1] || lists[2]); steps--) {
    for (int i = 0; i < 3; i++) {
      GCObject *o = lists[i];
      if (o == NULL) continue;
      lists[i] = o->next;
      if (isdead(g, o) || metatable_of(o) != metatable) continue;
      update_user(L, o, metatable, o == obj2gco(metatable));
      left--;
    }
  }
  return steps;
}

/* A better name for old objects is not worth a search that costs more than the program does. */
static void rename_users(lua_State *L, Table *metatable, const char *name) {
  TenureNames *names = tenure_heap(L)->names;
  uint32_t before = tenure_head(metatable)->as.table.confers;
  tenure_rename_metatable(L, metatable, name);
  if (tenure_head(metatable)->as.table.confers != before)
    names->step_budget = update_users(L, metatable, names->step_budget);
}

static void add_user(lua_State *L, Table *metatable) {
  TenureHead *head = tenure_head(metatable);
  if (head->users == 0) {
    head->mode = tenure_mode(luaH_getshortstr(metatable, G(L)->tmname[TM_MODE]));
    tenure_name_metatable(L, metatable);
  } else if (head->users == USERS_OF_A_CLASS && !head->well_named) {
    rename_users(L, metatable, NULL);
  }
  if (head->users < UINT16_MAX) head->users++;
}

void tenure_set_metatable(lua_State *L, const TValue *object, Table *metatable) {
  if (tenure_heap(L)->tracker == NULL) return;
  bool own = ttistable(object) || ttisfulluserdata(object);
  Table *old = own ? metatable_of(gcvalue(object)) : G(L)->mt[ttype(object)];
  if (old == metatable) return;
  if (old) tenure_drop(L, old);
  if (tenure_tracing(L)) tenure_trace_metatable(L, object, metatable);
  if (!own) return;
  if (metatable) add_user(L, metatable);
  update_user(L, gcvalue(object), metatable, true);
}

void tenure_metatable_edited(lua_State *L, Table *metatable, TString *key, const TValue *value) {
  TenureHead *head = tenure_head(metatable);
  if (tenure_heap(L)->tracker == NULL) return;
  if (key == G(L)->tmname[TM_MODE] && tenure_mode(value) != head->mode) {
    head->mode = tenure_mode(value);
    update_users(L, metatable, SIZE_MAX);
  } else if (ttisstring(value) && strcmp(getshrstr(key), "__name") == 0) {
    rename_users(L, metatable, getstr(tsvalue(value)));
  }
}
