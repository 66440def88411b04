/* Friendly names: a unique word for each id, from its OpName, its built-in, or what it is (v4float, uint_1). */
#ifndef SPRY_TEXT_NAMES_H
#define SPRY_TEXT_NAMES_H

#include "binary/index.h"

enum {
  MAX_NAME_LENGTH = 256, /* a longer one gives way to the id's number, or a chain of types would grow without bound */
  NAME_ROOM = MAX_NAME_LENGTH + 16, /* with a suffix */
};

typedef struct Name {
  uint32_t hash;
  uint32_t next_suffix; /* for the next id that asks for this name */
  uint32_t length;
  char text[]; /* terminated, and without its % */
} Name;

/* A name's place is its offset in the pool, which is never 0. */
typedef struct Names {
  Text pool;
  uint32_t *dense; /* from id to place, as in Index */
  uint32_t dense_count;
  Map sparse;
} Names;

/* Wherever names are taken, NULL means that ids go by their numbers. */
const Names *names_build(Arena *arena, const Index *index);

static inline const Name *name_in_pool(const char *pool, uint32_t place) { return (const void *)(pool + place); }

/* NULL for an id that goes by its number. */
static inline const Name *names_find(const Names *names, uint32_t id) {
  if (!names) return NULL;
  uint32_t place = UNLIKELY(id >= names->dense_count) ? map_get(&names->sparse, id) : names->dense[id];
  return place ? name_in_pool(names->pool.items, place) : NULL;
}

/* Each gives the name or the number, without the %. */
void names_print(Text *text, const Names *names, uint32_t id);
const char *names_lookup(Arena *arena, const Names *names, uint32_t id);

#endif
