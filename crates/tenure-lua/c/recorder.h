/* What the Rust side offers, in src/callbacks.rs. None of it calls back into Lua or unwinds. */

#ifndef TENURE_RECORDER_H
#define TENURE_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Tracker Tracker;
typedef struct Marking Marking;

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
  int function_line;
  int line;
} TenurePosition;

/* Memory that belongs to no object. */
typedef struct {
  size_t global_state;
  size_t string_table;
  /* Lua's own count. While a chunk is being compiled, it includes the compiler's buffers. */
  size_t total;
  bool compiling;
} TenureOverhead;

uint32_t tracker_birth(Tracker *, const uint32_t *drops, size_t count, uint32_t class_id,
                       size_t bytes, uint32_t stack);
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

uint32_t tracker_lua_frame(Tracker *, const TenurePosition *);
uint32_t tracker_c_frame(Tracker *, const char *name);
uint32_t tracker_push(Tracker *, uint32_t stack, uint32_t frame);
/* The class of what one instruction makes. `label` may be empty. */
uint32_t tracker_site_class(Tracker *, const TenurePosition *, bool function, const char *label);
/* The class that a metatable of class `made` confers. `name` is NULL if it has none. */
uint32_t tracker_metatable_class(Tracker *, uint32_t made, const char *name);

#endif
