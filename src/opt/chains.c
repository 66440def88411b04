/* Joins an access chain to the one that it starts from.
 *
 * Needs: nothing.
 * A chain only computes an address, so walking both lists of indexes at once reaches the same one. An Element operand
 * steps along the array that the inner chain's last index picked from: it is added to that index where both are
 * constants, the strides agree, and the sum stays in the array. The result is InBounds only if both chains were. */
#include "analysis/memory.h"
#include "base/bits.h"
#include "opt/composites.h"
#include "opt/passes.h"

enum { MAX_JOINED_ARGS = 32 };

static bool has_element(uint32_t op) { return op_form(op) == FORM_ELEMENT_CHAIN; }
static bool is_in_bounds(uint32_t op) { return op == OpInBoundsAccessChain || op == OpInBoundsPtrAccessChain; }

static bool signed_constant(const Ir *ir, Ref value, int64_t *out) {
  uint64_t bits;
  uint32_t width = number_type_width(ir, ir_type(ir, value));
  if (ir_op(ir, ir_type(ir, value)) != OpTypeInt || width < 32 || !ir_constant_bits(ir, value, &bits)) return false;
  *out = sign_extend(bits, width);
  return *out > -(1 << 30) && *out < 1 << 30;
}

static uint32_t stride_of(const Ir *ir, Ref type) {
  uint32_t stride = 0;
  ir_decoration_value(ir, type, DecorationArrayStride, &stride);
  return stride;
}

/* The inner chain's last index, moved on by the outer one's element; 0 unless both take steps of one size. */
static Ref moved_index(Ir *ir, const Node *inner, Ref element) {
  Ref last = node_arg(ir, inner, inner->arg_count - 1), stepped = ir_type(ir, node_arg(ir, inner, CHAIN_BASE));
  int64_t index, steps;
  if (!signed_constant(ir, element, &steps)) return 0;
  if (!steps) return last;
  if (inner->arg_count <= CHAIN_INDEXES || !signed_constant(ir, last, &index)) return 0;
  if (!has_element(inner->op) || inner->arg_count > ELEMENT_CHAIN_INDEXES) {
    stepped = pointer_type_pointee(ir, stepped);
    for (uint32_t i = op_row(inner->op)->fixed_args; i + 1 < inner->arg_count; i++)
      stepped = ir_part_type(ir, stepped, ir_literal(ir, node_arg(ir, inner, i), 0));
    if (ir_op(ir, stepped) != OpTypeArray || index + steps < 0 || index + steps >= ir_part_count(ir, stepped)) return 0;
  }
  return stride_of(ir, stepped) == stride_of(ir, inner->type)
             ? ir_constant(ir, ir_type(ir, last), (uint64_t)(index + steps))
             : 0;
}

Ref fold_access_chain(Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  Ref base = chain_base(ir, inst), args[MAX_JOINED_ARGS];
  const Node *inner = ir_node(ir, base);
  if (node->arg_count == CHAIN_INDEXES && inner->type == node->type) return base;
  if ((!op_is_access_chain(inner->op) && !has_element(inner->op)) || inner->flags & NODE_DECORATED ||
      inner->arg_count + node->arg_count > MAX_JOINED_ARGS)
    return 0;
  uint32_t count = 0;
  for (; count < inner->arg_count; count++) args[count] = node_arg(ir, inner, count);
  if (has_element(node->op) && !(args[count - 1] = moved_index(ir, inner, element_chain_element(ir, inst)))) return 0;
  for (uint32_t i = op_row(node->op)->fixed_args; i < node->arg_count; i++) args[count++] = node_arg(ir, node, i);
  if (count - op_row(inner->op)->fixed_args > job_option(ir->job, SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES)) return 0;
  inherit(ir, inst, base, KIN_DERIVED);
  uint32_t op = is_in_bounds(node->op) ? inner->op : has_element(inner->op) ? OpPtrAccessChain : OpAccessChain;
  if (op == OpInBoundsPtrAccessChain && ir_has_flag(ir, node->type, TYPE_LOGICAL_POINTER)) op = OpPtrAccessChain;
  return become(ir, inst, op, (Span){args, count}, NONE);
}
