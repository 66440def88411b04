/* Some rules of validity bite only where an operand is a constant. A run-time operand may turn out to be such a
 * constant on a path that never runs, so folding or inlining alone could make a module invalid. The writer hides that
 * constant behind an OpCopyObject. It does so for every pass, and never has to for what was valid as it came in. */
#ifndef SPRY_IR_SHIELDS_H
#define SPRY_IR_SHIELDS_H

#include "ir/operations.h"

/* A quick test, which nearly every instruction fails. */
static inline bool may_need_shield(const Ir *ir, const Node *node) {
  if (node->run_time_args || ir_op(ir, node_arg(ir, node, ACCESS_POINTER)) == OpUndef) return true;
  if (!op_has(node->op, OP_WALKS)) return node->op == OpCopyMemory || node->op == OpCopyMemorySized;
  for (uint32_t i = CHAIN_INDEXES; i < node->arg_count; i++) {
    const Node *index = ir_node(ir, node_arg(ir, node, i));
    if (index->op == OpConstant && index->words[index->literal_count - 1] >> 31) return true;
  }
  return op_form(node->op) != FORM_CHAIN;
}
bool needs_shield(const Ir *ir, Ref inst, uint32_t at);

/* For the reader: the args of this operation that such a rule is about, a bit for each. Scopes and memory semantics are
 * such args too, of any operation. */
uint32_t picky_args(uint32_t op);

#endif
