/* A non-semantic instruction that names a later one must say so by its opcode. */
#include "legalize/legalize.h"

/* The writer keeps such instructions in the order that they came in. */
static bool refers_forward(const Ir *ir, Ref inst) {
  for (uint32_t i = 1; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (arg >= inst && ir_is_extended(ir, arg) && ir_arg_count(ir, arg) > 1 &&
        !ir_has_flag(ir, arg, NODE_INTERNED | NODE_DEAD))
      return true;
  }
  return false;
}

bool fix_extended_opcodes(Ir *ir) {
  static const char extension[] = "SPV_KHR_relaxed_extended_instruction";
  bool changed = false, is_needed = false;
  ir_each (ir, global, ir->globals) {
    if (!set_is_non_semantic(ir_set_of(ir, global))) continue;
    Node *node = ir_node(ir, global);
    uint16_t op = node->flags & NODE_INTERNED  ? node->op
                  : refers_forward(ir, global) ? OpExtInstWithForwardRefsKHR
                                               : OpExtInst;
    is_needed |= op != OpExtInst;
    changed |= op != node->op;
    node->op = op;
  }
  if (is_needed) ir_add_extension(ir, extension);
  return changed;
}
