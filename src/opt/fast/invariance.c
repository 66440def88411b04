/* Finds what an Invariant output depends on. Two shaders that compute such an output alike must get the same bits, and
 * the best order for an expression depends on what else a shader does with its parts. So that arithmetic is not
 * touched.
 *
 * The set errs on the large side. It follows operands back from every branch, call and write to memory, but for stores
 * to outputs that are not Invariant and are never read back. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "opt/fast/fast.h"

static Ref without_arrays(const Ir *ir, Ref type) {
  while (ir_is_array_type(ir, type)) type = array_type_element(ir, type);
  return type;
}

static bool is_invariant_output(const Ir *ir, Ref variable) {
  if (!op_has(ir_op(ir, variable), OP_DECLARES) || ir_storage_class(ir, variable) != StorageClassOutput) return false;
  ir_each_attribute (ir, attribute, without_arrays(ir, ir_pointee(ir, variable)))
    if (ir_attribute_decoration(ir, attribute) == DecorationInvariant) return true;
  return ir_has_decoration(ir, variable, DecorationInvariant);
}

static bool is_output(const Ir *ir, Ref pointer) {
  return ir_is_pointer_type(ir, ir_type(ir, pointer)) && ir_storage_class(ir, pointer) == StorageClassOutput;
}

/* A store to a plain output that nothing reads back. */
static bool feeds_nothing(const Ir *ir, Marks is_read, Ref inst) {
  if (ir_op(ir, inst) != OpStore || !is_output(ir, store_pointer(ir, inst))) return false;
  Ref root = pointer_root(ir, store_pointer(ir, inst));
  return ir_op(ir, root) == OpVariable && !mark_of(is_read, root) && !is_invariant_output(ir, root);
}

static void mark_outputs_read(const Ir *ir, Marks is_read, Ref inst) {
  if (ir_op(ir, inst) == OpStore || op_is_access_chain(ir_op(ir, inst))) return;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
    if (is_output(ir, ir_arg(ir, inst, i))) set_mark(is_read, pointer_root(ir, ir_arg(ir, inst, i)), true);
}

void mark_invariant_values(Ir *ir, Marks exact) {
  bool has_any = false;
  ir_each (ir, global, ir->globals) has_any |= is_invariant_output(ir, global);
  if (!has_any) return;
  Marks is_read = ir_new_marks(ir);
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function)) mark_outputs_read(ir, is_read, inst);
  Words pending = {0};
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      if (has_effects(ir, inst, OP_MUST_RUN) && !feeds_nothing(ir, is_read, inst)) vec_push(ir->scratch, pending, inst);
  while (pending.count) {
    Ref inst = pending.items[--pending.count];
    if (!ir_is_in_block(ir, inst) || add_mark(exact, inst, true)) continue;
    Span args = ir_args(ir, inst);
    words_append(ir->scratch, &pending, args.items, args.count);
  }
}
