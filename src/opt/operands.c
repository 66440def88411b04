/* Rewrites that go by an operand's role: the indexes of access chains, and the offsets of image instructions. */
#include "opt/rules.h"

/* An index counts as signed whatever its type, so a change of signedness does nothing to it. */
static Ref unwrap_indexes(Ir *ir, Ref chain) {
  Ref changed = 0;
  const Node *node = ir_node(ir, chain);
  for (uint32_t i = 1; i < node->arg_count; i++) {
    Ref index = node_arg(ir, node, i);
    if (ir_op(ir, index) != OpBitcast || !is_resign(ir, index) || scalar_width(ir, index) < 32 ||
        ir_has_flag(ir, index, NODE_DECORATION_FLAGS | NODE_DECORATED))
      continue;
    ir_set_arg(ir, chain, i, ir_arg(ir, index, 0));
    changed = chain;
  }
  return changed;
}

/* A constant Offset becomes a ConstOffset, which needs no capability; a zero one of either kind goes. The two bits are
 * neighbours, so the operand keeps its place. */
static Ref settle_offset(Ir *ir, Ref inst, uint32_t fixed_args) {
  uint32_t mask = ir_literal(ir, inst, 0), offset_bits = ImageOperandsConstOffset | ImageOperandsOffset;
  if (!is_power_of_two(mask & offset_bits)) return 0;
  uint32_t at = fixed_args + count_ones(mask & (ImageOperandsConstOffset - 1)) + ((mask & ImageOperandsGrad) != 0);
  Ref offset = ir_arg(ir, inst, at);
  EvalValue value;
  uint64_t bits;
  if (!eval_value_of(ir, offset, &value)) return 0;
  mask &= ~offset_bits;
  if (!ir_splat_bits(ir, offset, &bits) || bits) {
    if (ir_literal(ir, inst, 0) & ImageOperandsConstOffset) return 0;
    ir_set_literal(ir, inst, 0, mask | ImageOperandsConstOffset);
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
  switch (ir_op(ir, inst)) {
    case OpAccessChain:
    case OpInBoundsAccessChain: return unwrap_indexes(ir, inst);
    case OpImageSampleImplicitLod:
    case OpImageSampleExplicitLod:
    case OpImageSampleProjImplicitLod:
    case OpImageSampleProjExplicitLod:
    case OpImageFetch:
    case OpImageRead:
    case OpImageSparseSampleImplicitLod:
    case OpImageSparseSampleExplicitLod:
    case OpImageSparseFetch:
    case OpImageSparseRead: return settle_offset(ir, inst, 2);
    case OpImageSampleDrefImplicitLod:
    case OpImageSampleDrefExplicitLod:
    case OpImageSampleProjDrefImplicitLod:
    case OpImageSampleProjDrefExplicitLod:
    case OpImageGather:
    case OpImageDrefGather:
    case OpImageSparseSampleDrefImplicitLod:
    case OpImageSparseSampleDrefExplicitLod:
    case OpImageSparseGather:
    case OpImageSparseDrefGather: return settle_offset(ir, inst, 3);
    default: return 0;
  }
}
