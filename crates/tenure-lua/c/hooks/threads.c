/*
** A thread's stack is a heap object with a deferred barrier.
**
** We keep a copy of the references in it. At each tick we compare the threads that were touched,
** and drop what has left. Nothing is stamped for staying, so a suspended coroutine costs nothing.
**
** Frames seen at a tick carry a flag that a new call overwrites. The highest frame that still has
** it is the lowest that can have run, so the comparison starts there, however deep the stack is.
*/

#include "internal.h"

static int offset_of(const lua_State *L, StkId slot) { return (int)(slot - L->stack.p); }

/* The slots that may have been written since the last look. */
typedef struct {
  size_t from, to;
} Range;

static Range sync_frames(lua_State *L, TenureShadow *shadow) {
  CallInfo *ci = L->ci;
  while (!(ci->callstatus & TENURE_FRAME_SEEN) && ci != &L->base_ci) ci = ci->previous;

  int from = offset_of(L, ci->func.p), to = 0;
  size_t count = shadow->frame_count;
  while (count > 0) {
    const TenureFrame *frame = &shadow->frames[--count];
    if (frame->top > to) to = frame->top;
    if (frame->ci == ci) {
      /* A vararg function moves its own base. */
      if (frame->func < from) from = frame->func;
      break;
    }
  }
  if (shadow->named_frames > count) shadow->named_frames = count;

  for (;; ci = ci->next) {
    reserve(shadow->frames, shadow->frame_room, count + 1);
    shadow->frames[count++] =
        (TenureFrame){.ci = ci, .func = offset_of(L, ci->func.p), .top = offset_of(L, ci->top.p)};
    ci->callstatus |= TENURE_FRAME_SEEN;
    if (ci == L->ci) break;
  }
  shadow->frame_count = count;
  return (Range){(size_t)from, (size_t)to};
}

/*
** Metamethods and errors raise `top` over registers that were dead. If those kept old values, the
** values would be roots again unless a collection happened to clear them, and death times would
** depend on the collector's schedule. A collection here could clear them all, so we may.
*/
static void clear_dead_slots(lua_State *L, TenureShadow *shadow, size_t frames_top) {
  uintptr_t high = (uintptr_t)(L->stack.p + frames_top);
  if (shadow->high > high) high = shadow->high;
  if ((uintptr_t)L->stack_last.p < high) high = (uintptr_t)L->stack_last.p;
  tenure_clear(L->top.p, (StkId)high + EXTRA_STACK);
  shadow->high = (uintptr_t)L->top.p;
}

static void sync_slots(lua_State *L, TenureShadow *shadow, size_t from) {
  size_t count = (size_t)offset_of(L, L->top.p), before = shadow->slot_count;
  reserve(shadow->slots, shadow->slot_room, count);
  GCObject **slots = shadow->slots;
  StkId stack = L->stack.p;
  for (size_t i = from; i < count; i++) {
    GCObject *now = reference_in(s2v(stack + i)), *was = slots[i];
    slots[i] = now;
    if (was != now && was != NULL) tenure_drop(L, was);
  }
  for (size_t i = count; i < before; i++) {
    if (slots[i] != NULL) tenure_drop(L, slots[i]);
    slots[i] = NULL;
  }
  shadow->slot_count = count;
}

static void sync_thread(lua_State *L) {
  TenureShadow *shadow = tenure_shadow(L);
  if (L->stack.p == NULL) return;
  Range written = sync_frames(L, shadow);
  clear_dead_slots(L, shadow, written.to);
  if (tenure_tracing(L)) tenure_trace_stack(L, written.from);
  sync_slots(L, shadow, written.from);

  size_t bytes = tenure_thread_bytes(L);
  if (l_unlikely(bytes != shadow->bytes)) {
    shadow->bytes = bytes;
    tracker_resize(shadow->heap->tracker, handle_of(L), bytes);
  }
}

/* The thread that first read a weak table was running already, so it cannot have been garbage. */
static void sync_weak_reader(TenureHeap *heap) {
  lua_State *reader = heap->weak_reader;
  tenure_flush_drops(heap);
  heap->weak_reader = NULL;
  sync_thread(reader);
  tenure_flush_drops(heap);
  heap->weak_reader = reader;
}

void tenure_sync(lua_State *L) {
  TenureHeap *heap = tenure_heap(L);
  tenure_touch(L);
  for (lua_State *thread = heap->dirty; thread; thread = tenure_shadow(thread)->next_dirty) {
    tenure_shadow(thread)->dirty = false;
    if (l_unlikely(thread == heap->weak_reader))
      sync_weak_reader(heap);
    else
      sync_thread(thread);
  }
  /* It goes on running without passing through the API. */
  heap->dirty = NULL;
  tenure_touch(L);
}

/* A write to a frame that is not running: through an open upvalue, or by `lua_setlocal`. */
void tenure_set_slot(lua_State *L, StkId slot, const TValue *value) {
  TenureShadow *shadow = tenure_shadow(L);
  size_t i = (size_t)offset_of(L, slot);
  if (shadow->heap->tracker == NULL || i >= shadow->slot_count) return;
  if (shadow->slots[i] != NULL) tenure_drop(L, shadow->slots[i]);
  shadow->slots[i] = reference_in(value);
  if (!tenure_tracing(L)) return;
  tenure_trace_slot(L, i, shadow->slots[i]);
  for (UpVal *open = L->openupval; open && uplevel(open) >= slot; open = open->u.open.next)
    if (uplevel(open) == slot) tenure_trace_captured(L, obj2gco(open), s2v(slot), value);
}
