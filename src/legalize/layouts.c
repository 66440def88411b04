/* Gives a type without offsets and strides to each Function or Private variable that has them, as Vulkan demands from
 * SPIR-V 1.5 on. DXC declares a local copy of a ConstantBuffer with the buffer's own type.
 *
 * Needs locals promoted, since one that goes away needs no new type, and fix_pointer_types afterwards, which converts
 * what is loaded and stored. Nothing outside the shader sees this memory, so its layout has no meaning. */
#include "grammar/target.h"
#include "legalize/legalize.h"
#include "opt/locals.h"

enum { MAX_LAYOUT_DEPTH = 32 };

/* A type that lies deeper stays, for the validator to refuse. */
static Ref without_layout(Ir *ir, Map *twins, Ref type, uint32_t depth) {
  uint32_t op = ir_op(ir, type), count = ir_arg_count(ir, type);
  if (!ir_has_flag(ir, type, TYPE_LAID_OUT) || (op != OpTypeStruct && op != OpTypeArray) || depth == MAX_LAYOUT_DEPTH)
    return type;
  Ref twin = map_get(twins, type);
  if (twin) return twin;
  /* A pointer among its parts may have a stride, and is allowed to. */
  bool differs = ir_has_flag(ir, type, NODE_BLOCK | NODE_BUFFER_BLOCK) ||
                 ir_has_decoration(ir, type, DecorationArrayStride) ||
                 ir_find_decoration(ir, type, 0, DecorationOffset);
  Ref *parts = arena_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) {
    parts[i] = without_layout(ir, twins, ir_arg(ir, type, i), depth + 1);
    differs |= parts[i] != ir_arg(ir, type, i);
  }
  twin = differs ? (op == OpTypeArray ? ir_intern : ir_add_global)(ir, op, 0, (Span){parts, count}, NONE) : type;
  map_put(ir->scratch, twins, type, twin);
  return twin;
}

static bool drop_layout(Ir *ir, Map *twins, Ref variable) {
  if (ir_op(ir, variable) != OpVariable || variable_initializer(ir, variable)) return false;
  Ref type = without_layout(ir, twins, ir_pointee(ir, variable), 0);
  if (type == ir_pointee(ir, variable)) return false;
  ir_node(ir, variable)->type = ir_pointer_type(ir, ir_storage_class(ir, variable), type);
  return true;
}

bool drop_private_layouts(Ir *ir) {
  if (ir->version < 0x10500 || job_target(ir->job)->client != CLIENT_VULKAN) return false;
  Map twins = {0};
  bool changed = false;
  ir_each (ir, global, ir->globals)
    if (ir_op(ir, global) == OpVariable && ir_storage_class(ir, global) == StorageClassPrivate)
      changed |= drop_layout(ir, &twins, global);
  ir_each (ir, ref, ir->functions)
    if (ir_function(ir, ref)->blocks.count)
      ir_each_local (ir, variable, ir_function(ir, ref)) changed |= drop_layout(ir, &twins, variable);
  return changed;
}
