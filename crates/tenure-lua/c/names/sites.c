/* Frames and classes for the instructions that allocate or call, cached beside their prototype. */

#include "names/names.h"

typedef struct {
  /* The last stack that this frame was pushed on, and the result. `stack` is 0 until then. */
  uint32_t outer, stack;
  uint32_t frame;
  uint32_t class_id; /* 0 until known */
} Site;

typedef struct TenureCode {
  char *name;
  Site *sites; /* by instruction */
} Code;

static Code *code_of(const Proto *p) {
  TenureHead *head = tenure_head(p);
  if (l_unlikely(head->as.code == NULL)) head->as.code = tenure_zeroed(1, sizeof(Code));
  return head->as.code;
}

static Site *site_of(const Proto *p, int pc) {
  Code *code = code_of(p);
  if (l_unlikely(code->sites == NULL)) code->sites = tenure_zeroed(p->sizecode, sizeof(Site));
  return &code->sites[pc];
}

void tenure_forget_code(Proto *p) {
  Code *code = tenure_head(p)->as.code;
  if (code == NULL) return;
  free(code->name);
  free(code->sites);
  free(code);
}

void tenure_forget_names(TenureHeap *heap) {
  free(heap->names->c_frames);
  free(heap->names->searches);
}

static TenurePosition position_of(const Proto *p, int line, char chunk_id[LUA_IDSIZE]) {
  const char *source = p->source ? getstr(p->source) : "=?";
  bool named = source[0] == '@' || source[0] == '=';
  if (!named) luaO_chunkid(chunk_id, source, tsslen(p->source));
  return (TenurePosition){code_of(p)->name, named ? source + 1 : chunk_id,
                          source[0] != '@', tenure_head(p)->in_program,
                          p->linedefined,   line};
}

/* Lua gives the instruction that makes a closure the line of the function's `end`. */
static int line_of(const Proto *p, int pc) {
  Instruction i = p->code[pc];
  return GET_OPCODE(i) == OP_CLOSURE ? p->p[GETARG_Bx(i)]->linedefined : luaG_getfuncline(p, pc);
}

static uint32_t push_lua_frame(Tracker *tracker, uint32_t outer, const CallInfo *ci) {
  const Proto *p = ci_func(ci)->p;
  int pc = tenure_pc(ci);
  Site *site = site_of(p, pc);
  if (l_unlikely(site->stack == 0)) {
    char chunk_id[LUA_IDSIZE];
    TenurePosition position = position_of(p, line_of(p, pc), chunk_id);
    site->frame = tracker_lua_frame(tracker, &position);
  } else if (site->outer == outer) {
    return site->stack;
  }
  site->outer = outer;
  return site->stack = tracker_push(tracker, outer, site->frame);
}

uint32_t tenure_call_stack(lua_State *L) {
  TenureShadow *shadow = tenure_shadow(L);
  Tracker *tracker = shadow->heap->tracker;
  /* Neither a thread's base frame nor the host's is part of the program. */
  size_t first = L == G(L)->mainthread ? 2 : 1, i = shadow->named_frames;
  uint32_t stack = i > first ? shadow->frames[i - 1].stack : 0;
  for (i = i > first ? i : first; i < shadow->frame_count; i++) {
    CallInfo *ci = shadow->frames[i].ci;
    stack = isLua(ci) ? push_lua_frame(tracker, stack, ci)
                      : tracker_push(tracker, stack, tenure_c_frame(L, ci));
    shadow->frames[i].stack = stack;
  }
  shadow->named_frames = shadow->frame_count;
  return stack;
}

static uint32_t describe_site(Tracker *tracker, const Proto *p, int pc) {
  char chunk_id[LUA_IDSIZE], label[TENURE_LABEL_BYTES];
  tenure_label(p, pc, label);
  bool function = GET_OPCODE(p->code[pc]) == OP_CLOSURE;
  /* A prototype does not know its name, so it takes the one that its first closure is given. */
  if (function && label[0]) {
    Code *made = code_of(p->p[GETARG_Bx(p->code[pc])]);
    made->name = strcpy(tenure_zeroed(strlen(label) + 1, 1), label);
  }
  TenurePosition position = position_of(p, line_of(p, pc), chunk_id);
  return tracker_site_class(tracker, &position, function, label);
}

/* A table made by a C function belongs to the line that called it. */
static uint32_t site_class(lua_State *L, bool function) {
  const CallInfo *ci = L->ci;
  while (!function && ci != NULL && !isLua(ci)) ci = ci->previous;
  if (ci == NULL || !isLua(ci)) return function ? TENURE_FUNCTION : TENURE_TABLE;

  const Proto *p = ci_func(ci)->p;
  int pc = tenure_pc(ci);
  if ((GET_OPCODE(p->code[pc]) == OP_CLOSURE) != function)
    return function ? TENURE_FUNCTION : TENURE_TABLE;
  Site *site = site_of(p, pc);
  if (l_unlikely(site->class_id == 0))
    site->class_id = describe_site(tenure_heap(L)->tracker, p, pc);
  return site->class_id;
}

uint32_t tenure_birth_class(lua_State *L, int tt) {
  tenure_heap(L)->names->step_budget += 4;
  switch (tt) {
  case LUA_VTABLE: return site_class(L, false);
  case LUA_VLCL: return site_class(L, true);
  case LUA_VCCL: return TENURE_C_FUNCTION;
  case LUA_VUSERDATA: return TENURE_USERDATA;
  case LUA_VTHREAD: return TENURE_THREAD;
  case LUA_VUPVAL: return TENURE_UPVALUE;
  case LUA_VPROTO: return TENURE_PROTOTYPE;
  default: return TENURE_STRING;
  }
}
