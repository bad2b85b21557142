/* Shows a dump the reachable objects, with their references named as the program names them. */

#include "dump/reach.h"
#include "hooks/edges.h"
#include "names/names.h"

typedef struct {
  lua_State *L;
  TenureReach reach;
  Walk *walk;
} Dump;

static bool has_time(const Dump *dump) { return !tenure_out_of_time(dump->reach.deadline); }

static void link_to(const Dump *dump, TenureEdgeKind kind, const char *name, size_t length,
                    const void *target, bool weak) {
  if (target != NULL && tenure_reached(&dump->reach, target))
    walk_edge(dump->walk, kind, name, length, handle_of(target), weak);
}

static void internal(const Dump *dump, const char *name, const void *target) {
  link_to(dump, TENURE_EDGE_INTERNAL, name, strlen(name), target, false);
}

static void variable(const Dump *dump, const char *name, const char *otherwise,
                     const void *target) {
  if (name == NULL || name[0] == '(')
    internal(dump, otherwise, target);
  else
    link_to(dump, TENURE_EDGE_VARIABLE, name, strlen(name), target, false);
}

static void entry(const Dump *dump, const TValue *key, const TValue *value, int weak) {
  bool weak_value = (weak & TENURE_WEAK_VALUES) && is_clearable(value);
  const GCObject *target = reference_in(value);
  /* Nothing that the entry of a dead key holds is held by the table. */
  if (weak == TENURE_WEAK_KEYS && is_clearable(key) && !tenure_reached(&dump->reach, gcvalue(key)))
    return;

  if (ttisstring(key)) {
    link_to(dump, TENURE_EDGE_FIELD, getstr(tsvalue(key)), tsslen(tsvalue(key)), target,
            weak_value);
  } else if (ttisinteger(key) && (lua_Unsigned)ivalue(key) <= INT32_MAX) {
    link_to(dump, TENURE_EDGE_INDEX, NULL, (size_t)ivalue(key), target, weak_value);
  } else if (target != NULL) {
    char name[64];
    if (ttisinteger(key))
      snprintf(name, sizeof name, "[" LUA_INTEGER_FMT "]", (LUAI_UACINT)ivalue(key));
    else if (ttisfloat(key))
      snprintf(name, sizeof name, "[" LUA_NUMBER_FMT "]", (LUAI_UACNUMBER)fltvalue(key));
    else
      snprintf(name, sizeof name, "[%s]",
               ttisboolean(key) ? (l_isfalse(key) ? "false" : "true") : ttypename(ttype(key)));
    link_to(dump, TENURE_EDGE_FIELD, name, strlen(name), target, weak_value);
  }
  bool weak_key = (weak & TENURE_WEAK_KEYS) && is_clearable(key);
  link_to(dump, TENURE_EDGE_INTERNAL, "key", 3, reference_in(key), weak_key);
}

static void walk_table(const Dump *dump, Table *t) {
  for (unsigned i = 0, size = luaH_realasize(t); i < size && has_time(dump); i++) {
    TValue index = {.value_.i = i + 1, .tt_ = LUA_VNUMINT};
    if (iscollectable(&t->array[i])) entry(dump, &index, &t->array[i], tenure_head(t)->weak);
  }
  each_node(node, t) {
    if (!has_time(dump)) return;
    TValue key = key_of(node);
    if (!isempty(gval(node))) entry(dump, &key, gval(node), tenure_head(t)->weak);
  }
  internal(dump, "metatable", t->metatable);
}

static void walk_stack(const Dump *dump, lua_State *L, bool named) {
  StkId slot = L->top.p;
  for (const CallInfo *ci = L->ci; ci != NULL; ci = ci->previous) {
    for (; slot > ci->func.p; slot--) {
      const GCObject *target = reference_in(s2v(slot - 1));
      int n = (int)(slot - 1 - ci->func.p);
      bool local = target != NULL && n > 0 && n <= UCHAR_MAX && isLua(ci);
      const char *name = local ? luaF_getlocalname(ci_func(ci)->p, n, tenure_pc(ci)) : NULL;
      if ((name != NULL) == named)
        variable(dump, name, n == 0 ? "running function" : "stack", target);
    }
  }
}

