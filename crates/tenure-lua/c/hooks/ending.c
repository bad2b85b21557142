/*
** The end of the program, which is before its main chunk gives up its locals.
**
** We find what is still reachable with a mark of our own. A real collection would run finalizers
** that the program's end might not, or in another order.
*/

#include "hooks/edges.h"
#include "names/names.h"

typedef struct {
  lua_State *L;
  bool *reached; /* by handle */
  size_t reached_room;
  GCObject **pending;
  size_t pending_count, pending_room;
  Table **ephemerons;
  size_t ephemeron_count, ephemeron_room;
  TenureSurvey survey;
} Ending;

static bool is_unreached(const GCObject *o, const void *context) {
  const Ending *ending = context;
  return handle_of(o) >= ending->reached_room || !ending->reached[handle_of(o)];
}

static void reach(GCObject *o, void *context) {
  Ending *ending = context;
  if (!is_unreached(o, ending)) return;
  reserve(ending->reached, ending->reached_room, (size_t)handle_of(o) + 1);
  ending->reached[handle_of(o)] = true;
  reserve(ending->pending, ending->pending_room, ending->pending_count + 1);
  ending->pending[ending->pending_count++] = o;
}

static void reach_pending(Ending *ending) {
  while (ending->pending_count > 0) {
    GCObject *o = ending->pending[--ending->pending_count];
    each_edge(o, reach, ending);
    if (tenure_head(o)->weak == TENURE_WEAK_KEYS) {
      reserve(ending->ephemerons, ending->ephemeron_room, ending->ephemeron_count + 1);
      ending->ephemerons[ending->ephemeron_count++] = gco2t(o);
    }
  }
}

/* Returns whether it reached anything new. */
static bool reach_ephemeron_values(Ending *ending, Table *t) {
  bool progress = false;
  each_node(node, t) {
    if (!is_ephemeron(t, node) || is_unreached(gckey(node), ending)) continue;
    visit_value(gval(node), false, reach, ending);
    progress |= ending->pending_count > 0;
    reach_pending(ending);
  }
  return progress;
}

static void reach_everything(Ending *ending) {
  global_State *g = G(ending->L);
  visit_object(ending->L, reach, ending);
  visit_object(g->mainthread, reach, ending);
  visit_value(&g->l_registry, false, reach, ending);
  for (int i = 0; i < LUA_NUMTYPES; i++) visit_object(g->mt[i], reach, ending);
  for (GCObject *o = g->fixedgc; o; o = o->next) reach(o, ending);
  reach_pending(ending);
  for (bool progress = true; progress;) {
    progress = false;
    for (size_t i = 0; i < ending->ephemeron_count; i++)
      progress |= reach_ephemeron_values(ending, ending->ephemerons[i]);
  }
}

static void survey_object(GCObject *o, void *context) {
  Ending *ending = context;
  /* One that is waiting to be swept has been surveyed, and what it refers to may be gone. */
  if (is_unreached(o, ending) && !isdead(G(ending->L), o)) tenure_survey_dead(&ending->survey, o);
}

static void survey_unreached(Marking *marking, void *context) {
  Ending *ending = context;
  ending->survey = (TenureSurvey){tenure_heap(ending->L), marking, is_unreached, ending};
  tenure_each_object(G(ending->L), survey_object, ending);
  for (size_t i = 0; i < ending->ephemeron_count; i++)
    tenure_survey_ephemerons(&ending->survey, ending->ephemerons[i]);
}

static void settle_object(GCObject *o, void *context) {
  Ending *ending = context;
  TenureHeap *heap = tenure_heap(ending->L);
  uint64_t seen = heap->oracle ? tenure_oracle_seen(heap, o) : 0;
  if (is_unreached(o, ending))
    tracker_free(heap->tracker, handle_of(o), seen);
  else if (heap->oracle)
    tracker_survivor(heap->tracker, handle_of(o), seen, tenure_oracle_reachable(heap, o));
}

/* Ends the recording, if it has not ended. Lua runs on unrecorded. */
void tenure_end(lua_State *L) {
  TenureHeap *heap = tenure_heap(L);
  if (heap->tracker == NULL) return;
  tenure_sync(L);
  tenure_flush_drops(heap);
  tenure_report_overhead(L);
  if (heap->oracle) tenure_oracle_tick(L);

  Ending ending = {.L = L};
  reach_everything(&ending);
  tracker_marking(heap->tracker, true, survey_unreached, &ending);
  tenure_each_object(G(L), settle_object, &ending);
  heap->tracker = NULL;

  free(ending.reached);
  free(ending.pending);
  free(ending.ephemerons);
  free(heap->targets);
  free(heap->unfinished);
  tenure_forget_names(heap);
  tenure_oracle_stop(heap);
}

/* `results_end` is the slot after the values being returned. */
void tenure_fresh_frame_returning(lua_State *L, const Instruction *pc, StkId results_end) {
  CallInfo *ci = L->ci;
  if (ci->previous != tenure_heap(L)->host_frame || (ci->previous->callstatus & CIST_FIN)) return;

  /* Between instructions `top` means nothing, so put it over the locals for the moment. */
  const Proto *p = ci_func(ci)->p;
  StkId top = L->top.p, locals_end = p->lineinfo ? ci->func.p + 1 : ci->top.p;
  for (int n = 1; luaF_getlocalname(p, n, pcRel(pc, p)); n++) locals_end++;
  L->top.p = locals_end > results_end ? locals_end : results_end;
  tenure_end(L);
  L->top.p = top;
}
