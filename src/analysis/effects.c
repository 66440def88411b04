#include "analysis/effects.h"

#include "analysis/memory.h"
#include "ir/attributes.h"

static Effects texel_effects(const Ir *ir, Ref inst, Effects effects) {
  uint32_t mask = texel_mask(ir, inst);
  if (mask & (ImageOperandsVolatileTexel | ImageOperandsMakeTexelVisible)) return OP_OPAQUE;
  Ref image = texel_image(ir, inst);
  if (ir_op(ir, image) == OpLoad && ir_has_flag(ir, pointer_root(ir, load_pointer(ir, image)), NODE_VOLATILE))
    effects |= OP_READS | OP_STAYS;
  return mask & ImageOperandsNonPrivateTexel ? effects | OP_READS : effects;
}

/* Breaking that promise is undefined behaviour, not just an undefined value. */
static bool promises_not_to_wrap(const Ir *ir, Ref inst) {
  return ir_has_decoration(ir, inst, DecorationNoSignedWrap) || ir_has_decoration(ir, inst, DecorationNoUnsignedWrap);
}

Effects effects_of(const Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  uint32_t traits = row_traits(ir_row(ir, inst));
  Effects effects = traits & OP_OPAQUE;
  if (!(traits & OP_ACCESSES))
    return node->flags & NODE_DECORATED && promises_not_to_wrap(ir, inst) ? effects | OP_GUARDED : effects;
  switch (node->op) {
    case OpLoad:
      if (load_mask(ir, inst) & MemoryAccessMakePointerVisible) return OP_OPAQUE;
      return access_is_volatile(ir, inst) ? effects | OP_STAYS : effects;
    case OpStore: return store_mask(ir, inst) & MemoryAccessMakePointerAvailable ? OP_OPAQUE : effects;
    case OpCopyMemory: return node->literal_count ? OP_OPAQUE : effects;
    default: return traits & OP_READS_TEXEL ? texel_effects(ir, inst, effects) : effects;
  }
}
