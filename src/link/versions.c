/* Rewrites what an older input has and the output's version of SPIR-V lacks.
 *
 * Each has a successor that means the same, so this needs no analysis. What has none, such as a sampled buffer image in
 * SPIR-V 1.6, is left for check_linked_module to refuse. */
#include "link/linker.h"
#include "transform/variables.h"

static Ref in_storage_buffer(Ir *ir, Ref pointer) {
  Ref type = ir_type(ir, pointer);
  return ir_intern(ir, ir_op(ir, type), 0, ir_args(ir, type), LIST(StorageClassStorageBuffer));
}

/* A Uniform pointer cannot be passed, stored or chosen, so chains and copies are all that follow from a variable. */
static void replace_buffer_blocks(Ir *ir) {
  ir_each (ir, global, ir->globals) {
    if (!ir_is(ir, global, OP_DECLARES) || ir_storage_class(ir, global) != StorageClassUniform ||
        !ir_has_decoration(ir, innermost_element(ir, held_type(ir, global)), DecorationBufferBlock))
      continue;
    ir_node(ir, global)->type = in_storage_buffer(ir, global);
    ir_set_literal(ir, global, VARIABLE_STORAGE_CLASS, StorageClassStorageBuffer);
  }
  ir_each (ir, global, ir->globals) {
    if (!ir_has_decoration(ir, global, DecorationBufferBlock)) continue;
    ir_undecorate(ir, global, DecorationBufferBlock);
    ir_decorate(ir, global, DecorationBlock, NONE);
  }
  Words insts = instructions_in_order(ir);
  ir_each (ir, inst, insts) {
    bool derives =
        ir_is(ir, inst, OP_WALKS) || ir_op(ir, inst) == OpCopyObject || ir_op(ir, inst) == OpRawAccessChainNV;
    if (derives && ir_is_pointer_type(ir, ir_type(ir, inst)) && ir_storage_class(ir, inst) == StorageClassUniform &&
        ir_storage_class(ir, walk_base(ir, inst)) == StorageClassStorageBuffer)
      ir_node(ir, inst)->type = in_storage_buffer(ir, inst);
  }
}

static void replace_instructions(Ir *ir, Function *function) {
  bool lost_a_choice = false;
  ir_each_inst_of (ir, inst, function) {
    Node *node = ir_node(ir, inst);
    if (node->op == OpAtomicCompareExchangeWeak) node->op = OpAtomicCompareExchange;
    if (ir->version < 0x10600) continue;
    if (node->op == OpLessOrGreater) node->op = OpFOrdNotEqual;
    if (node->op != OpBranchConditional || conditional_if_true(ir, inst) != conditional_if_false(ir, inst)) continue;
    ir_set_branch(ir, node->parent, conditional_if_true(ir, inst));
    lost_a_choice = true;
  }
  if (lost_a_choice) run_on(ir, function, tidy_cfg);
}

void modernize_inputs(Ir *ir) {
  if (ir->version < 0x10400) return;
  replace_buffer_blocks(ir);
  ir_each (ir, function, ir->functions) replace_instructions(ir, ir_function(ir, function));
}
