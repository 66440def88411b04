#include "analysis/workgroup.h"

#include "ir/attributes.h"
#include "ir/types.h"

static void raise_workgroup_limit(WorkgroupLimits *limits, uint32_t axis, uint64_t size) {
  limits->sizes[axis] = size && size < UINT32_MAX ? MAX(limits->sizes[axis], (uint32_t)size) : UINT32_MAX;
}

static void raise_workgroup_limits(const Ir *ir, WorkgroupLimits *limits, Span constants) {
  for (uint32_t axis = 0; axis < WORKGROUP_AXES; axis++) {
    uint64_t size;
    bool is_known = axis < constants.count && ir_constant_bits(ir, constants.items[axis], &size);
    raise_workgroup_limit(limits, axis, is_known ? size : 0);
  }
}

/* The WorkgroupSize constant overrides the modes. Both count here, since a later pass may remove it. */
static void find_workgroup_limits(Ir *ir, WorkgroupLimits *limits) {
  *limits = (WorkgroupLimits){{1, 1, 1}};
  bool has_constant = false, is_open = ir_has_capability(ir, CapabilityLinkage);
  ir_each (ir, global, ir->globals) {
    uint32_t built_in;
    if (!ir_has_flag(ir, global, NODE_BUILT_IN) || !ir_decoration_value(ir, global, DecorationBuiltIn, &built_in) ||
        built_in != BuiltInWorkgroupSize)
      continue;
    bool has_parts = ir_op(ir, global) == OpConstantComposite || ir_op(ir, global) == OpSpecConstantComposite;
    raise_workgroup_limits(ir, limits, has_parts ? ir_args(ir, global) : NONE);
    has_constant = true;
  }
  Map is_sized = {0};
  ir_each (ir, mode, ir->modes) {
    if (mode_kind(ir, mode) == ExecutionModeLocalSizeId) {
      raise_workgroup_limits(ir, limits, mode_operands(ir, mode));
    } else if (mode_kind(ir, mode) == ExecutionModeLocalSize) {
      for (uint32_t axis = 0; axis < WORKGROUP_AXES; axis++)
        raise_workgroup_limit(limits, axis, ir_literal(ir, mode, MODE_KIND + 1 + axis));
    } else {
      continue;
    }
    map_put(ir->scratch, &is_sized, mode_function(ir, mode), true);
  }
  ir_each (ir, entry_point, ir->entry_points)
    is_open |= !has_constant && entry_point_model(ir, entry_point) > ExecutionModelFragment &&
               !map_get(&is_sized, entry_point_function(ir, entry_point));
  if (is_open) raise_workgroup_limits(ir, limits, NONE);
}

uint32_t largest_workgroup_size(Ir *ir, WorkgroupLimits *limits, uint32_t axis) {
  if (!limits->sizes[0]) find_workgroup_limits(ir, limits);
  return limits->sizes[axis];
}
