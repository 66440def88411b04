/* Gives OpExtInstWithForwardRefsKHR to each non-semantic instruction that names a later one, as SPIR-V demands. The two
 * opcodes mean the same otherwise. The writer sees to the converse. */
#include "legalize/legalize.h"

/* The writer keeps such instructions in the order that they came in. */
static bool refers_forward(const Ir *ir, Ref inst) {
  for (uint32_t i = EXTENDED_OPERANDS; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (arg >= inst && ir_is_extended(ir, arg) && extended_operands(ir, arg).count &&
        !ir_has_flag(ir, arg, NODE_INTERNED | NODE_DEAD))
      return true;
  }
  return false;
}

bool fix_extended_opcodes(Ir *ir) {
  bool changed = false;
  ir_each (ir, global, ir->globals) {
    Node *node = ir_node(ir, global);
    if (node->op != OpExtInst || !set_is_non_semantic(ir_set_of(ir, global)) || node->flags & NODE_INTERNED ||
        !refers_forward(ir, global))
      continue;
    node->op = OpExtInstWithForwardRefsKHR;
    changed = true;
  }
  if (changed) ir_add_extension(ir, "SPV_KHR_relaxed_extended_instruction");
  return changed;
}
