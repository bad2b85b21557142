/* What our C files need of Lua's insides and of one another. */

#ifndef TENURE_INTERNAL_H
#define TENURE_INTERNAL_H

#define LUA_CORE

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lua.h"

#include "ldebug.h"
#include "lfunc.h"
#include "lgc.h"
#include "lopcodes.h"
#include "lstate.h"
#include "lstring.h"
#include "ltable.h"

/* A thread without its stack. */
#define TENURE_THREAD_BYTES (LUA_EXTRASPACE + sizeof(lua_State))

#define each_node(n, t) for (Node *n = (t)->node, *end_ = n + sizenode(t); n < end_; n++)

static inline uint32_t handle_of(const void *object) { return tenure_head(object)->handle; }

/* Strings are values to a weak table: they are never removed from one. */
static inline bool is_clearable(const TValue *value) {
  return iscollectable(value) && !ttisstring(value);
}

static inline TValue key_of(const Node *node) {
  return (TValue){.value_ = node->u.key_val, .tt_ = node->u.key_tt};
}

static inline GCObject *reference_in(const TValue *value) {
  return iscollectable(value) ? value->value_.gc : NULL;
}

/* The node that `slot` is part of, if it is in the table's hash part. */
static inline const Node *node_of(const Table *t, const TValue *slot) {
  size_t offset = (uintptr_t)slot - (uintptr_t)t->node;
  return offset < (size_t)sizenode(t) * sizeof(Node) ? t->node + offset / sizeof(Node) : NULL;
}

/* memory.c. These end the process if memory runs out, as Rust's allocations do. */
void *tenure_zeroed(size_t count, size_t size);
void *tenure_grow(void *array, size_t *room, size_t needed, size_t size);

/* Makes room for `needed` elements. New ones are zero. */
#define reserve(array, room, needed) \
  ((needed) > (room) ? (void)((array) = tenure_grow(array, &(room), needed, sizeof *(array))) \
                     : (void)0)

/* objects.c: the next state made on this thread reports to this heap. */
extern _Thread_local TenureHeap *tenure_next_heap;
void tenure_each_object(global_State *g, void (*visit)(GCObject *, void *), void *context);

/* threads.c: drops what has left any stack. `L` is the thread that is running. */
void tenure_sync(lua_State *L);

/* weak.c */
int tenure_mode(const TValue *mode);
void tenure_set_weakness(lua_State *L, Table *t, int weak, bool in_hand);

/* metatables.c */
void tenure_metatable_edited(lua_State *L, Table *metatable, TString *key, const TValue *value);

/* sizes.c */
size_t tenure_thread_bytes(lua_State *L);
/* `busy` says that Lua may be in the middle of making or resizing an object. */
void tenure_report_overhead(lua_State *L, bool busy);

/* collector.c */
typedef bool (*TenureIsDead)(const GCObject *o, const void *context);
typedef struct {
  TenureHeap *heap;
  Marking *marking;
  TenureIsDead is_dead;
  const void *context;
} TenureDeadScan;
void tenure_scan_dead(const TenureDeadScan *scan, GCObject *o);
void tenure_scan_ephemerons(const TenureDeadScan *scan, Table *t);

/* ending.c */
void tenure_end(lua_State *L);

/* dump/walk.c. Lua's roots must be valid. Returns the dump's path, if one was written. */
const char *tenure_dump(lua_State *L, TenureDumpEvent event);
void tenure_dump_if_due(lua_State *L);

/* dump/deadline.c. A signal handler may call it. */
double tenure_seconds(void);

/* host/termination.c */
/* By `tenure_seconds`, or infinity if SIGTERM has not come. */
double tenure_terminated_at(void);
/* Does not return if it has. */
void tenure_recording_ended(lua_State *L);

/* host/dumps.c */
void tenure_stop_listening(lua_State *L);

/* trace/trace.c. Call these only while `tracing`. */
void tenure_trace_metatable(lua_State *L, const TValue *object, Table *metatable);
void tenure_trace_captured(lua_State *L, GCObject *owner, const TValue *slot, const TValue *value);
void tenure_trace_slot(lua_State *L, size_t i, GCObject *target);
void tenure_trace_stack(lua_State *L, size_t from);
void tenure_trace_state(lua_State *L);

/* oracle.c */
void tenure_oracle_found(TenureHeap *heap, TString *string);
void tenure_oracle_start(TenureHeap *heap);
void tenure_oracle_tick(lua_State *L);
void tenure_oracle_born(TenureHeap *heap, GCObject *o);
void tenure_oracle_finalizing(lua_State *L, GCObject *o);
uint64_t tenure_oracle_seen(const TenureHeap *heap, const GCObject *o);
bool tenure_oracle_reachable(const TenureHeap *heap, const GCObject *o);
void tenure_oracle_stop(TenureHeap *heap);

#endif
