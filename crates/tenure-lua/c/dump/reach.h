/* What is reachable now, by a mark of our own that leaves Lua's collector alone. */

#ifndef TENURE_REACH_H
#define TENURE_REACH_H

#include "internal.h"

typedef struct {
  bool *reached; /* by handle */
  size_t reached_room;
  /* In the order in which they were reached. The first `scanned` have had their edges followed. */
  GCObject **objects;
  size_t count, room, scanned;
  Table **ephemerons;
  size_t ephemeron_count, ephemeron_room;
} TenureReach;

TenureReach tenure_reach(lua_State *L);
void tenure_forget_reach(TenureReach *reach);

static inline bool tenure_reached(const TenureReach *reach, const GCObject *o) {
  return handle_of(o) < reach->reached_room && reach->reached[handle_of(o)];
}

#endif
