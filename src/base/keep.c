#include "base/keep.h"

enum { FIRST_KEPT_BYTES = 4 << 10, MOST_KEPT_BYTES = 256 << 10 };

typedef struct KeptBlock {
  struct KeptBlock *older;
  _Alignas(8) uint64_t size;
} KeptBlock;

static void add_kept_block(Keep *keep, uint64_t needed) {
  const SpryAllocator *allocator = &keep->job->allocator;
  uint64_t size = keep->blocks ? MIN(2 * keep->blocks->size, MOST_KEPT_BYTES) : FIRST_KEPT_BYTES;
  size = MAX(size, sizeof(KeptBlock) + needed);
  KeptBlock *block = size < SIZE_MAX / 2 ? allocator->allocate(allocator->user, (size_t)size) : NULL;
  if (!block) job_abandon(keep->job, SPRY_ERROR_MEMORY);
  *block = (KeptBlock){keep->blocks, size};
  *keep = (Keep){keep->job, block, (char *)(block + 1), (size_t)size - sizeof *block};
}

static void *take_kept(Keep *keep, uint64_t size) {
  uint64_t step = (size + 7) & ~(uint64_t)7;
  if (UNLIKELY(step >= keep->room)) add_kept_block(keep, step);
  void *place = keep->next;
  keep->next += step;
  keep->room -= (size_t)step;
  return place;
}

void *keep_zeroed(Keep *keep, uint64_t size) { return memset(take_kept(keep, size), 0, (size_t)size); }

void *keep_copy(Keep *keep, const void *bytes, size_t size) {
  return size ? memcpy(take_kept(keep, size), bytes, size) : NULL;
}

void keep_release(Keep *keep, const SpryAllocator *allocator) {
  for (KeptBlock *block = keep->blocks, *older; block; block = older) {
    older = block->older;
    allocator->release(allocator->user, block, (size_t)block->size);
  }
  *keep = (Keep){0};
}
