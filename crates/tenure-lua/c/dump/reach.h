/* What is reachable now, by a mark of our own that leaves Lua's collector alone. */

#ifndef TENURE_REACH_H
#define TENURE_REACH_H

#include "dump/deadline.h"

typedef struct {
  GCObject *value;
  size_t earlier; /* the place, from 1, of another value that waits for the same key */
} TenureWaiting;

typedef struct {
  bool *reached; /* by handle */
  size_t reached_room;
  /* In the order in which they were reached. */
  GCObject **objects;
  size_t count, room;
  Table **ephemerons;
  size_t ephemeron_count, ephemeron_room;
  /* Only while marking. The second is by the key's handle. */
  TenureWaiting *waiting;
  size_t *last_waiting;
  size_t waiting_count, waiting_room, last_waiting_room;
  TenureDeadline *deadline;
} TenureReach;

/* It is incomplete if the deadline passes. That may be NULL. */
TenureReach tenure_reach(lua_State *L, TenureDeadline *deadline);
void tenure_forget_reach(TenureReach *reach);

static inline bool tenure_reached(const TenureReach *reach, const GCObject *o) {
  return handle_of(o) < reach->reached_room && reach->reached[handle_of(o)];
}

#endif