static void walk_thread(const Dump *dump, lua_State *L) {
  if (L->stack.p == NULL) return;
  /* A path takes the first of equal edges, and a register may hold a copy of a variable. */
  walk_stack(dump, L, true);
  walk_stack(dump, L, false);
  for (UpVal *open = L->openupval; open; open = open->u.open.next)
    internal(dump, "open upvalue", open);
  if (L == G(L)->mainthread)
    for (GCObject *o = G(L)->fixedgc; o; o = o->next) internal(dump, "reserved word", o);
}

static void walk_closure(const Dump *dump, const LClosure *closure) {
  const Proto *p = closure->p;
  for (int i = 0; i < closure->nupvalues; i++) {
    const TString *name = p && i < p->sizeupvalues ? p->upvalues[i].name : NULL;
    variable(dump, name ? getstr(name) : NULL, "upvalue", closure->upvals[i]);
  }
  internal(dump, "prototype", p);
}

static void unnamed_edge(GCObject *target, void *context) {
  const Dump *dump = ((void **)context)[0];
  internal(dump, ((void **)context)[1], target);
}

static void walk_object_of(Dump *dump, GCObject *o) {
  if (novariant(o->tt) == LUA_TSTRING) {
    walk_object(dump->walk, handle_of(o), getstr(gco2ts(o)), tsslen(gco2ts(o)));
    return;
  }
  if (!walk_object(dump->walk, handle_of(o), NULL, 0)) return;
  switch (o->tt) {
  case LUA_VTABLE: walk_table(dump, gco2t(o)); break;
  case LUA_VTHREAD: walk_thread(dump, gco2th(o)); break;
  case LUA_VLCL: walk_closure(dump, gco2lcl(o)); break;
  case LUA_VUSERDATA:
    internal(dump, "metatable", gco2u(o)->metatable);
    for (int i = 0; i < gco2u(o)->nuvalue; i++)
      internal(dump, "user value", reference_in(&gco2u(o)->uv[i].uv));
    break;
  default: {
    const char *name = o->tt == LUA_VPROTO ? "code" : o->tt == LUA_VCCL ? "upvalue" : "value";
    each_edge(o, unnamed_edge, (void *[]){dump, (void *)name});
  }
  }
}

static void walk_heap(Walk *walk, void *context) {
  Dump *dump = context;
  global_State *g = G(dump->L);
  dump->walk = walk;
  if (ttistable(&g->l_registry)) {
    /* The registry holds it too, but only under a number. */
    const TValue *globals = luaH_getint(hvalue(&g->l_registry), LUA_RIDX_GLOBALS);
    if (iscollectable(globals)) walk_root(walk, "_G", handle_of(gcvalue(globals)));
    walk_root(walk, "registry", handle_of(gcvalue(&g->l_registry)));
  }
  walk_root(walk, "main thread", handle_of(g->mainthread));
  if (dump->L != g->mainthread) walk_root(walk, "running thread", handle_of(dump->L));
  for (int type = 0; type < LUA_NUMTYPES; type++)
    if (g->mt[type]) walk_root(walk, "metatable of a type", handle_of(g->mt[type]));
  for (size_t i = 0; i < dump->reach.count && has_time(dump); i++)
    walk_object_of(dump, dump->reach.objects[i]);
}

static bool is_late(void *dump) { return tenure_deadline_passed(((Dump *)dump)->reach.deadline); }

const char *tenure_dump(lua_State *L, TenureDumpEvent event) {
  Tracker *tracker = tenure_heap(L)->tracker;
  if (tracker == NULL || !tracker_wants_dump(tracker, event)) return NULL;
  tenure_sync(L);
  tenure_report_overhead(L, true);
  TenureDeadline deadline =
      tenure_deadline(tenure_heap(L)->bounds_pauses && event == TENURE_ON_DUE);
  Dump dump = {.L = L, .reach = tenure_reach(L, &deadline)};
  deadline.marking = false;
  const char *path = tracker_dump(tracker, event, walk_heap, is_late, &dump);
  tenure_forget_reach(&dump.reach);
  return path;
}

void tenure_dump_if_due(lua_State *L) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->signalled) {
    heap->signalled = false;
    tenure_dump(L, TENURE_ON_SIGNAL);
  }
  while (heap->tracker && tracker_dump_is_due(heap->tracker)) tenure_dump(L, TENURE_ON_DUE);
}
