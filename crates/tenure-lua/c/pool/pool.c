/* Where the pool's pages come from and go to. */

#include "internal.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* Only addresses. Beyond them, blocks come from `malloc`. */
#define RESERVED_BYTES (sizeof(size_t) < 8 ? 0 : (size_t)((uint64_t)16 << 30))
/* More empty pages than this go back to the system, since `malloc` may need the memory. */
#define MAX_SPARE 1024

_Static_assert(sizeof(PoolPage) <= 2 * POOL_STEP, "a page's blocks start after two steps");

static bool is_unlimited(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

void pool_open(Pool *pool) {
  /* These limits would count the whole range against the program. */
  if (!is_unlimited(RLIMIT_AS) || !is_unlimited(RLIMIT_DATA)) return;
  char *start = mmap(NULL, RESERVED_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return;
  *pool = (Pool){
      .start = start, .bytes = RESERVED_BYTES, .touched = -(uintptr_t)start % POOL_PAGE_BYTES};
}

void pool_close(Pool *pool) {
  if (pool->start) munmap(pool->start, pool->bytes);
  free(pool->spare);
  *pool = (Pool){0};
}

static PoolPage *empty_page(Pool *pool) {
  if (pool->spare_count > 0) {
    if (pool->returned == pool->spare_count) pool->returned--;
    return pool->spare[--pool->spare_count];
  }
  if (pool->bytes - pool->touched < POOL_PAGE_BYTES) return NULL;
  pool->touched += POOL_PAGE_BYTES;
  return (PoolPage *)(pool->start + pool->touched - POOL_PAGE_BYTES);
}

PoolPage *pool_add_page(Pool *pool, size_t size) {
  PoolPage *page = empty_page(pool);
  if (page == NULL) return NULL;
  size_t kind = (size - 1) / POOL_STEP, bytes = (kind + 1) * POOL_STEP;
  char *block = (char *)page + (size_t)2 * POOL_STEP, *end = (char *)page + POOL_PAGE_BYTES;
  *page = (PoolPage){.free = block, .block_bytes = (uint32_t)bytes};
  for (; block + 2 * bytes <= end; block += bytes) *(void **)block = block + bytes;
  *(void **)block = NULL;
  return pool->open[kind] = page;
}

static void retire(Pool *pool, PoolPage *page) {
  reserve(pool->spare, pool->spare_room, pool->spare_count + 1);
  pool->spare[pool->spare_count++] = page;
  if (pool->spare_count - pool->returned > MAX_SPARE)
    madvise(pool->spare[pool->returned++], POOL_PAGE_BYTES, MADV_DONTNEED);
}

/* For a page that has just got its first free block, or lost its last used one. */
void pool_refile_page(Pool *pool, PoolPage *page, bool was_full) {
  PoolPage **open = &pool->open[page->block_bytes / POOL_STEP - 1];
  if (was_full) {
    page->previous = NULL;
    page->next = *open;
    if (*open) (*open)->previous = page;
    *open = page;
  } else if (page->previous || page->next) {
    /* The only one stays, or a block that comes and goes would cost a page each time. */
    *(page->previous ? &page->previous->next : open) = page->next;
    if (page->next) page->next->previous = page->previous;
    retire(pool, page);
  }
}
