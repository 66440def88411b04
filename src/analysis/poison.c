#include "analysis/poison.h"

#include "analysis/floats.h"
#include "analysis/memory.h"
#include "ir/attributes.h"
#include "ir/operations.h"
#include "ir/types.h"

enum { MAX_STABILITY_LOOKS = 32 };

/* A store passes poison on, so that only the host's data is safe. An earlier stage need not set an input. */
static bool loads_stable_value(const Ir *ir, Ref load) {
  Ref root = pointer_root(ir, load_pointer(ir, load));
  uint32_t storage_class = ir_storage_class(ir, root);
  if (storage_class == StorageClassInput && !ir_has_decoration(ir, root, DecorationBuiltIn)) return false;
  return storage_class != StorageClassTaskPayloadWorkgroupEXT && !ir_has_flag(ir, root, NODE_READ_ONLY) &&
         root_is_read_only(ir, root);
}

static bool is_shift_in_range(const Ir *ir, Ref inst) {
  uint32_t width = number_type_width(ir, ir_scalar_type(ir, ir_type(ir, inst)));
  uint64_t count;
  return op_has(ir_op(ir, inst), OP_SHIFTS) && ir_splat_bits(ir, binary_right(ir, inst), &count) &&
         count < (ir_has_flag(ir, inst, NODE_RELAXED) ? 16 : width);
}

/* A decoration may promise no overflow. Float arithmetic is taken to promise no NaN and no infinity, as it does by
 * default in a shader. */
static bool keeps_operands_stable(const Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  if (node->flags & NODE_DECORATED) return false;
  if (op_has(node->op, OP_OPAQUE | OP_POISONS)) return is_shift_in_range(ir, inst);
  for (uint32_t i = 0; node->op == OpVectorShuffle && i < node->literal_count; i++)
    if (node_literal(node, i) == UINT32_MAX) return false;
  return op_has(node->op, OP_MOVES) || !float_widths_of(ir, inst);
}

static bool is_stable_within(const Ir *ir, Ref value, uint32_t *looks) {
  const Node *node = ir_node(ir, value);
  if (++*looks > MAX_STABILITY_LOOKS) return false;
  switch (node->op) {
    case OpLabel: /* in a phi */
    case OpSpecConstant:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse: return true;
    case OpSpecConstantComposite: break;
    case OpLoad: return loads_stable_value(ir, value);
    default:
      if (!ir_is_constant(ir, value) && !(ir_is_in_block(ir, value) && keeps_operands_stable(ir, value))) return false;
  }
  for (uint32_t i = 0; i < node->arg_count; i++)
    if (!is_stable_within(ir, node_arg(ir, node, i), looks)) return false;
  return true;
}

bool is_stable(const Ir *ir, Ref value) {
  uint32_t looks = 0;
  return is_stable_within(ir, value, &looks);
}
