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
static inline bool can_vanish(const TValue *value) {
  return iscollectable(value) && !ttisstring(value);
}

static inline TValue key_of(const Node *node) {
  return (TValue){.value_ = node->u.key_val, .tt_ = node->u.key_tt};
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
void tenure_report_overhead(lua_State *L);

/* collector.c */
typedef bool (*TenureIsDead)(const GCObject *o, const void *context);
typedef struct {
  TenureHeap *heap;
  Marking *marking;
  TenureIsDead is_dead;
  const void *context;
} TenureSurvey;
void tenure_survey_dead(const TenureSurvey *survey, GCObject *o);
void tenure_survey_ephemerons(const TenureSurvey *survey, Table *t);

/* ending.c */
void tenure_end(lua_State *L);

/* oracle.c */
void tenure_oracle_start(TenureHeap *heap);
void tenure_oracle_tick(lua_State *L);
void tenure_oracle_born(TenureHeap *heap, GCObject *o);
void tenure_oracle_finalizing(lua_State *L, GCObject *o);
uint64_t tenure_oracle_seen(const TenureHeap *heap, const GCObject *o);
bool tenure_oracle_reachable(const TenureHeap *heap, const GCObject *o);
void tenure_oracle_stop(TenureHeap *heap);

#endif
