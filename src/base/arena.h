/* Bump allocation. Nothing here fails: running out of memory unwinds to the public call. */
#ifndef SPRY_BASE_ARENA_H
#define SPRY_BASE_ARENA_H

#include "base/common.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SPRY_ADDRESS_SANITIZER 1
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(SPRY_ADDRESS_SANITIZER)
#include <sanitizer/asan_interface.h>
#define ARENA_RED_ZONE 16
#define arena_poison(block, size) ASAN_POISON_MEMORY_REGION(block, size)
#define arena_unpoison(block, size) ASAN_UNPOISON_MEMORY_REGION(block, size)
#else
#define ARENA_RED_ZONE 0
#define arena_poison(block, size) ((void)(block), (void)(size))
#define arena_unpoison(block, size) ((void)(block), (void)(size))
#endif

typedef struct Job Job;
typedef struct ArenaChunk ArenaChunk;

typedef struct Arena {
  char *next, *end;
  ArenaChunk *chunks; /* small blocks, newest first */
  ArenaChunk *large;  /* one block each, newest first */
  uint64_t large_made;
  Job *job;
} Arena;

typedef struct ArenaMark {
  char *next;
  ArenaChunk *chunk;
  uint64_t large_made;
} ArenaMark;

void *arena_alloc_slow(Arena *arena, uint64_t size);

/* Uninitialized, and aligned to 8 bytes. */
static inline void *arena_alloc(Arena *arena, uint64_t size) {
  uint64_t step = (size + 7 + ARENA_RED_ZONE) & ~(uint64_t)7;
  if (UNLIKELY(step >= (uintptr_t)arena->end - (uintptr_t)arena->next)) return arena_alloc_slow(arena, size);
  char *block = arena->next;
  arena->next += step;
  arena_unpoison(block, size);
  return block;
}

static inline void *arena_zeroed(Arena *arena, uint64_t size) {
  return memset(arena_alloc(arena, size), 0, (size_t)size);
}

static inline void *arena_copy(Arena *arena, const void *bytes, size_t size) {
  void *block = arena_alloc(arena, size);
  return size ? memcpy(block, bytes, size) : block;
}

#define arena_array(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (uint64_t)(count)))
#define arena_zeroed_array(arena, Type, count) ((Type *)arena_zeroed(arena, sizeof(Type) * (uint64_t)(count)))
#define arena_new(arena, Type) arena_zeroed_array(arena, Type, 1)

/* Moves a block to a larger one. The old block is dead afterwards. */
void *arena_grow(Arena *arena, void *block, size_t size, uint64_t new_size);
/* Says that a block is dead, so that a large one can go back to the allocator early. */
void arena_discard(Arena *arena, void *block, size_t size);

/* As the allocator gave it. */
typedef struct ArenaBlock {
  void *start;
  size_t size;
} ArenaBlock;

/* If the data is a large block, and fills at least half of it, that block becomes the caller's to release. */
ArenaBlock arena_give_up(Arena *arena, const void *data, size_t size);

static inline ArenaMark arena_mark(const Arena *arena) {
  return (ArenaMark){arena->next, arena->chunks, arena->large_made};
}
/* Frees all that was allocated since the mark, the storage of older vectors that grew since then too. */
void arena_rewind(Arena *arena, ArenaMark mark);
void arena_clear(Arena *arena);
/* Returns to the allocator the chunks that the job's arenas have given up. */
void arena_release_spares(Job *job);

#endif
