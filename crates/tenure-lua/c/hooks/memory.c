/* Memory for our own bookkeeping, which never comes from Lua's allocator. */

#include "internal.h"

static void *checked(void *block) {
  if (block == NULL) {
    fputs("tenure: out of memory\n", stderr);
    abort();
  }
  return block;
}

void *tenure_zeroed(size_t count, size_t size) { return checked(calloc(count ? count : 1, size)); }

void *tenure_grow(void *array, size_t *room, size_t needed, size_t size) {
  size_t before = *room;
  *room = needed > before * 2 ? needed : before * 2;
  char *grown = checked(realloc(array, *room * size));
  memset(grown + before * size, 0, (*room - before) * size);
  return grown;
}
