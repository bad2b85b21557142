/*
** Small blocks for Lua's core, from pages of one size each.
**
** `malloc` takes up to a fifth of a Lua program's time, and saving that pays for much of the
** recording. The pages lie in one range of addresses, so a block's address says whose it is.
*/

#ifndef TENURE_POOL_H
#define TENURE_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define POOL_PAGE_BYTES ((size_t)16384)
#define POOL_STEP 16
#define POOL_MAX_BYTES 512

/* The start of a page. Each free block begins with the address of the next. */
typedef struct PoolPage {
  void *free;
  struct PoolPage *previous, *next;
  uint32_t used, block_bytes;
} PoolPage;

/* All zero is a pool that has no room. */
typedef struct {
  char *start;
  size_t bytes, touched;
  /* For each size, the pages that have a free block. */
  PoolPage *open[POOL_MAX_BYTES / POOL_STEP];
  /* Empty pages, of which the first `returned` have been given back to the system. */
  PoolPage **spare;
  size_t spare_count, spare_room, returned;
} Pool;

void pool_open(Pool *pool);
void pool_close(Pool *pool);
PoolPage *pool_add_page(Pool *pool, size_t size);
void pool_refile_page(Pool *pool, PoolPage *page, bool was_full);

static inline bool pool_owns(const Pool *pool, const void *block) {
  return (uintptr_t)block - (uintptr_t)pool->start < pool->bytes;
}

static inline PoolPage *pool_page_of(void *block) {
  return (PoolPage *)((char *)block - (uintptr_t)block % POOL_PAGE_BYTES);
}

/* NULL if `size` is zero or too large, or there is no room. */
static inline void *pool_take(Pool *pool, size_t size) {
  if (size - 1 >= POOL_MAX_BYTES) return NULL;
  PoolPage **open = &pool->open[(size - 1) / POOL_STEP];
  PoolPage *page = *open ? *open : pool_add_page(pool, size);
  if (page == NULL) return NULL;
  void **block = page->free;
  page->free = *block;
  page->used++;
  if (page->free == NULL && (*open = page->next) != NULL) page->next->previous = NULL;
  return block;
}

static inline void pool_give(Pool *pool, void *block) {
  PoolPage *page = pool_page_of(block);
  bool was_full = page->free == NULL;
  *(void **)block = page->free;
  page->free = block;
  if (--page->used == 0 || was_full) pool_refile_page(pool, page, was_full);
}

#endif
