/* The decorations of each id and struct member of an index, with groups flattened. The module need not be valid. */
#ifndef SPRY_BINARY_DECORATIONS_H
#define SPRY_BINARY_DECORATIONS_H

#include "binary/index.h"

/* In place of a member's number. */
#define WHOLE_TARGET UINT32_MAX
/* In place of a number that the module does not give. */
#define NOT_STATED UINT32_MAX

/* Groups multiply decorations by targets, so what they expand to is limited. */
enum { MAX_DECORATIONS_PER_WORD = 16 };

/* One decoration of one target or member. A group's are copied to each of its targets, and stay on the group too. */
typedef struct Decorated {
  const Inst *inst;         /* the OpDecorate, or the like, that spells it */
  const uint32_t *operands; /* after the decoration's own word */
  uint64_t kinds_from_here; /* a summary of the rest of the list, to make a miss quick */
  uint32_t kind, target, member;
  uint32_t next;
} Decorated;

/* A link is 1 + a place in `all`, or 0 at the end of a list. */
typedef struct Decorations {
  Vec(Decorated) all;   /* in the module's order, then the copies made for groups */
  uint32_t *links;      /* by index_place of the target */
  Words member_links;   /* a run for each struct that has a decorated member */
  Map first_members;    /* from a struct's id to 1 + the start of its run */
  const Inst *overflow; /* the use of a group that passed the limit, where flattening stopped; or NULL */
  bool has_groups;
} Decorations;

static inline Decorations decorations_none(Arena *arena, const Index *index) {
  return (Decorations){.links = arena_zeroed_array(arena, uint32_t, index->inst_count + 1)};
}
/* Fills an empty set, once, with the annotations among the instructions from `first` up to `end`. */
void decorations_gather(Decorations *decorations, Arena *arena, const Index *index, const Inst *first, const Inst *end);
/* Takes those of the whole module, or fails the job with SPRY_ERROR_LIMIT. */
const Decorations *decorations_read(Arena *arena, const Index *index);

/* The core decorations, those below 48, have a bit each. */
static inline uint64_t decoration_bit(uint32_t kind) { return (uint64_t)1 << (kind < 48 ? kind : 48 + kind % 16); }

static inline const Decorated *decorations_at(const Decorations *decorations, uint32_t link) {
  return link ? &decorations->all.items[link - 1] : NULL;
}
/* The head of a list, in the module's order. An id's list leaves out its members'. */
static inline const Decorated *decorations_of(const Decorations *decorations, const Index *index, uint32_t id) {
  return decorations_at(decorations, decorations->links[index_place(index, id)]);
}
/* A link for each member of a struct, or NULL if none is decorated. */
static inline const uint32_t *decorations_member_links(const Decorations *decorations, uint32_t id) {
  uint32_t first = map_get(&decorations->first_members, id);
  return first ? decorations->member_links.items + first - 1 : NULL;
}
/* The struct must have that member. */
static inline const Decorated *decorations_of_member(const Decorations *decorations, uint32_t id, uint32_t member) {
  const uint32_t *links = decorations_member_links(decorations, id);
  return links ? decorations_at(decorations, links[member]) : NULL;
}
/* The first of a kind in a list, or NULL. */
static inline const Decorated *decorations_find(const Decorations *decorations, const Decorated *list, uint32_t kind) {
  for (; list && list->kinds_from_here & decoration_bit(kind); list = decorations_at(decorations, list->next))
    if (list->kind == kind) return list;
  return NULL;
}
/* The first operand of a kind that has one, or NOT_STATED. */
static inline uint32_t decorations_value(const Decorations *decorations, const Decorated *list, uint32_t kind) {
  const Decorated *decoration = decorations_find(decorations, list, kind);
  return decoration ? decoration->operands[0] : NOT_STATED;
}

#endif
