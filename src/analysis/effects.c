#include "analysis/effects.h"

#include "analysis/memory.h"
#include "ir/attributes.h"

/* A storage image that cannot be traced to its variable may be any. */
static bool image_may_be_volatile(const Ir *ir, Ref inst) {
  Ref image = texel_image(ir, inst), root = ir_op(ir, image) == OpLoad ? pointer_root(ir, load_pointer(ir, image)) : 0;
  bool is_traced = ir_op(ir, root) == OpVariable && ir_storage_class(ir, root) == StorageClassUniformConstant;
  return is_traced ? ir_has_flag(ir, root, NODE_VOLATILE) : ir_is(ir, inst, OP_READS);
}

static Effects texel_effects(const Ir *ir, Ref inst, Effects effects) {
  uint32_t mask = texel_mask(ir, inst);
  if (mask & (ImageOperandsVolatileTexel | ImageOperandsMakeTexelVisible)) return OP_OPAQUE;
  if (ir->qualifiers & NODE_VOLATILE && image_may_be_volatile(ir, inst)) effects |= OP_READS | OP_STAYS;
  return mask & ImageOperandsNonPrivateTexel ? effects | OP_READS : effects;
}

static bool promises_uniformity(const Ir *ir, Ref inst) {
  return ir_has_decoration(ir, inst, DecorationUniform) || ir_has_decoration(ir, inst, DecorationUniformId);
}

/* Such a promise holds only where the instruction runs, and to break it is undefined behaviour. */
static bool makes_promise(const Ir *ir, Ref inst) {
  return ir_has_decoration(ir, inst, DecorationNoSignedWrap) || ir_has_decoration(ir, inst, DecorationNoUnsignedWrap) ||
         promises_uniformity(ir, inst);
}

Effects effects_of(const Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  uint32_t traits = row_traits(ir_row(ir, inst));
  Effects effects = traits & OP_OPAQUE;
  if (node->flags & NODE_DECORATED && makes_promise(ir, inst)) effects |= OP_GUARDED;
  if (!(traits & OP_ACCESSES)) return effects;
  switch (node->op) {
    case OpLoad:
      if (load_mask(ir, inst) & MemoryAccessMakePointerVisible) return OP_OPAQUE;
      return access_is_volatile(ir, inst) ? effects | OP_STAYS : effects;
    case OpStore: return store_mask(ir, inst) & MemoryAccessMakePointerAvailable ? OP_OPAQUE : effects;
    case OpCopyMemory: return node->literal_count ? OP_OPAQUE : effects;
    default: return traits & OP_READS_TEXEL ? texel_effects(ir, inst, effects) : effects;
  }
}

bool is_convergent(const Ir *ir, Ref inst) {
  /* A cooperative matrix is spread over its invocations, which must all take part in whatever is done with it. */
  uint32_t kind = ir_op(ir, ir_type(ir, inst));
  return has_effects(ir, inst, OP_CONVERGENT) || kind == OpTypeCooperativeMatrixKHR ||
         kind == OpTypeCooperativeMatrixNV || needs_uniform_index(ir, inst) || promises_uniformity(ir, inst);
}
