#include "dump/reach.h"

#include "hooks/edges.h"

static void add(GCObject *o, void *context) {
  TenureReach *reach = context;
  if (tenure_reached(reach, o)) return;
  reserve(reach->reached, reach->reached_room, (size_t)handle_of(o) + 1);
  reach->reached[handle_of(o)] = true;
  reserve(reach->objects, reach->room, reach->count + 1);
  reach->objects[reach->count++] = o;
}

static void scan(TenureReach *reach) {
  while (reach->scanned < reach->count) {
    GCObject *o = reach->objects[reach->scanned++];
    each_edge(o, add, reach);
    if (tenure_head(o)->weak == TENURE_WEAK_KEYS) {
      reserve(reach->ephemerons, reach->ephemeron_room, reach->ephemeron_count + 1);
      reach->ephemerons[reach->ephemeron_count++] = gco2t(o);
    }
  }
}

static void add_ephemeron_values(TenureReach *reach, Table *t) {
  each_node(node, t) {
    if (!is_ephemeron(t, node) || !tenure_reached(reach, gckey(node))) continue;
    visit_value(gval(node), false, add, reach);
    scan(reach);
  }
}

TenureReach tenure_reach(lua_State *L) {
  global_State *g = G(L);
  TenureReach reach = {0};
  visit_object(g->mainthread, add, &reach);
  visit_object(L, add, &reach);
  visit_value(&g->l_registry, false, add, &reach);
  for (int i = 0; i < LUA_NUMTYPES; i++) visit_object(g->mt[i], add, &reach);
  for (GCObject *o = g->fixedgc; o; o = o->next) add(o, &reach);
  scan(&reach);
  for (size_t before = 0; before != reach.count;) {
    before = reach.count;
    for (size_t i = 0; i < reach.ephemeron_count; i++)
      add_ephemeron_values(&reach, reach.ephemerons[i]);
  }
  return reach;
}

void tenure_forget_reach(TenureReach *reach) {
  free(reach->reached);
  free(reach->objects);
  free(reach->ephemerons);
}
