/*
** The end of the program, which is before its main chunk gives up its locals.
**
** We find what is still reachable with a mark of our own. A real collection would run finalizers
** that the program's end might not, or in another order.
*/

#include "dump/reach.h"
#include "names/names.h"

typedef struct {
  lua_State *L;
  TenureReach reach;
  TenureDeadScan scan;
} Ending;

static bool is_unreached(const GCObject *o, const void *context) {
  return !tenure_reached(&((const Ending *)context)->reach, o);
}

static void scan_object(GCObject *o, void *context) {
  Ending *ending = context;
  /* One that is waiting to be swept has been scanned, and what it refers to may be gone. */
  if (is_unreached(o, ending) && !isdead(G(ending->L), o)) tenure_scan_dead(&ending->scan, o);
}

static void scan_unreached(Marking *marking, void *context) {
  Ending *ending = context;
  ending->scan = (TenureDeadScan){tenure_heap(ending->L), marking, is_unreached, ending};
  tenure_each_object(G(ending->L), scan_object, ending);
  for (size_t i = 0; i < ending->reach.ephemeron_count; i++)
    tenure_scan_ephemerons(&ending->scan, ending->reach.ephemerons[i]);
}

static void report_at_end(GCObject *o, void *context) {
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
  tenure_stop_listening(L);
  tenure_dump_if_due(L);
  if (heap->started) tenure_dump(L, TENURE_ON_EXIT);
  tenure_sync(L);
  tenure_flush_drops(heap);
  tenure_report_overhead(L, false);
  if (heap->oracle) tenure_oracle_tick(L);

  Ending ending = {.L = L, .reach = tenure_reach(L, NULL)};
  tracker_marking(heap->tracker, true, scan_unreached, &ending);
  tenure_each_object(G(L), report_at_end, &ending);
  heap->tracker = NULL;
  heap->tracing = false;

  tenure_forget_reach(&ending.reach);
  free(heap->targets);
  free(heap->unfinished);
  tenure_forget_names(heap);
  tenure_oracle_stop(heap);
  tenure_recording_ended(L);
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
