/* Frames for C functions, named after where the program finds them. */

#include "names/names.h"

typedef struct {
  char text[TENURE_LABEL_BYTES];
  TenureHolderKind place;
} Name;

static void prefer_global(const char *module, const char *name, TenureHolderKind place,
                          void *context) {
  Name *best = context;
  if (place <= best->place) return;
  best->place = place;
  snprintf(best->text, sizeof best->text, "%s%s%s", module ? module : "", module ? "." : "", name);
}

static uint32_t describe(lua_State *L, CallInfo *ci) {
  Name name = {"(C function)", 0};
  tenure_each_module_holder(L, s2v(ci->func.p), prefer_global, &name);
  /* Methods and iterators are in no module. Asking how it was called allocates nothing. */
  lua_Debug call = {.i_ci = ci};
  if (name.place == 0 && lua_getinfo(L, "n", &call) && call.name != NULL)
    prefer_global(NULL, call.name, TENURE_LOCAL, &name);
  return tracker_c_frame(tenure_heap(L)->tracker, name.text);
}

static TenureCFrame *entry_for(const TenureNames *names, lua_CFunction function) {
  for (size_t i = (uintptr_t)function >> 4;; i++) {
    TenureCFrame *entry = &names->c_frames[i & (names->c_frame_room - 1)];
    if (entry->function == function || entry->function == NULL) return entry;
  }
}

static void grow(TenureNames *names) {
  TenureCFrame *old = names->c_frames;
  size_t old_room = names->c_frame_room;
  names->c_frame_room = old_room ? old_room * 2 : 256;
  names->c_frames = tenure_zeroed(names->c_frame_room, sizeof *old);
  for (size_t i = 0; i < old_room; i++)
    if (old[i].function) *entry_for(names, old[i].function) = old[i];
  free(old);
}

uint32_t tenure_c_frame(lua_State *L, CallInfo *ci) {
  TenureNames *names = tenure_heap(L)->names;
  const TValue *callee = s2v(ci->func.p);
  lua_CFunction function = ttislcf(callee) ? fvalue(callee) : clCvalue(callee)->f;
  if (names->c_frame_count >= names->c_frame_room / 2) grow(names);
  TenureCFrame *entry = entry_for(names, function);
  if (entry->function == NULL) {
    *entry = (TenureCFrame){function, describe(L, ci)};
    names->c_frame_count++;
  }
  return entry->frame;
}
