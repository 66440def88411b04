/* Which decorations a new instruction takes from one that it is made for. No pass copies them by hand. */
#ifndef SPRY_IR_INHERIT_H
#define SPRY_IR_INHERIT_H

#include "ir/edit.h"

/* How the heir is related to its model. Each is the set of node flags that pass. */
typedef enum Kinship {
  /* It holds the model's value or a part of it, or the other way round. It needs no more precision. */
  KIN_PART = NODE_RELAXED,
  /* It is an index, a pointer or a handle made from the model, and differs between invocations where that does. */
  KIN_DERIVED = NODE_NON_UNIFORM,
  /* It is the model's value, come by another way. */
  KIN_VALUE = KIN_PART | KIN_DERIVED,
  /* It does the model's arithmetic, or a step of it, and must be as exact. FPFastMathMode passes too. */
  KIN_OPERATION = NODE_DECORATION_FLAGS,
} Kinship;

void inherit_fast_math(Ir *ir, Ref heir, Ref model);

/* A type or a constant is shared by all its users, so it takes nothing. */
static inline void inherit(Ir *ir, Ref heir, Ref model, Kinship kinship) {
  Node *node = ir_node(ir, heir);
  if (node->flags & NODE_INTERNED) return;
  node->flags |= ir_node(ir, model)->flags & kinship;
  if (kinship == KIN_OPERATION) inherit_fast_math(ir, heir, model);
}

static inline Ref emit_like(Cursor *cursor, Ref model, Kinship kinship, uint32_t op, Ref type, Span args,
                            Span literals) {
  Ref made = ir_emit(cursor, op, type, args, literals);
  inherit(cursor->ir, made, model, kinship);
  return made;
}

/* A phi that gives the model's value. */
Ref add_phi_like(Ir *ir, Ref block, Ref model, Span entries);

#endif
