/* What the passes over local variables share. */
#ifndef SPRY_OPT_LOCALS_H
#define SPRY_OPT_LOCALS_H

#include "analysis/memory.h"
#include "ir/implications.h"
#include "opt/passes.h"

/* An array or struct with more parts stays in memory, unless it is only ever accessed whole. */
enum { MAX_PROMOTED_PARTS = 4096 };

/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is a name to declare */
#define ir_each_local(ir, variable, function)                                            \
  for (Ref variable = ir_block(ir, ir_entry_block(function))->first;                     \
       ir_op(ir, variable) == OpVariable || ir_op(ir, variable) == OpUntypedVariableKHR; \
       variable = ir_next(ir, variable))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether nothing about a local variable itself asks that it stay in memory as it is. */
static inline bool may_take_apart(const Ir *ir, Ref variable) {
  Ref type = ir_pointee(ir, variable);
  bool is_volatile = ir_has_flag(ir, type, NODE_VOLATILE) && !ir_has_flag(ir, variable, NODE_CARRIER);
  return type && ir_op(ir, variable) == OpVariable && !is_volatile && !ir_must_stay_whole(ir, variable);
}

/* For a walk in block order that marks pointers as it meets them. A phi may use one that is still to come, so it goes
 * by the variable. */
static inline uint32_t pointer_arg_mark(const Ir *ir, Marks marks, const Node *node, uint32_t at) {
  if (UNLIKELY(node->op == OpPhi)) return mark_of(marks, pointer_root(ir, node_arg(ir, node, at)));
  return mark_of(marks, node_arg(ir, node, at));
}

/* Whether an OpLoad or OpStore does nothing but move a value of the pointee's own type. Before legalization a pointer
 * that is moved may have the wrong storage class. */
static inline bool is_simple_access(const Ir *ir, const Node *access, Ref pointee) {
  Ref moved = access->op == OpLoad ? access->type : ir_type(ir, node_arg(ir, access, STORE_VALUE));
  bool fits = moved == pointee || (ir_op(ir, moved) == OpTypePointer && ir_op(ir, pointee) == OpTypePointer &&
                                   ir_has_flag(ir, pointee, TYPE_LOGICAL_POINTER));
  return fits && !(node_literal(access, ACCESS_MASK) & ~(MemoryAccessAligned | MemoryAccessNontemporal));
}

/* Turns a plain OpCopyMemory to or from a marked pointer into a load and a store. Returns the first instruction of the
 * result: the load, or the instruction as it was. */
static inline Ref expand_copy(Ir *ir, Marks marks, Ref inst) {
  Ref target = copy_target(ir, inst), source = copy_source(ir, inst), type = ir_pointee(ir, source);
  if (ir_literals(ir, inst).count || !type || type != ir_pointee(ir, target) ||
      !(mark_of(marks, target) | mark_of(marks, source)))
    return inst;
  Cursor cursor = ir_before(ir, inst);
  Ref load = ir_emit(&cursor, OpLoad, type, LIST(source), NONE);
  ir_rewrite(ir, inst, OpStore, LIST(target, load), NONE);
  return load;
}

#endif
