/*
** The hooks that build/hooks.rs inserts into Lua. The end of lstate.h includes this file.
**
** A hook runs before the change that it reports. It never allocates from Lua, raises an error or
** runs Lua code. The tests that decide whether there is work to do are inline.
*/

#ifndef TENURE_HOOKS_H
#define TENURE_HOOKS_H

#include "hooks/state.h"

#include "hooks/blocks.h"

/* Free bits of `Table.flags` and of `CallInfo.callstatus`, which every call overwrites. */
#define TENURE_TABLE_WEAK (1 << 6)
#define TENURE_FRAME_SEEN (1 << 15)

/* objects.c */
void *tenure_allocate(lua_State *L, int tt, size_t bytes);
void tenure_release(lua_State *L, int tt, void *block, size_t bytes);
void *tenure_allocate_state(lua_Alloc allocate, void *data, size_t bytes);
void tenure_release_state(lua_State *L, void *block, size_t bytes);
void tenure_opened(lua_State *L, size_t bytes);
void tenure_born(lua_State *L, GCObject *o, size_t bytes);
void tenure_freeing(lua_State *L, GCObject *o);

/* sizes.c */
void tenure_table_resized(lua_State *L, Table *t);
size_t tenure_loading(lua_State *L);
void tenure_loaded(lua_State *L, size_t first);

/* collector.c */
void tenure_marking_began(global_State *g);
void tenure_step_ended(lua_State *L);
void tenure_marking_ended(lua_State *L);
void tenure_swept(lua_State *L);
void tenure_finalizing(lua_State *L, GCObject *o);

/* ending.c */
void tenure_fresh_frame_returning(lua_State *L, const Instruction *pc, StkId top);

/* threads.c */
void tenure_set_slot(lua_State *L, StkId slot, const TValue *value);

/* stores.c */
void tenure_flush_drops(TenureHeap *heap);
void tenure_store(lua_State *L, Table *t, const TValue *key, const TValue *slot,
                  const TValue *value);
void tenure_revive(lua_State *L, GCObject *o);
/* `owner` is an upvalue, a C closure or a userdata, or NULL for the registry's own slot. */
void tenure_set_captured(lua_State *L, GCObject *owner, TValue *slot, const TValue *value);

/* weak.c */
void tenure_weak_read(lua_State *L, Table *t, const TValue *key, const TValue *value);

/* metatables.c */
void tenure_set_metatable(lua_State *L, const TValue *object, Table *metatable);

/* host/dumps.c. `to_host` says that nothing in the program will catch the error. */
void tenure_throwing(lua_State *L, int status, bool to_host);

/* names/program.c. The first two return `status`, that of the load whose result is on top. */
int tenure_program_loaded(lua_State *L, int status);
int tenure_text_loaded(lua_State *L, int status, const char *text, size_t size, const char *name);
void tenure_registered(lua_State *L, const char *name);

/* trace/trace.c */
void tenure_trace_entry(lua_State *L, Table *t, const TValue *slot, const TValue *value);
void tenure_trace_cleared(global_State *g, Table *t, const Node *node);
void tenure_trace_linked(lua_State *L, GCObject *holder, GCObject *target);
void tenure_trace_upvalue(lua_State *L, UpVal *upvalue, bool open);

#define tenure_tracing(L) l_unlikely(tenure_heap(L)->tracing)

/* Marks a thread whose stack may have changed. Only those are compared at the next birth. */
static inline void tenure_touch(lua_State *L) {
  TenureShadow *shadow = tenure_shadow(L);
  if (l_unlikely(!shadow->dirty)) {
    shadow->dirty = true;
    shadow->next_dirty = shadow->heap->dirty;
    shadow->heap->dirty = L;
  }
}

/* Lua "locks" on entry to its API and whenever a C function returns. */
#undef lua_lock
#define lua_lock(L) tenure_touch(L)
#undef luai_threadyield
#define luai_threadyield(L) ((void)0)

/* Lua asks for room before it writes above `top`. Returns true, to sit inside a condition. */
static inline bool tenure_reserve(lua_State *L, int slots) {
  uintptr_t high = (uintptr_t)L->top.p + (size_t)slots * sizeof(StackValue);
  TenureShadow *shadow = tenure_shadow(L);
  shadow->high = high > shadow->high ? high : shadow->high;
  return true;
}

static inline void tenure_stack_moved(lua_State *L) {
  tenure_shadow(L)->high = (uintptr_t)L->stack_last.p;
  tenure_touch(L);
}

static inline void tenure_frames_changed(lua_State *L, int change) {
  tenure_shadow(L)->call_infos += (size_t)change;
  tenure_touch(L);
}

