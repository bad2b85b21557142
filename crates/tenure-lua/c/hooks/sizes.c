/* Sizes that change after birth, and the memory that belongs to no object. */

#include "internal.h"

static size_t table_bytes(const Table *t) {
  return sizeof(Table) + luaH_realasize(t) * sizeof(TValue) + allocsizenode(t) * sizeof(Node);
}

static size_t prototype_bytes(const Proto *p) {
  return sizeof(Proto) + p->sizecode * sizeof *p->code + p->sizep * sizeof *p->p +
         p->sizek * sizeof *p->k + p->sizelineinfo * sizeof *p->lineinfo +
         p->sizeabslineinfo * sizeof *p->abslineinfo + p->sizelocvars * sizeof *p->locvars +
         p->sizeupvalues * sizeof *p->upvalues;
}

size_t tenure_thread_bytes(lua_State *L) {
  size_t slots = L->stack.p ? stacksize(L) + EXTRA_STACK : 0;
  return TENURE_THREAD_BYTES + slots * sizeof(StackValue) +
         tenure_shadow(L)->call_infos * sizeof(CallInfo);
}

void tenure_table_resized(lua_State *L, Table *t) {
  Tracker *tracker = tenure_heap(L)->tracker;
  if (tracker == NULL) return;
  size_t bytes = table_bytes(t);
  tracker_resize(tracker, handle_of(t), bytes);
  /* A table of numbers can fill memory without one birth. Lua could have collected here. */
  if (l_unlikely(bytes >= 1 << 20)) tenure_dump_if_due(L);
}

size_t tenure_loading(lua_State *L) {
  tenure_heap(L)->loading++;
  return tenure_heap(L)->unfinished_count;
}

/* Prototypes stop growing when their chunk is compiled, or has failed to. */
void tenure_loaded(lua_State *L, size_t first) {
  TenureHeap *heap = tenure_heap(L);
  heap->loading--;
  while (heap->tracker && heap->unfinished_count > first) {
    Proto *p = heap->unfinished[--heap->unfinished_count];
    tracker_resize(heap->tracker, handle_of(p), prototype_bytes(p));
    /* In a binary chunk it takes its parent's, with no barrier. */
    tenure_linked(L, p, p->source);
  }
}

void tenure_report_overhead(lua_State *L, bool busy) {
  TenureHeap *heap = tenure_heap(L);
  TenureOverhead overhead = {
      .global_state = heap->state_bytes,
      .string_table = (size_t)G(L)->strt.size * sizeof(TString *),
      .total = gettotalbytes(G(L)),
      .busy = busy || heap->loading > 0 || G(L)->gcemergency,
  };
  tracker_overhead(heap->tracker, &overhead);
}
