/* Gives NonUniform to the operands on which Vulkan wants it: the pointer, image or sampled image through which a
 * descriptor is accessed.
 *
 * Needs: CFG. Keeps: CFG.
 * A front end can mark only what it sees derived from a marked index. Once a variable or a call in between is gone, the
 * rest of the way shows. The decoration only tells the driver to assume less, so to add it is always right. */
#include "analysis/memory.h"
#include "opt/passes.h"

static bool leads_to_descriptor(const Ir *ir, Ref value) {
  Ref type = ir_type(ir, value);
  if (!ir_is_pointer_type(ir, type)) return ir_has_flag(ir, type, TYPE_OPAQUE);
  uint32_t storage_class = pointer_type_storage_class(ir, type);
  return holds_bound_handles(storage_class) || storage_class == StorageClassUniform ||
         storage_class == StorageClassStorageBuffer || storage_class == StorageClassImage;
}

static bool derives_from_non_uniform(const Ir *ir, Ref inst) {
  Span indexes = descriptor_indexes(ir, inst), args = ir_args(ir, inst);
  for (uint32_t i = 0; i < indexes.count; i++)
    if (ir_has_flag(ir, indexes.items[i], NODE_NON_UNIFORM)) return true;
  for (uint32_t i = 0; i < args.count; i++)
    if (ir_has_flag(ir, args.items[i], NODE_NON_UNIFORM) && leads_to_descriptor(ir, args.items[i])) return true;
  return false;
}

bool spread_non_uniform(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!ir->has_non_uniform) return false;
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    if (ir_has_flag(ir, inst, NODE_NON_UNIFORM) || !leads_to_descriptor(ir, inst) ||
        !derives_from_non_uniform(ir, inst))
      continue;
    ir_decorate(ir, inst, DecorationNonUniform, NONE);
    changed = true;
  }
  return changed;
}
