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

void tenure_survey_ephemerons(const TenureSurvey *survey, Table *t) {
  bool dead_table = survey->is_dead(obj2gco(t), survey->context);
  each_node(node, t) {
    if (!is_ephemeron(t, node) || !iscollectable(gval(node))) continue;
    if (dead_table || survey->is_dead(gckey(node), survey->context))
      marking_joint(survey->marking, handle_of(t), handle_of(gckey(node)),
                    handle_of(gcvalue(gval(node))));
  }
}

void tenure_survey_dead(const TenureSurvey *survey, GCObject *o) {
  if (novariant(o->tt) == LUA_TSTRING) return;
  Targets targets = {survey->heap, 0};
  each_edge(o, add_target, &targets);
  marking_dead(survey->marking, handle_of(o), survey->heap->targets, targets.count);
  if (tenure_head(o)->weak == TENURE_WEAK_KEYS) tenure_survey_ephemerons(survey, gco2t(o));
}

static bool is_white(const GCObject *o, const void *context) {
  (void)context;
  return iswhite(o);
}

static bool vanishes(const TValue *value) { return can_vanish(value) && iswhite(gcvalue(value)); }

/* When the collector clears an entry for its weak half, the strong half loses a reference too. */
static void survey_cleared_entries(const TenureSurvey *survey, Table *t) {
  bool weak_keys = tenure_head(t)->weak & TENURE_WEAK_KEYS;
  each_node(node, t) {
    if (isempty(gval(node))) continue;
    TValue key = key_of(node);
    const TValue *strong = NULL;
    if (vanishes(gval(node)) && (weak_keys ? ttisstring(&key) : iscollectable(&key)))
      strong = &key;
    else if (weak_keys && vanishes(&key) && ttisstring(gval(node)))
      strong = gval(node);
    if (strong)
      marking_joint(survey->marking, handle_of(t), handle_of(t), handle_of(gcvalue(strong)));
  }
}

static void survey_list(const TenureSurvey *survey, GCObject *o, const GCObject *end) {
  for (; o != end; o = o->next)
    if (iswhite(o)) tenure_survey_dead(survey, o);
}

static void survey_weak_tables(const TenureSurvey *survey, GCObject *list) {
  for (; list; list = gco2t(list)->gclist) {
    if (tenure_head(list)->weak == TENURE_WEAK_KEYS)
      tenure_survey_ephemerons(survey, gco2t(list));
    else
      survey_cleared_entries(survey, gco2t(list));
  }
}

static void survey_unmarked(Marking *marking, void *context) {
  lua_State *L = context;
  global_State *g = G(L);
  TenureSurvey survey = {tenure_heap(L), marking, is_white, NULL};
  /* In a minor collection the old objects start at these; otherwise they are NULL. */
  survey_list(&survey, g->allgc, g->old1);
  survey_list(&survey, g->finobj, g->finobjold1);
  survey_weak_tables(&survey, g->weak);
  survey_weak_tables(&survey, g->allweak);
  survey_weak_tables(&survey, g->ephemeron);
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
  tracker_marking(heap->tracker, heap->uninterrupted, survey_unmarked, L);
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
