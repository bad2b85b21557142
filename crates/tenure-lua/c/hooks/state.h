/*
** What we keep beside Lua's own data.
**
** It all lies in front of the blocks that Lua allocates, and is left out of Lua's count. So objects
** have their stock sizes, and the collector keeps its stock pace.
**
**     object       [Head][object]
**     thread       [Shadow][Head][lua_State]        Lua's "extra space" is the Head's second half
**     main thread  [Heap][Shadow][Head][lua_State][global_State]
*/

#ifndef TENURE_STATE_H
#define TENURE_STATE_H

#include <setjmp.h>
#include <signal.h>

#include "pool/pool.h"
#include "recorder.h"

enum { TENURE_WEAK_KEYS = 1, TENURE_WEAK_VALUES = 2 };

typedef struct {
  uint32_t handle;
  /* As a metatable: how many objects it has been given to (saturating), and its `__mode`. */
  uint16_t users;
  uint8_t mode : 2;
  uint8_t well_named : 1;
  /* As a prototype: it came from a file or the command line, not from a string. */
  uint8_t in_program : 1;
  /* As a table: which of its references are weak. */
  uint8_t weak;
  union {
    struct {
      uint32_t made;    /* its class without a metatable */
      uint32_t confers; /* as a metatable, its users' class; 0 until known */
    } table;
    lua_State *owner;        /* an open upvalue's thread */
    struct TenureCode *code; /* a prototype's names */
  } as;
} TenureHead;

typedef struct {
  CallInfo *ci;
  int func, top; /* stack offsets */
  uint32_t stack;
} TenureFrame;

/* A thread's stack as it was when we last looked. */
typedef struct {
  struct TenureHeap *heap;
  /* The highest slot that may have been written since. */
  uintptr_t high;
  bool dirty;
  bool freeing;
  lua_State *next_dirty;
  GCObject **slots;
  size_t slot_count, slot_room;
  TenureFrame *frames;
  size_t frame_count, frame_room;
  /* How many frames have a valid `stack`. */
  size_t named_frames;
  /* Lua's own count of these wraps at 65,536. */
  size_t call_infos;
  size_t bytes;
} TenureShadow;

#define TENURE_DROP_BUFFER 256

typedef struct TenureHeap {
  /* NULL once the recording has ended, and in states that C modules make for themselves. */
  Tracker *tracker;
  /* Whether to report every store. A table that is being rehashed makes no new ones. */
  bool tracing, rehashing;
  lua_State *dirty;
  /* Handles to stamp. One call per birth hands them over. */
  size_t drop_count;
  uint32_t drops[TENURE_DROP_BUFFER];
  /* The thread that first read through a weak reference since the last birth, if any did. */
  lua_State *weak_reader;

  /* The allocator that the pool may stand in for, or NULL. */
  lua_Alloc pooled_for;
  Pool pool;

  /* The collection in progress. */
  bool uninterrupted, marked, major;
  uint32_t *targets;
  size_t target_room;

  /* Prototypes that are still growing, and how many chunks are being compiled. */
  Proto **unfinished;
  size_t unfinished_count, unfinished_room, loading;
  size_t state_bytes;

  struct TenureNames *names;
  struct TenureOracle *oracle;
  bool collect_at_every_tick;

  /* Set by the host: the frame that calls the program's last chunk, and where `os.exit` goes. */
  CallInfo *host_frame;
  jmp_buf *exit;
  int exit_status;
  bool ends_on_error, dump_is_due, bounds_pauses;
  lua_State *volatile running; /* a coroutine, or NULL for the main thread */
  volatile sig_atomic_t signalled;
  size_t limit;
  global_State *limited;
  bool started; /* some of the program has run */
} TenureHeap;

#define TENURE_HEAD_BYTES 16
_Static_assert(sizeof(TenureHead) <= TENURE_HEAD_BYTES, "the head keeps objects aligned");
_Static_assert(offsetof(TenureHead, as) + LUA_EXTRASPACE <= TENURE_HEAD_BYTES,
               "a thread's extra space leaves the handle alone");

static inline TenureHead *tenure_head(const void *object) {
  return (TenureHead *)((uintptr_t)object - TENURE_HEAD_BYTES);
}

static inline TenureShadow *tenure_shadow(lua_State *L) {
  return (TenureShadow *)tenure_head(L) - 1;
}

static inline TenureHeap *tenure_heap(lua_State *L) { return tenure_shadow(L)->heap; }

#endif
