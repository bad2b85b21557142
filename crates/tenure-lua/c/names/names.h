/* Call stacks and class names. Each is worked out when an allocation first needs it, then kept. */

#ifndef TENURE_NAMES_H
#define TENURE_NAMES_H

#include "internal.h"

#define TENURE_LABEL_BYTES 96

typedef struct {
  lua_CFunction function;
  uint32_t frame;
} TenureCFrame;

/* For the metatables made at one site. */
typedef struct {
  uint32_t fruitless; /* how many in a row a thorough search did nothing for */
  uint32_t unnamed;   /* the class for those with no name, or 0 until needed */
} TenureSearches;

typedef struct TenureNames {
  TenureCFrame *c_frames; /* open addressing */
  size_t c_frame_count, c_frame_room;
  TenureSearches *searches; /* by class */
  size_t search_room;
  /* How far the heap may be searched for objects to rename. Each birth adds to it. */
  size_t step_budget;
} TenureNames;

/* sites.c. The thread must just have been synchronised. */
uint32_t tenure_call_stack(lua_State *L);
uint32_t tenure_birth_class(lua_State *L, int tt);
void tenure_forget_code(Proto *p);
void tenure_forget_names(TenureHeap *heap);

/* program.c. An identifier may have dots in it, as a module's name does. */
bool tenure_is_identifier(const char *text);
/* Declares every string so far, so call it before any has come from outside. */
void tenure_libraries_opened(lua_State *L);

/* c_frames.c */
uint32_t tenure_c_frame(lua_State *L, CallInfo *ci);

/* labels.c: what the source calls the table or function made at `pc`, or an empty string. */
void tenure_label(const Proto *p, int pc, char label[TENURE_LABEL_BYTES]);

/* classes.c: these set the metatable's `confers`. Without a `name`, renaming searches for one. */
void tenure_name_metatable(lua_State *L, Table *metatable);
void tenure_rename_metatable(lua_State *L, Table *metatable, const char *name);

/* holders.c */
typedef enum {
  TENURE_NEARBY_FIELD = 1,
  TENURE_LOCAL,
  TENURE_UPVALUE_NAME,
  TENURE_MODULE_FIELD,
  TENURE_MODULE,
  TENURE_GLOBAL
} TenureHolderKind;
/* For a field, `module` is the name of the table that has it, if that has one. */
typedef void (*TenureHolderVisitor)(const char *module, const char *name, TenureHolderKind place,
                                    void *context);
void tenure_each_module_holder(lua_State *L, const TValue *value, TenureHolderVisitor visit,
                               void *context);
/* Only a `thorough` search goes past the innermost calls, and into their variables' fields. */
void tenure_each_frame_holder(lua_State *L, const TValue *value, bool thorough,
                              TenureHolderVisitor visit, void *context);
const TValue *tenure_field(lua_State *L, Table *t, const char *name);

/* The instruction that a Lua frame is running. */
static inline int tenure_pc(const CallInfo *ci) {
  int pc = pcRel(ci->u.l.savedpc, ci_func(ci)->p);
  return pc < 0 ? 0 : pc;
}

#endif
