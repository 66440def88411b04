#include "base/arena.h"

#include "base/job.h"

enum { CHUNK_BYTES = 32 << 10, LARGE_BYTES = CHUNK_BYTES / 2 };

struct ArenaChunk {
  ArenaChunk *older;
  uint64_t size;
  uint64_t number; /* of a large block, among its arena's */
};

static char *chunk_data(ArenaChunk *chunk) { return (char *)(chunk + 1); }
static char *chunk_end(ArenaChunk *chunk) { return (char *)chunk + chunk->size; }

static ArenaChunk *obtain(Job *job, uint64_t size) {
  ArenaChunk *chunk = size < SIZE_MAX / 2 ? job->allocator.allocate(job->allocator.user, (size_t)size) : NULL;
  if (!chunk) job_abandon(job, SPRY_ERROR_MEMORY);
  chunk->size = size;
  return chunk;
}

static void release(Job *job, ArenaChunk *chunk) {
  arena_unpoison(chunk, chunk->size);
  job->allocator.release(job->allocator.user, chunk, (size_t)chunk->size);
}

void *arena_alloc_slow(Arena *arena, uint64_t size) {
  Job *job = arena->job;
  if (size >= LARGE_BYTES) {
    ArenaChunk *chunk = obtain(job, sizeof(ArenaChunk) + size);
    chunk->older = arena->large;
    chunk->number = arena->large_made++;
    arena->large = chunk;
    return chunk_data(chunk);
  }
  ArenaChunk *chunk = job->spare_chunks;
  if (chunk) {
    job->spare_chunks = chunk->older;
  } else {
    chunk = obtain(job, CHUNK_BYTES);
  }
  chunk->older = arena->chunks;
  arena->chunks = chunk;
  arena->next = chunk_data(chunk);
  arena->end = chunk_end(chunk);
  arena_poison(arena->next, arena->end - arena->next);
  return arena_alloc(arena, size);
}

void arena_discard(Arena *arena, void *block, size_t size) {
  if (size >= LARGE_BYTES) {
    for (ArenaChunk **link = &arena->large; *link; link = &(*link)->older) {
      ArenaChunk *chunk = *link;
      if (chunk_data(chunk) != block) continue;
      *link = chunk->older;
      release(arena->job, chunk);
      return;
    }
  }
  arena_poison(block, size);
}

ArenaBlock arena_give_up(Arena *arena, const void *data, size_t size) {
  for (ArenaChunk **link = &arena->large; *link; link = &(*link)->older) {
    ArenaChunk *chunk = *link;
    if (chunk_data(chunk) != data || size < chunk->size / 2) continue;
    *link = chunk->older;
    return (ArenaBlock){chunk, (size_t)chunk->size};
  }
  return (ArenaBlock){0};
}

void *arena_grow(Arena *arena, void *block, size_t size, uint64_t new_size) {
  void *moved = arena_alloc(arena, new_size);
  if (size) {
    memcpy(moved, block, size);
    arena_discard(arena, block, size);
  }
  return moved;
}

void arena_rewind(Arena *arena, ArenaMark mark) {
  Job *job = arena->job;
  while (arena->large && arena->large->number >= mark.large_made) {
    ArenaChunk *chunk = arena->large;
    arena->large = chunk->older;
    release(job, chunk);
  }
  while (arena->chunks != mark.chunk) {
    ArenaChunk *chunk = arena->chunks;
    arena->chunks = chunk->older;
    arena_poison(chunk_data(chunk), chunk_end(chunk) - chunk_data(chunk));
    chunk->older = job->spare_chunks;
    job->spare_chunks = chunk;
  }
  arena->next = mark.next;
  arena->end = mark.chunk ? chunk_end(mark.chunk) : NULL;
  if (mark.chunk) arena_poison(arena->next, arena->end - arena->next);
}

void arena_clear(Arena *arena) { arena_rewind(arena, (ArenaMark){0}); }

void arena_release_spares(Job *job) {
  while (job->spare_chunks) {
    ArenaChunk *chunk = job->spare_chunks;
    job->spare_chunks = chunk->older;
    release(job, chunk);
  }
}
