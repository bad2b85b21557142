/*
** Brute force, for `--verify`: a mark from the roots at every tick.
**
** It shares no traversal with the recorder, reads weakness from the metatables themselves, and
** knows nothing of stores or stack copies. It is told of just the two ways in which the language
** itself brings garbage back: a string found again, and a finalizer's argument.
*/

#include "internal.h"

typedef struct {
  uint64_t seen; /* the last tick at which the object was reachable */
  uint64_t pass;
} LastSeen;

typedef struct TenureOracle {
  uint64_t tick, pass;
  LastSeen *last_seen; /* by handle */
  size_t last_seen_room;
  /* Everything marked in this pass, in order. */
  GCObject **queue;
  size_t queued, queue_room;
  Table **weak_keyed;
  size_t weak_keyed_count, weak_keyed_room;
} Oracle;

static bool is_marked(const Oracle *oracle, const GCObject *o) {
  return oracle->last_seen[handle_of(o)].pass == oracle->pass;
}

static void mark(Oracle *oracle, const void *object) {
  if (object == NULL || is_marked(oracle, object)) return;
  oracle->last_seen[handle_of(object)] = (LastSeen){oracle->tick, oracle->pass};
  if (novariant(((const GCObject *)object)->tt) == LUA_TSTRING) return;
  reserve(oracle->queue, oracle->queue_room, oracle->queued + 1);
  oracle->queue[oracle->queued++] = (GCObject *)object;
}

static void mark_value(Oracle *oracle, const TValue *value) {
  if (iscollectable(value)) mark(oracle, gcvalue(value));
}

static bool has_mode(global_State *g, Table *t, char letter) {
  if (t->metatable == NULL) return false;
  const TValue *mode = luaH_getshortstr(t->metatable, g->tmname[TM_MODE]);
  return ttisshrstring(mode) && strchr(getshrstr(tsvalue(mode)), letter) != NULL;
}

static void scan_table(Oracle *oracle, global_State *g, Table *t) {
  bool weak_keys = has_mode(g, t, 'k'), weak_values = has_mode(g, t, 'v');
  mark(oracle, t->metatable);
  for (unsigned i = luaH_realasize(t); i-- > 0;)
    if (!weak_values || ttisstring(&t->array[i])) mark_value(oracle, &t->array[i]);
  for (int i = 0; i < sizenode(t); i++) {
    TValue key = key_of(gnode(t, i)), *value = gval(gnode(t, i));
    if (isempty(value)) continue;
    bool key_held = !weak_keys || !iscollectable(&key) || ttisstring(&key);
    if (key_held) mark_value(oracle, &key);
    if (weak_values ? ttisstring(value) : key_held) mark_value(oracle, value);
  }
  if (weak_keys && !weak_values) {
    reserve(oracle->weak_keyed, oracle->weak_keyed_room, oracle->weak_keyed_count + 1);
    oracle->weak_keyed[oracle->weak_keyed_count++] = t;
  }
}

static void scan(Oracle *oracle, global_State *g, GCObject *o) {
  union GCUnion *u = cast_u(o);
  if (o->tt == LUA_VTABLE) {
    scan_table(oracle, g, &u->h);
  } else if (o->tt == LUA_VUPVAL) {
    mark_value(oracle, u->upv.v.p);
  } else if (o->tt == LUA_VLCL) {
    mark(oracle, u->cl.l.p);
    for (int i = u->cl.l.nupvalues; i-- > 0;) mark(oracle, u->cl.l.upvals[i]);
  } else if (o->tt == LUA_VCCL) {
    for (int i = u->cl.c.nupvalues; i-- > 0;) mark_value(oracle, &u->cl.c.upvalue[i]);
  } else if (o->tt == LUA_VUSERDATA) {
    mark(oracle, u->u.metatable);
    for (int i = u->u.nuvalue; i-- > 0;) mark_value(oracle, &u->u.uv[i].uv);
  } else if (o->tt == LUA_VPROTO) {
    mark(oracle, u->p.source);
    for (int i = u->p.sizek; i-- > 0;) mark_value(oracle, &u->p.k[i]);
    for (int i = u->p.sizep; i-- > 0;) mark(oracle, u->p.p[i]);
    for (int i = u->p.sizeupvalues; i-- > 0;) mark(oracle, u->p.upvalues[i].name);
    for (int i = u->p.sizelocvars; i-- > 0;) mark(oracle, u->p.locvars[i].varname);
  } else if (o->tt == LUA_VTHREAD && u->th.stack.p != NULL) {
    for (StkId slot = u->th.top.p; slot > u->th.stack.p; slot--) mark_value(oracle, s2v(slot - 1));
    for (UpVal *open = u->th.openupval; open; open = open->u.open.next) mark(oracle, open);
  }
}

static void mark_from_roots(lua_State *L, GCObject *extra_root) {
  Oracle *oracle = tenure_heap(L)->oracle;
  global_State *g = G(L);
  oracle->pass++;
  oracle->queued = oracle->weak_keyed_count = 0;

  const void *roots[] = {L, g->mainthread, extra_root};
  for (int i = 0; i < 3; i++) mark(oracle, roots[i]);
  mark_value(oracle, &g->l_registry);
  for (int type = 0; type < LUA_NUMTYPES; type++) mark(oracle, g->mt[type]);
  for (GCObject *fixed = g->fixedgc; fixed; fixed = fixed->next) mark(oracle, fixed);

  for (size_t scanned = 0; scanned < oracle->queued;) {
    while (scanned < oracle->queued) scan(oracle, g, oracle->queue[scanned++]);
    for (size_t i = 0; i < oracle->weak_keyed_count; i++) {
      each_node(node, oracle->weak_keyed[i]) {
        if (!isempty(gval(node)) && keyiscollectable(node) && is_marked(oracle, gckey(node)))
          mark_value(oracle, gval(node));
      }
    }
  }
}

void tenure_oracle_start(TenureHeap *heap) {
  heap->oracle = tenure_zeroed(1, sizeof(Oracle));
  heap->oracle->tick = 1;
}

void tenure_oracle_tick(lua_State *L) {
  tenure_heap(L)->oracle->tick++;
  mark_from_roots(L, NULL);
}

void tenure_oracle_born(TenureHeap *heap, GCObject *o) {
  Oracle *oracle = heap->oracle;
  reserve(oracle->last_seen, oracle->last_seen_room, (size_t)handle_of(o) + 1);
  oracle->last_seen[handle_of(o)] = (LastSeen){.seen = oracle->tick};
}

void tenure_oracle_found(TenureHeap *heap, TString *string) {
  heap->oracle->last_seen[handle_of(string)].seen = heap->oracle->tick;
}

void tenure_oracle_finalizing(lua_State *L, GCObject *o) { mark_from_roots(L, o); }

uint64_t tenure_oracle_seen(const TenureHeap *heap, const GCObject *o) {
  return heap->oracle->last_seen[handle_of(o)].seen;
}

bool tenure_oracle_reachable(const TenureHeap *heap, const GCObject *o) {
  return is_marked(heap->oracle, o);
}

void tenure_oracle_stop(TenureHeap *heap) {
  if (heap->oracle == NULL) return;
  free(heap->oracle->last_seen);
  free(heap->oracle->queue);
  free(heap->oracle->weak_keyed);
  free(heap->oracle);
  heap->oracle = NULL;
}