static inline void tenure_frame_replaced(CallInfo *ci) { ci->callstatus &= ~TENURE_FRAME_SEEN; }

static inline void tenure_clear(StkId from, StkId to) {
  for (; from < to; from++) setnilvalue(s2v(from));
}

static inline void tenure_returning(lua_State *L, CallInfo *ci, const Instruction *pc, StkId top) {
  if (l_unlikely(ci->callstatus & CIST_FRESH)) tenure_fresh_frame_returning(L, pc, top);
}

/* A reference to `object` is going away. */
static inline void tenure_drop(lua_State *L, const void *object) {
  TenureHeap *heap = tenure_heap(L);
  heap->drops[heap->drop_count++] = tenure_head(object)->handle;
  if (l_unlikely(heap->drop_count == TENURE_DROP_BUFFER)) tenure_flush_drops(heap);
}

static inline void tenure_drop_value(lua_State *L, const TValue *value) {
  if (iscollectable(value)) tenure_drop(L, value->value_.gc);
}

/* Lua hands the program a string that may have been garbage. */
static inline TString *tenure_found(lua_State *L, TString *string) {
  if (tenure_tracing(L) || l_unlikely(tenure_heap(L)->oracle))
    tenure_revive(L, (GCObject *)string);
  else
    tenure_drop(L, string);
  return string;
}

/* A thread that is being freed was not reachable, so what it lets go of gets no stamp. */
static inline void tenure_upvalue_closed(lua_State *L, UpVal *upvalue) {
  if (tenure_shadow(L)->freeing) return;
  tenure_drop(L, upvalue);
  if (tenure_tracing(L)) tenure_trace_upvalue(L, upvalue, false);
}

static inline void tenure_upvalue_opened(lua_State *L, UpVal *upvalue) {
  tenure_head(upvalue)->as.owner = L;
  if (tenure_tracing(L)) tenure_trace_upvalue(L, upvalue, true);
}

static inline void tenure_linked(lua_State *L, void *holder, void *target) {
  if (tenure_tracing(L) && target != NULL) tenure_trace_linked(L, holder, target);
}

/* A store into an empty slot, once its key is in place. */
static inline void tenure_fill(lua_State *L, Table *t, const TValue *slot, const TValue *value) {
  if (tenure_tracing(L) && isempty(slot) && !tenure_heap(L)->rehashing)
    tenure_trace_entry(L, t, slot, value);
}

/* The first value of a slot that is not a table's. */
static inline void tenure_initialize(lua_State *L, void *owner, TValue *slot, const TValue *value) {
  if (!tenure_tracing(L)) return;
  setnilvalue(slot);
  tenure_set_captured(L, owner, slot, value);
}

static inline void tenure_set_upvalue(lua_State *L, UpVal *upvalue, const TValue *value) {
  if (iscollectable(upvalue->v.p) || iscollectable(value))
    tenure_set_captured(L, (GCObject *)upvalue, upvalue->v.p, value);
}

/* A store into a slot that holds a value. */
static inline void tenure_overwrite(lua_State *L, Table *t, const TValue *slot,
                                    const TValue *value) {
  if (iscollectable(slot) || iscollectable(value) || ttisnil(value))
    tenure_store(L, t, NULL, slot, value);
}

/* A store into any slot, mostly one that does not exist yet. */
static inline void tenure_set(lua_State *L, Table *t, const TValue *key, const TValue *slot,
                              const TValue *value) {
  if (!isempty(slot) || ttislngstring(key) || tenure_head(t)->users || tenure_head(t)->weak)
    tenure_store(L, t, key, slot, value);
}

/* A constructor's store, which mostly finds its slot empty. */
static inline void tenure_set_list(lua_State *L, Table *t, const TValue *slot,
                                   const TValue *value) {
  tenure_drop_value(L, slot);
  if (tenure_tracing(L)) tenure_trace_entry(L, t, slot, value);
}

static inline const TValue *tenure_read(lua_State *L, Table *t, const TValue *slot) {
  if (l_unlikely(t->flags & TENURE_TABLE_WEAK)) tenure_weak_read(L, t, NULL, slot);
  return slot;
}

static inline const TValue *tenure_metamethod(lua_State *L, Table *metatable, const TValue *slot) {
  return slot ? tenure_read(L, metatable, slot) : NULL;
}

/* `next` has pushed a key and a value. */
static inline void tenure_iterated(lua_State *L, Table *t) {
  if (l_unlikely(t->flags & TENURE_TABLE_WEAK))
    tenure_weak_read(L, t, s2v(L->top.p - 2), s2v(L->top.p - 1));
}

#endif
