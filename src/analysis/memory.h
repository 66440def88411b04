/* Where pointers lead, and what may happen to the memory there. */
#ifndef SPRY_ANALYSIS_MEMORY_H
#define SPRY_ANALYSIS_MEMORY_H

#include "ir/ir.h"

/* The two whose indexes simply walk down the base's type. */
static inline bool op_is_access_chain(uint32_t op) { return op == OpAccessChain || op == OpInBoundsAccessChain; }

/* What the pointer is derived from by access chains and copies: a variable, or a pointer of unknown origin. */
static inline Ref pointer_root(const Ir *ir, Ref pointer) {
  while (op_is_access_chain(ir_op(ir, pointer)) || ir_op(ir, pointer) == OpCopyObject) pointer = ir_arg(ir, pointer, 0);
  return pointer;
}

static inline bool is_local_variable(const Ir *ir, Ref ref) {
  return ir_op(ir, ref) == OpVariable && ir_parent(ir, ref);
}

bool pointer_is_volatile(const Ir *ir, Ref pointer);
/* For an OpLoad or OpStore, by its operands or by any decoration on the way to its memory. */
bool access_is_volatile(const Ir *ir, Ref access);
/* Whether an OpLoad or OpStore may be merged with others, or left out, as far as other invocations are concerned. */
bool access_is_plain(const Ir *ir, Ref access);

/* Whether this root's memory has the same contents throughout an invocation. */
bool root_is_read_only(const Ir *ir, Ref root);

/* Roots of different classes never overlap, unless one is ALIAS_ANY. A variable that nothing else can alias is its own
 * class. The constants are Refs that no variable has. */
enum { ALIAS_ANY = 0, ALIAS_BUFFERS = IR_MAX_NODES, ALIAS_SHARED_BLOCKS };
Ref alias_class(const Ir *ir, Ref root);

/* Whether a variable is an array of buffers, two of which may be bound to the same memory. */
bool indexes_descriptors(const Ir *ir, Ref variable);

/* False only if the two are known to name separate memory. */
bool pointers_may_overlap(const Ir *ir, Ref a, Ref b);

#endif
