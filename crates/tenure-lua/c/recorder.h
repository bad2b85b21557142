/* What the Rust side offers, in src/callbacks. None of it calls back into Lua or unwinds. */

#ifndef TENURE_RECORDER_H
#define TENURE_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Tracker Tracker;
typedef struct Marking Marking;
typedef struct Walk Walk;

#define TENURE_NO_HANDLE UINT32_MAX

/* `TENURE_ON_DUE` is whatever `tracker_dump_is_due` last said yes to. */
typedef enum {
  TENURE_ON_START,
  TENURE_ON_EXIT,
  TENURE_ON_OUT_OF_MEMORY,
  TENURE_ON_SIGNAL,
  TENURE_ON_REQUEST,
  TENURE_ON_DUE
} TenureDumpEvent;

typedef enum {
  TENURE_EDGE_FIELD,
  TENURE_EDGE_INDEX,
  TENURE_EDGE_VARIABLE,
  TENURE_EDGE_INTERNAL
} TenureEdgeKind;

/* Classes that need no looking up. Their ids are these numbers. */
enum {
  TENURE_STRING,
  TENURE_TABLE,
  TENURE_FUNCTION,
  TENURE_C_FUNCTION,
  TENURE_USERDATA,
  TENURE_THREAD,
  TENURE_UPVALUE,
  TENURE_PROTOTYPE
};

/* A line of a Lua function. `function` may be NULL. */
typedef struct {
  const char *function;
  const char *file;
  bool from_string;
  bool in_program;
  int function_line;
  int line;
} TenurePosition;

/* Memory that belongs to no object. */
typedef struct {
  size_t global_state;
  size_t string_table;
  /* Lua's own count. If `busy`, it includes buffers that no object owns yet. */
  size_t total;
  bool busy;
} TenureOverhead;

/* Sets `*dump_is_due`, to save a second call. */
uint32_t tracker_birth(Tracker *, const uint32_t *drops, size_t count, uint32_t class_id,
                       size_t bytes, uint32_t stack, bool *dump_is_due);
void tracker_drops(Tracker *, const uint32_t *drops, size_t count, bool doubtful);
void tracker_resize(Tracker *, uint32_t handle, size_t bytes);
void tracker_reclass(Tracker *, uint32_t handle, uint32_t class_id);
/* `seen` is the oracle's last tick for the object, or 0 without an oracle. */
void tracker_free(Tracker *, uint32_t handle, uint64_t seen);
void tracker_survivor(Tracker *, uint32_t handle, uint64_t seen, bool reachable);

void tracker_marking(Tracker *, bool exact, void (*walk)(Marking *, void *), void *context);
void marking_dead(Marking *, uint32_t handle, const uint32_t *targets, size_t count);
void marking_joint(Marking *, uint32_t holder, uint32_t other_holder, uint32_t target);
void tracker_overhead(Tracker *, const TenureOverhead *);
void tracker_collected(Tracker *, bool major);

bool tracker_dump_is_due(Tracker *);
bool tracker_wants_dump(Tracker *, TenureDumpEvent);
/* Returns the dump's path, good until the next dump, or NULL. A walk may stop once it `is_late`. */
const char *tracker_dump(Tracker *, TenureDumpEvent, void (*walk)(Walk *, void *),
                         bool (*is_late)(void *), void *context);
void walk_root(Walk *, const char *name, uint32_t handle);
/* `text` is NULL except for a string. Returns whether the object's edges are wanted. */
bool walk_object(Walk *, uint32_t handle, const char *text, size_t length);
/* For an index, `length` is the index. */
void walk_edge(Walk *, TenureEdgeKind, const char *name, size_t length, uint32_t target, bool weak);

void tracker_placed(Tracker *, uint32_t handle, const void *address);
void tracker_store(Tracker *, uint32_t holder, uint64_t offset, uint32_t target, uint32_t key);
void tracker_cleared(Tracker *, uint32_t holder, uint64_t offset);
void tracker_root(Tracker *, uint64_t slot, uint32_t target);
void tracker_revived(Tracker *, uint32_t handle);

/* A name may be a key in a shared dump. Any other short literal may only name a class. */
void tracker_code_name(Tracker *, const char *name);
void tracker_literal(Tracker *, const char *text);

uint32_t tracker_lua_frame(Tracker *, const TenurePosition *);
uint32_t tracker_c_frame(Tracker *, const char *name);
uint32_t tracker_push(Tracker *, uint32_t stack, uint32_t frame);
/* The class of what one instruction makes. `label` may be empty. */
uint32_t tracker_site_class(Tracker *, const TenurePosition *, bool function, const char *label);
/* The class that a metatable of class `made` confers. `name` is NULL if it has none. */
uint32_t tracker_metatable_class(Tracker *, uint32_t made, const char *name);

#endif
