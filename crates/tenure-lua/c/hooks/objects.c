/* Births and frees, and the room in front of each object that state.h describes. */

#include "internal.h"
#include "names/names.h"

#define aligned(bytes) (((bytes) + 15) & ~(size_t)15)
#define THREAD_PREFIX aligned(sizeof(TenureShadow) + TENURE_HEAD_BYTES)
#define STATE_PREFIX (aligned(sizeof(TenureHeap)) + THREAD_PREFIX)

_Thread_local TenureHeap *tenure_next_heap;

static size_t prefix_for(int tt) { return tt == LUA_VTHREAD ? THREAD_PREFIX : TENURE_HEAD_BYTES; }

void *tenure_allocate(lua_State *L, int tt, size_t bytes) {
  size_t prefix = prefix_for(tt);
  char *block = luaM_newobject(L, novariant(tt), bytes + prefix);
  G(L)->GCdebt -= (l_mem)prefix;
  memset(block, 0, TENURE_HEAD_BYTES);
  if (tt == LUA_VTHREAD) memset(block, 0, THREAD_PREFIX);
  return block + prefix;
}

void tenure_release(lua_State *L, int tt, void *block, size_t bytes) {
  size_t prefix = prefix_for(tt);
  luaM_freemem(L, (char *)block - prefix, bytes + prefix);
  G(L)->GCdebt += (l_mem)prefix;
}

void *tenure_allocate_state(lua_Alloc allocate, void *data, size_t bytes) {
  char *block = allocate(data, NULL, LUA_TTHREAD, bytes + STATE_PREFIX);
  if (block == NULL) return NULL;
  memset(block, 0, STATE_PREFIX);
  lua_State *L = (lua_State *)(block + STATE_PREFIX + LUA_EXTRASPACE);
  /* Any other state gets an idle heap of its own, so that no hook has to test for one. */
  tenure_shadow(L)->heap = tenure_next_heap ? tenure_next_heap : (TenureHeap *)block;
  tenure_next_heap = NULL;
  return block + STATE_PREFIX;
}

static void forget_thread(lua_State *L) {
  TenureShadow *shadow = tenure_shadow(L);
  shadow->freeing = true;
  free(shadow->slots);
  free(shadow->frames);
}

void tenure_release_state(lua_State *L, void *block, size_t bytes) {
  forget_thread(L);
  pool_close(&tenure_heap(L)->pool);
  G(L)->frealloc(G(L)->ud, (char *)block - STATE_PREFIX, bytes + STATE_PREFIX, 0);
}

/* Returns whether a dump is due. */
static bool report_birth(TenureHeap *heap, GCObject *o, uint32_t class_id, size_t bytes,
                         uint32_t stack) {
  bool dump_is_due;
  tenure_head(o)->handle = tracker_birth(heap->tracker, heap->drops, heap->drop_count, class_id,
                                         bytes, stack, &dump_is_due);
  heap->drop_count = 0;
  if (l_unlikely(heap->tracing)) tracker_placed(heap->tracker, handle_of(o), o);
  if (l_unlikely(heap->oracle)) tenure_oracle_born(heap, o);
  return dump_is_due || heap->signalled;
}

void tenure_opened(lua_State *L, size_t bytes) {
  TenureHeap *heap = tenure_heap(L);
  heap->state_bytes = bytes - TENURE_THREAD_BYTES;
  if (heap->tracker) report_birth(heap, obj2gco(L), TENURE_THREAD, TENURE_THREAD_BYTES, 0);
}

/*
** One tick of the clock. Lua could have run an emergency collection to find this object's memory,
** so its roots are valid here. The object itself is not initialised yet.
*/
void tenure_born(lua_State *L, GCObject *o, size_t bytes) {
  TenureHeap *heap = tenure_heap(L);
  if (o->tt == LUA_VTHREAD) tenure_shadow((lua_State *)o)->heap = heap;
  if (heap->tracker == NULL) return;

  if (l_unlikely(heap->collect_at_every_tick) && completestate(G(L))) {
    luaC_fullgc(L, 1);
    o->marked = luaC_white(G(L));
  }
  tenure_sync(L);
  if (l_unlikely(heap->weak_reader)) {
    tenure_flush_drops(heap);
    heap->weak_reader = NULL;
  }
  if (l_unlikely(heap->oracle)) tenure_oracle_tick(L);

  uint32_t stack = heap->started ? tenure_call_stack(L) : 0;
  uint32_t class_id = tenure_birth_class(L, o->tt);
  /* One birth later, so that the object that made the dump due is in it. */
  if (l_unlikely(heap->dump_is_due) && heap->started) tenure_dump_if_due(L);
  heap->dump_is_due = report_birth(heap, o, class_id, bytes, stack);
  if (o->tt == LUA_VTABLE) {
    tenure_head(o)->as.table.made = class_id;
  } else if (o->tt == LUA_VPROTO) {
    reserve(heap->unfinished, heap->unfinished_room, heap->unfinished_count + 1);
    heap->unfinished[heap->unfinished_count++] = (Proto *)o;
  }
  /* The running thread is a root, even if a C program has anchored it nowhere. */
  if (L != G(L)->mainthread) tenure_revive(L, obj2gco(L));
}

void tenure_freeing(lua_State *L, GCObject *o) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->tracker)
    tracker_free(heap->tracker, handle_of(o), heap->oracle ? tenure_oracle_seen(heap, o) : 0);
  if (o->tt == LUA_VTHREAD)
    forget_thread(gco2th(o));
  else if (o->tt == LUA_VPROTO)
    tenure_forget_code(gco2p(o));
}

void tenure_each_object(global_State *g, void (*visit)(GCObject *, void *), void *context) {
  GCObject *lists[] = {g->allgc, g->finobj, g->tobefnz, g->fixedgc};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    for (GCObject *o = lists[i]; o; o = o->next) visit(o, context);
}
