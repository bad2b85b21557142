/*
** Every reference that is made or cleared, for `--trace`.
**
** A table's entries move when it is rehashed, so a reference's offset is a name and not a place:
**
**     8                metatable, prototype of a closure, value of an upvalue
**     16 + 16 n        nth upvalue, user value or stack slot; the key of entry n
**     24 + 16 n        the open upvalue of that slot; the value of entry n
**
** An entry's number comes from its key. A prototype only gains references, so each is named after
** its target, as are the main thread's references to the reserved words.
*/

#include "internal.h"

#define OWN 8
enum { ROOT_MAIN_THREAD, ROOT_REGISTRY, ROOT_METATABLES };

static uint64_t nth(uint64_t n) { return 16 + 16 * n; }

static uint32_t handle_or_none(const void *object) {
  return object ? handle_of(object) : TENURE_NO_HANDLE;
}

static void store(lua_State *L, const void *holder, uint64_t offset, const void *target) {
  tracker_store(tenure_heap(L)->tracker, handle_of(holder), offset, handle_or_none(target),
                TENURE_NO_HANDLE);
}

static uint64_t entry_offset(const TValue *key) {
  if (iscollectable(key)) return nth((uint64_t)handle_of(gcvalue(key)) << 2 | 1);
  if (ttisinteger(key) && (lua_Unsigned)ivalue(key) >> 56 == 0)
    return nth((uint64_t)ivalue(key) << 2);
  uint64_t bits = 0;
  if (!ttisboolean(key)) memcpy(&bits, &key->value_, sizeof bits);
  bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15u + rawtt(key) * 0x100000001b3u;
  return nth((bits ^ bits >> 29) << 2 | 2);
}

static TValue key_for(const Table *t, const TValue *slot) {
  const Node *node = node_of(t, slot);
  return node ? key_of(node) : (TValue){.value_.i = slot - t->array + 1, .tt_ = LUA_VNUMINT};
}

/* `slot` still has its old value. Passing that as `value` reports the entry again. */
void tenure_trace_entry(lua_State *L, Table *t, const TValue *slot, const TValue *value) {
  TValue key = key_for(t, slot);
  uint64_t offset = entry_offset(&key);
  int weak = tenure_head(t)->weak;
  bool weak_key = (weak & TENURE_WEAK_KEYS) && is_clearable(&key);
  bool weak_value = (weak & TENURE_WEAK_VALUES) && is_clearable(value);

  if (iscollectable(&key) && (slot == value || isempty(slot) != ttisnil(value)))
    store(L, t, offset, weak_key || ttisnil(value) ? NULL : gcvalue(&key));
  if (iscollectable(slot) || iscollectable(value))
    tracker_store(tenure_heap(L)->tracker, handle_of(t), offset + 8,
                  handle_or_none(weak_value ? NULL : reference_in(value)),
                  weak_key && weak == TENURE_WEAK_KEYS ? handle_of(gcvalue(&key))
                                                       : TENURE_NO_HANDLE);
}

void tenure_trace_cleared(global_State *g, Table *t, const Node *node) {
  TenureHeap *heap = tenure_heap(g->mainthread);
  if (!heap->tracing || isempty(gval(node))) return;
  TValue key = key_of(node);
  tracker_cleared(heap->tracker, handle_of(t), entry_offset(&key));
  tracker_cleared(heap->tracker, handle_of(t), entry_offset(&key) + 8);
}

void tenure_trace_metatable(lua_State *L, const TValue *object, Table *metatable) {
  if (ttistable(object) || ttisfulluserdata(object))
    store(L, gcvalue(object), OWN, metatable);
  else
    tracker_root(tenure_heap(L)->tracker, ROOT_METATABLES + ttype(object),
                 handle_or_none(metatable));
}

/* `owner` is an upvalue, a C closure or a userdata, or NULL for the registry's own slot. */
void tenure_trace_captured(lua_State *L, GCObject *owner, const TValue *slot, const TValue *value) {
  if (owner == NULL)
    tracker_root(tenure_heap(L)->tracker, ROOT_REGISTRY, handle_or_none(reference_in(value)));
  else if (owner->tt == LUA_VUPVAL)
    store(L, owner, OWN, reference_in(value));
  else if (owner->tt == LUA_VCCL)
    store(L, owner, nth(slot - gco2ccl(owner)->upvalue), reference_in(value));
  else
    store(L, owner, nth((const UValue *)slot - gco2u(owner)->uv), reference_in(value));
}

/* Lua's forward barrier follows most stores that no other hook sees. */
void tenure_trace_linked(lua_State *L, GCObject *holder, GCObject *target) {
  if (holder->tt == LUA_VPROTO) {
    store(L, holder, nth(handle_of(target)), target);
  } else if (holder->tt == LUA_VLCL && target->tt == LUA_VPROTO) {
    store(L, holder, OWN, target);
  } else if (holder->tt == LUA_VLCL) {
    for (int i = 0; i < gco2lcl(holder)->nupvalues; i++)
      if (gco2lcl(holder)->upvals[i] == gco2upv(target)) store(L, holder, nth(i), target);
  }
}

/* An upvalue has just been opened, or is about to be closed. */
void tenure_trace_upvalue(lua_State *L, UpVal *upvalue, bool open) {
  store(L, upvalue, OWN, reference_in(upvalue->v.p));
  store(L, L, nth(uplevel(upvalue) - L->stack.p) + 8, open ? upvalue : NULL);
}

void tenure_trace_slot(lua_State *L, size_t i, GCObject *target) { store(L, L, nth(i), target); }

/* Runs before the thread's copy is brought up to date. */
void tenure_trace_stack(lua_State *L, size_t from) {
  const TenureShadow *shadow = tenure_shadow(L);
  size_t top = (size_t)(L->top.p - L->stack.p);
  UpVal *open = L->openupval;
  for (size_t i = top > shadow->slot_count ? top : shadow->slot_count; i-- > from;) {
    GCObject *now = i < top ? reference_in(s2v(L->stack.p + i)) : NULL;
    if (now == (i < shadow->slot_count ? shadow->slots[i] : NULL)) continue;
    tenure_trace_slot(L, i, now);
    while (open != NULL && uplevel(open) > L->stack.p + i) open = open->u.open.next;
    if (open != NULL && uplevel(open) == L->stack.p + i) store(L, open, OWN, now);
  }
}

/* What a new state sets up without a store that we see. */
void tenure_trace_state(lua_State *L) {
  Table *registry = hvalue(&G(L)->l_registry);
  tracker_root(tenure_heap(L)->tracker, ROOT_MAIN_THREAD, handle_of(L));
  tenure_trace_captured(L, NULL, NULL, &G(L)->l_registry);
  for (int i = 0; i < LUA_RIDX_LAST; i++)
    tenure_trace_entry(L, registry, &registry->array[i], &registry->array[i]);
  for (GCObject *o = G(L)->fixedgc; o; o = o->next)
    store(L, L, nth((uint64_t)LUAI_MAXSTACK * 2 + handle_of(o)), o);
}
