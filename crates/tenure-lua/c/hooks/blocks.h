/*
** Stands between Lua's core and its allocator.
**
** The pool is not itself a `lua_Alloc`, because C modules call that with sizes that `realloc` never
** checked, or replace it with one that passes old blocks to `free`. One that is replaced is asked
** for every block from then on.
*/

#ifndef TENURE_BLOCKS_H
#define TENURE_BLOCKS_H

#include <string.h>

static inline void *tenure_reallocate(global_State *g, void *block, size_t old_size, size_t size) {
  TenureHeap *heap = tenure_heap(g->mainthread);
  Pool *pool = &heap->pool;
  if (block != NULL && !pool_owns(pool, block)) return g->frealloc(g->ud, block, old_size, size);
  void *fresh = NULL;
  if (size > 0) {
    if (l_likely(g->frealloc == heap->pooled_for)) fresh = pool_take(pool, size);
    if (fresh == NULL) fresh = g->frealloc(g->ud, NULL, block ? 0 : old_size, size);
    if (fresh == NULL) return NULL;
    if (block != NULL) memcpy(fresh, block, old_size < size ? old_size : size);
  }
  if (block != NULL) pool_give(pool, block);
  return fresh;
}

#endif
