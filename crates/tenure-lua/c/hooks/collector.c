/* Follows Lua's collector, and shows the recorder what each marking left unmarked. */

#include "hooks/edges.h"

typedef struct {
  TenureHeap *heap;
  size_t count;
} Targets;

static void add_target(GCObject *target, void *context) {
  Targets *targets = context;
  TenureHeap *heap = targets->heap;
  reserve(heap->targets, heap->target_room, targets->count + 1);
  heap->targets[targets->count++] = handle_of(target);
}

void tenure_scan_ephemerons(const TenureDeadScan *scan, Table *t) {
  bool dead_table = scan->is_dead(obj2gco(t), scan->context);
  each_node(node, t) {
    if (!is_ephemeron(t, node) || !iscollectable(gval(node))) continue;
    if (dead_table || scan->is_dead(gckey(node), scan->context))
      marking_joint(scan->marking, handle_of(t), handle_of(gckey(node)),
                    handle_of(gcvalue(gval(node))));
  }
}

void tenure_scan_dead(const TenureDeadScan *scan, GCObject *o) {
  if (novariant(o->tt) == LUA_TSTRING) return;
  Targets targets = {scan->heap, 0};
  each_edge(o, add_target, &targets);
  marking_dead(scan->marking, handle_of(o), scan->heap->targets, targets.count);
  if (tenure_head(o)->weak == TENURE_WEAK_KEYS) tenure_scan_ephemerons(scan, gco2t(o));
}

static bool is_white(const GCObject *o, const void *context) {
  (void)context;
  return iswhite(o);
}

static bool will_be_cleared(const TValue *value) {
  return is_clearable(value) && iswhite(gcvalue(value));
}

/* When the collector clears an entry for its weak half, the strong half loses a reference too. */
static void scan_cleared_entries(const TenureDeadScan *scan, Table *t) {
  bool weak_keys = tenure_head(t)->weak & TENURE_WEAK_KEYS;
  each_node(node, t) {
    if (isempty(gval(node))) continue;
    TValue key = key_of(node);
    const TValue *strong = NULL;
    if (will_be_cleared(gval(node)) && (weak_keys ? ttisstring(&key) : iscollectable(&key)))
      strong = &key;
    else if (weak_keys && will_be_cleared(&key) && ttisstring(gval(node)))
      strong = gval(node);
    if (strong)
      marking_joint(scan->marking, handle_of(t), handle_of(t), handle_of(gcvalue(strong)));
  }
}

static void scan_list(const TenureDeadScan *scan, GCObject *o, const GCObject *end) {
  for (; o != end; o = o->next)
    if (iswhite(o)) tenure_scan_dead(scan, o);
}

static void scan_weak_tables(const TenureDeadScan *scan, GCObject *list) {
  for (; list; list = gco2t(list)->gclist) {
    if (tenure_head(list)->weak == TENURE_WEAK_KEYS)
      tenure_scan_ephemerons(scan, gco2t(list));
    else
      scan_cleared_entries(scan, gco2t(list));
  }
}

static void scan_unmarked(Marking *marking, void *context) {
  lua_State *L = context;
  global_State *g = G(L);
  TenureDeadScan scan = {tenure_heap(L), marking, is_white, NULL};
  /* In a minor collection the old objects start at these; otherwise they are NULL. */
  scan_list(&scan, g->allgc, g->old1);
  scan_list(&scan, g->finobj, g->finobjold1);
  scan_weak_tables(&scan, g->weak);
  scan_weak_tables(&scan, g->allweak);
  scan_weak_tables(&scan, g->ephemeron);
}

/* Objects that wait for their finalizers are marked as if they were roots. */
void tenure_marking_began(global_State *g) {
  tenure_heap(g->mainthread)->uninterrupted = g->tobefnz == NULL;
}

void tenure_step_ended(lua_State *L) { tenure_heap(L)->uninterrupted = false; }

/* Runs before weak tables are cleared and finalizable objects are brought back. */
void tenure_marking_ended(lua_State *L) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->tracker == NULL) return;
  tenure_sync(L);
  tenure_flush_drops(heap);
  /* Doubt lasts until the next birth, but that thread may be freed sooner. */
  if (heap->weak_reader && iswhite(heap->weak_reader)) heap->weak_reader = G(L)->mainthread;
  tracker_marking(heap->tracker, heap->uninterrupted, scan_unmarked, L);
  heap->uninterrupted = false;
  /* The host collects once as it sets the mode, but that heap is no sample of the program. */
  heap->marked = heap->started;
  heap->major = G(L)->gckind == KGC_INC;
}

void tenure_swept(lua_State *L) {
  TenureHeap *heap = tenure_heap(L);
  /* A full collection first sweeps to abandon a cycle in progress, which frees nothing. */
  if (heap->tracker == NULL || !heap->marked) return;
  heap->marked = false;
  if (heap->major) {
    tenure_sync(L);
    tenure_report_overhead(L, false);
  }
  tracker_collected(heap->tracker, heap->major);
  tenure_dump_if_due(L);
}

void tenure_finalizing(lua_State *L, GCObject *o) {
  tenure_revive(L, o);
  if (tenure_heap(L)->oracle) tenure_oracle_finalizing(L, o);
}
