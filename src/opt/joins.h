/* Where the values of local variables meet, and which variables that is too dear for. */
#ifndef SPRY_OPT_JOINS_H
#define SPRY_OPT_JOINS_H

#include "ir/cfg.h"

/* What a variable holds: 0 for nothing yet, a Ref, or JOIN + the number of a join. */
typedef uint32_t Content;
enum { JOIN = IR_MAX_NODES };

typedef struct Link {
  uint32_t value, next;
} Link;

typedef struct Local {
  Ref variable, type;
  Content content;
  /* Lists, in Joins.links. The first two hold the orders of blocks. */
  uint32_t stores;
  uint32_t reads;    /* of what an earlier block left */
  uint32_t declares; /* its DebugDeclare records, each followed by its block */
  uint32_t accesses;
  Ref last_stored_in, last_read_in, last_defined_in;
  bool escapes, is_restricted, keeps_a_load;
} Local;

typedef struct Join {
  uint32_t local, next_in_block;
  Ref block, phi;
  Content *incoming; /* one for each predecessor; NULL where only a debugger cares that the values meet */
  Ref only_value;    /* for a restricted variable: 0 while nothing is known, and JOIN if there is more than one */
} Join;

typedef struct Joins {
  Ir *ir;
  Function *function;
  Vec(Local) locals; /* each of these three from 1 */
  Vec(Link) links;
  Vec(Join) list;
  uint32_t *first, *first_unread; /* by block order: its joins with and without `incoming` */
} Joins;

static inline void link_to(Joins *joins, uint32_t *list, uint32_t value) {
  vec_push(joins->ir->scratch, joins->links, (Link){value, *list});
  *list = joins->links.count - 1;
}

/* A variable whose phis would take more entries than are left of `room` is made to escape, and so stays in memory. */
void place_joins(Joins *joins, int64_t room);

#endif
