#include "dump/reach.h"

#include "hooks/edges.h"

static bool gives_up(const TenureReach *reach) {
  return reach->deadline != NULL && tenure_out_of_time(reach->deadline);
}

static void add(GCObject *o, void *context) {
  TenureReach *reach = context;
  if (tenure_reached(reach, o) || gives_up(reach)) return;
  reserve(reach->reached, reach->reached_room, (size_t)handle_of(o) + 1);
  reach->reached[handle_of(o)] = true;
  reserve(reach->objects, reach->room, reach->count + 1);
  reach->objects[reach->count++] = o;
}

/* An ephemeron's value waits under its key, so that a chain of them costs no more than its length.
 */
static void add_ephemerons(TenureReach *reach, Table *t) {
  reserve(reach->ephemerons, reach->ephemeron_room, reach->ephemeron_count + 1);
  reach->ephemerons[reach->ephemeron_count++] = t;
  each_node(node, t) {
    if (!is_ephemeron(t, node) || !iscollectable(gval(node))) continue;
    size_t key = handle_of(gckey(node));
    if (tenure_reached(reach, gckey(node))) {
      add(gcvalue(gval(node)), reach);
      continue;
    }
    reserve(reach->last_waiting, reach->last_waiting_room, key + 1);
    reserve(reach->waiting, reach->waiting_room, reach->waiting_count + 1);
    reach->waiting[reach->waiting_count++] =
        (TenureWaiting){gcvalue(gval(node)), reach->last_waiting[key]};
    reach->last_waiting[key] = reach->waiting_count;
  }
}

static void scan(TenureReach *reach) {
  for (size_t scanned = 0; scanned < reach->count && !gives_up(reach); scanned++) {
    GCObject *o = reach->objects[scanned];
    each_edge(o, add, reach);
    if (tenure_head(o)->weak == TENURE_WEAK_KEYS) add_ephemerons(reach, gco2t(o));
    size_t next = handle_of(o) < reach->last_waiting_room ? reach->last_waiting[handle_of(o)] : 0;
    for (; next != 0; next = reach->waiting[next - 1].earlier)
      add(reach->waiting[next - 1].value, reach);
  }
}

TenureReach tenure_reach(lua_State *L, TenureDeadline *deadline) {
  global_State *g = G(L);
  TenureReach reach = {.deadline = deadline};
  visit_object(g->mainthread, add, &reach);
  visit_object(L, add, &reach);
  visit_value(&g->l_registry, false, add, &reach);
  for (int i = 0; i < LUA_NUMTYPES; i++) visit_object(g->mt[i], add, &reach);
  for (GCObject *o = g->fixedgc; o; o = o->next) add(o, &reach);
  scan(&reach);
  free(reach.waiting);
  free(reach.last_waiting);
  return reach;
}

void tenure_forget_reach(TenureReach *reach) {
  free(reach->reached);
  free(reach->objects);
  free(reach->ephemerons);
}
