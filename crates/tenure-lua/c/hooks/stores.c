/* References that a store into a table or an upvalue destroys. */

#include "internal.h"

void tenure_flush_drops(TenureHeap *heap) {
  if (heap->tracker)
    tracker_drops(heap->tracker, heap->drops, heap->drop_count, heap->weak_reader != NULL);
  heap->drop_count = 0;
}

/* The VM hands the program an object that may have been garbage. */
void tenure_revive(lua_State *L, GCObject *o) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->tracker) tracker_revived(heap->tracker, handle_of(o));
  if (heap->oracle && novariant(o->tt) == LUA_TSTRING) tenure_oracle_found(heap, gco2ts(o));
}

/* An emptied entry keeps its key, and a store under an equal long string brings that one back. */
static void reuse_key(lua_State *L, const Node *node, const TValue *value) {
  if (node != NULL && keytt(node) == ctb(LUA_VLNGSTR) && !ttisnil(value))
    tenure_found(L, keystrval(node));
}

/* `key` is NULL where the slot is known to hold a value. */
void tenure_store(lua_State *L, Table *t, const TValue *key, const TValue *slot,
                  const TValue *value) {
  const TenureHead *head = tenure_head(t);
  const Node *node = node_of(t, slot);
  TValue kept_key = node ? key_of(node) : (TValue){.tt_ = LUA_VNIL};

  if (isempty(slot)) {
    reuse_key(L, node, value);
  } else {
    /* The program holds the table and the key, so an ephemeron's value was reachable too. */
    if (!(head->weak & TENURE_WEAK_VALUES) || ttisstring(slot)) tenure_drop_value(L, slot);
    if (ttisnil(value)) tenure_drop_value(L, &kept_key);
    if (tenure_tracing(L)) tenure_trace_entry(L, t, slot, value);
  }

  /* Evidence that the table is not garbage, for when its entries are cleared. */
  if (head->weak) tenure_drop(L, t);

  if (key == NULL) key = &kept_key;
  if (head->users && ttisshrstring(key)) tenure_metatable_edited(L, t, tsvalue(key), value);
}

void tenure_set_captured(lua_State *L, GCObject *owner, TValue *slot, const TValue *value) {
  tenure_drop_value(L, slot);
  if (tenure_tracing(L)) tenure_trace_captured(L, owner, slot, value);
  if (owner != NULL && owner->tt == LUA_VUPVAL && upisopen(gco2upv(owner)))
    tenure_set_slot(tenure_head(owner)->as.owner, (StkId)slot, value);
}
