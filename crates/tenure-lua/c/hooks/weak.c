/*
** Weak tables, through which the program can get hold of garbage.
**
** We cannot tell whether an object read from one was reachable. So it gets a doubtful stamp, as
** does everything that is dropped until the next birth: the program may be taking garbage apart.
*/

#include "internal.h"

static void begin_doubt(lua_State *L) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->weak_reader) return;
  tenure_flush_drops(heap);
  heap->weak_reader = L;
}

static void revive(lua_State *L, const TValue *value) {
  if (!is_clearable(value)) return;
  begin_doubt(L);
  tenure_drop_value(L, value);
}

/* `key` is NULL if the program supplied it. An ephemeron's value is then no revival. */
void tenure_weak_read(lua_State *L, Table *t, const TValue *key, const TValue *value) {
  int weak = tenure_head(t)->weak;
  tenure_drop(L, t);
  if (key && (weak & TENURE_WEAK_KEYS)) revive(L, key);
  if (weak & TENURE_WEAK_VALUES) revive(L, value);
}

int tenure_mode(const TValue *mode) {
  if (mode == NULL || !ttisshrstring(mode)) return 0;
  const char *letters = getshrstr(tsvalue(mode));
  return (strchr(letters, 'k') ? TENURE_WEAK_KEYS : 0) |
         (strchr(letters, 'v') ? TENURE_WEAK_VALUES : 0);
}

static void trace_entries(lua_State *L, Table *t) {
  for (unsigned i = 0, size = luaH_realasize(t); i < size; i++)
    tenure_trace_entry(L, t, &t->array[i], &t->array[i]);
  each_node(node, t) {
    if (!isempty(gval(node))) tenure_trace_entry(L, t, gval(node), gval(node));
  }
}

/*
** Every reference in the table changes its strength, so each counts as dropped. That is certain
** only if they were strong and the program has the table in hand.
*/
void tenure_set_weakness(lua_State *L, Table *t, int weak, bool in_hand) {
  TenureHead *head = tenure_head(t);
  if (head->weak == weak) return;
  bool certain = in_hand && head->weak == 0;
  head->weak = (uint8_t)weak;
  t->flags = cast_byte(weak ? t->flags | TENURE_TABLE_WEAK : t->flags & ~TENURE_TABLE_WEAK);

  if (tenure_tracing(L)) trace_entries(L, t);
  if (!certain) begin_doubt(L);
  for (unsigned i = 0, size = luaH_realasize(t); i < size; i++) tenure_drop_value(L, &t->array[i]);
  each_node(node, t) {
    if (isempty(gval(node))) continue;
    if (keyiscollectable(node)) tenure_drop(L, gckey(node));
    tenure_drop_value(L, gval(node));
  }
}
