/* Rewrites that go by an operand's role, which a rule cannot name: the indexes of access chains, and the offsets of
 * image instructions.
 *
 * Needs: nothing. Each says why it is right. */
#include "analysis/memory.h"
#include "opt/rules.h"

/* An index counts as signed whatever its type, so a change of signedness does nothing to it. */
static Ref unwrap_indexes(Ir *ir, Ref chain) {
  Ref changed = 0;
  const Node *node = ir_node(ir, chain);
  for (uint32_t i = CHAIN_INDEXES; i < node->arg_count; i++) {
    Ref index = node_arg(ir, node, i);
    if (ir_op(ir, index) != OpBitcast || !is_resign(ir, index) || scalar_width(ir, index) < 32 ||
        ir_has_flag(ir, index, NODE_DECORATION_FLAGS | NODE_DECORATED))
      continue;
    ir_set_arg(ir, chain, i, unary_operand(ir, index));
    changed = chain;
  }
  return changed;
}

/* A constant Offset becomes a ConstOffset, which needs no capability; a zero one of either kind goes. The two bits are
 * neighbours, so the operand keeps its place. */
static Ref settle_offset(Ir *ir, Ref inst) {
  uint32_t mask = texel_mask(ir, inst), offset_bits = ImageOperandsConstOffset | ImageOperandsOffset;
  if (!is_power_of_two(mask & offset_bits)) return 0;
  uint32_t at = op_row(ir_op(ir, inst))->fixed_args + count_ones(mask & (ImageOperandsConstOffset - 1)) +
                ((mask & ImageOperandsGrad) != 0);
  Ref offset = ir_arg(ir, inst, at);
  EvalValue value;
  uint64_t bits;
  if (!eval_value_of(ir, offset, &value)) return 0;
  mask &= ~offset_bits;
  if (!ir_splat_bits(ir, offset, &bits) || bits) {
    if (texel_mask(ir, inst) & ImageOperandsConstOffset) return 0;
    ir_set_literal(ir, inst, TEXEL_MASK, mask | ImageOperandsConstOffset);
    return inst;
  }
  Span args = ir_args(ir, inst);
  Words kept = {0};
  words_append(ir->arena, &kept, args.items, at);
  words_append(ir->arena, &kept, args.items + at + 1, args.count - at - 1);
  ir_rewrite(ir, inst, ir_op(ir, inst), span_of(kept), mask ? LIST(mask) : NONE);
  return inst;
}

Ref simplify_operands(Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  if (op_is_access_chain(op)) return unwrap_indexes(ir, inst);
  return op_has(op, OP_READS_TEXEL) ? settle_offset(ir, inst) : 0;
}
