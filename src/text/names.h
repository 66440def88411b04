/* Friendly names: a unique word for each id, from its OpName, its built-in, or what it is (v4float, uint_1). */
#ifndef SPRY_TEXT_NAMES_H
#define SPRY_TEXT_NAMES_H

#include "binary/index.h"

/* A name longer than this gives way to the id's number, or a chain of types would grow without bound. */
enum { MAX_NAME_LENGTH = 256 };

typedef struct Name {
  const char *text; /* terminated, and without the % */
  uint32_t length;
  uint32_t next_suffix; /* for the next id that asks for this name */
} Name;

typedef struct Names {
  Vec(Name) all;   /* from 1 */
  uint32_t *dense; /* from id to a position in `all`, as in Index */
  uint32_t dense_count;
  Map sparse;
} Names;

/* Wherever names are taken, NULL means that ids go by their numbers. */
const Names *names_build(Arena *arena, const Index *index);

/* NULL for an id that goes by its number. */
static inline const Name *names_find(const Names *names, uint32_t id) {
  if (!names) return NULL;
  uint32_t position = id < names->dense_count ? names->dense[id] : map_get(&names->sparse, id);
  return position ? &names->all.items[position] : NULL;
}

/* Each gives the name or the number, without the %. */
void names_print(Text *text, const Names *names, uint32_t id);
const char *names_lookup(Arena *arena, const Names *names, uint32_t id);

#endif
