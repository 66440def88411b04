/* Cuts the unused elements and members off the end of Input and Output variables.
 *
 * Needs: entry points of one stage.
 * A variable is cut only if every use is a chain with a constant index, and no use is hidden. What stays keeps its
 * numbers and locations, so no instruction changes. */
#include "transform/interface/stage_variables.h"

/* How many leading parts are used, and at least 1; UINT32_MAX if any may be. Earlier indexes number `skipped`. */
static uint32_t used_parts(const Ir *ir, const Uses *uses, Ref variable, uint32_t skipped) {
  Span users = ir_users(uses, variable);
  uint32_t count = 1;
  for (uint32_t i = 0; i < users.count; i++) {
    uint64_t index;
    if (!op_is_access_chain(ir_op(ir, users.items[i])) ||
        !ir_constant_bits(ir, ir_arg(ir, users.items[i], CHAIN_INDEXES + skipped), &index) || index >= UINT32_MAX)
      return UINT32_MAX;
    count = MAX(count, (uint32_t)index + 1);
  }
  return count;
}

static Ref shortened(Ir *ir, Ref type, uint32_t count) {
  if (ir_op(ir, type) == OpTypeArray)
    return ir_intern(ir, OpTypeArray, 0, LIST(array_type_element(ir, type), ir_uint(ir, count)), NONE);
  Ref copy = ir_add_global(ir, OpTypeStruct, 0, (Span){ir_args(ir, type).items, count}, NONE);
  ir_copy_attributes(ir, copy, type);
  ir_each_attribute (ir, each, copy)
    if (ir_attribute_member(ir, each) >= (int32_t)count) ir_detach(ir, each);
  return copy;
}

static bool trim_variable(Ir *ir, const Uses *uses, Ref variable, int32_t stage) {
  Ref whole = ir_pointee(ir, variable), type = type_per_vertex(ir, variable, stage);
  uint32_t storage_class = ir_storage_class(ir, variable);
  /* The length of a built-in array has a meaning of its own. */
  if (variable_initializer(ir, variable) || ir_has_decoration(ir, variable, DecorationBuiltIn) ||
      is_read_from_outside(ir, variable) || ir_has_hidden_use(ir, variable))
    return false;
  /* Between two stages an array must have one length, and the other stage may index it at run time. */
  bool meets_no_stage = stage == (storage_class == StorageClassInput ? ExecutionModelVertex : ExecutionModelFragment);
  if (ir_op(ir, type) != OpTypeStruct && (ir_op(ir, type) != OpTypeArray || !meets_no_stage)) return false;
  uint32_t count = used_parts(ir, uses, variable, type != whole);
  if (count >= ir_part_count(ir, type)) return false;
  Ref trimmed = shortened(ir, type, count);
  if (type != whole) trimmed = ir_intern(ir, OpTypeArray, 0, LIST(trimmed, array_type_length(ir, whole)), NONE);
  ir_node(ir, variable)->type = ir_pointer_type(ir, storage_class, trimmed);
  return true;
}

static bool trim(Ir *ir, uint32_t storage_class) {
  int32_t stage = sole_stage(ir);
  if (stage < ExecutionModelVertex || stage > ExecutionModelFragment || ir_modes_use_interfaces(ir)) return false;
  Uses uses = ir_find_uses(ir, ir->scratch);
  Map trimmed = {0};
  ir_each (ir, global, ir->globals)
    if (is_variable_of(ir, global, storage_class) && trim_variable(ir, &uses, global, stage))
      map_put(ir->scratch, &trimmed, global, true);
  hide_from_debugger(ir, &trimmed); /* it would describe parts that are gone */
  return trimmed.count;
}

void trim_inputs(Ir *ir, const char *value) {
  if (value && strcmp(value, "all") != 0)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--eliminate-dead-input-components takes 'all' or nothing, not '%s'", value);
  if (value || sole_stage(ir) == ExecutionModelVertex) trim(ir, StorageClassInput);
}

bool trim_outputs(Ir *ir) { return trim(ir, StorageClassOutput); }
