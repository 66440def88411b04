/* Gives each image the type of the descriptor that it was loaded from. For [[vk::image_format]], DXC puts the format on
 * the variable alone, and loads, passes and stores the image as the type that its texels imply.
 *
 * The declared types agree with each other, so the other steps can move such an image about as it is. This comes last,
 * when only copies and combinations are left between a load and its uses. No instruction's result type depends on the
 * format, so those uses stay valid. */
#include "legalize/legalize.h"

static bool is_image_type(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypeImage || ir_op(ir, type) == OpTypeSampledImage;
}

/* The type of all that a copy, phi or select may give; 0 if they differ, or none has changed. */
static Ref common_image_type(const Ir *ir, Marks retyped, Ref inst) {
  Ref type = 0;
  bool has_changed = false;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (!is_image_type(ir, ir_type(ir, arg))) continue;
    if (type && type != ir_type(ir, arg)) return 0;
    type = ir_type(ir, arg);
    has_changed |= mark_of(retyped, arg);
  }
  return has_changed ? type : 0;
}

/* 0 if the instruction is to keep its type. */
static Ref true_image_type(Ir *ir, Marks retyped, Ref inst) {
  if (ir_op(ir, inst) == OpLoad) {
    Ref pointer = load_pointer(ir, inst);
    return ir_storage_class(ir, pointer) == StorageClassUniformConstant ? ir_pointee(ir, pointer) : 0;
  }
  Ref source = common_image_type(ir, retyped, inst);
  if (!source) return 0;
  switch (ir_op(ir, inst)) {
    case OpSampledImage: return ir_intern(ir, OpTypeSampledImage, 0, LIST(source), NONE);
    case OpImage: return sampled_image_type_image(ir, source);
    case OpCopyObject:
    case OpPhi:
    case OpSelect: return source;
    default: return 0;
  }
}

bool fix_image_types(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Marks retyped = ir_new_marks(ir);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    Ref declared = ir_type(ir, inst), type = is_image_type(ir, declared) ? true_image_type(ir, retyped, inst) : 0;
    if (type == declared || !type || ir_op(ir, type) != ir_op(ir, declared)) continue;
    ir_node(ir, inst)->type = type;
    set_mark(retyped, inst, changed = true);
  }
  return changed;
}
