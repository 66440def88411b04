/* Makes volatile the built-ins that can change under a shader, as Vulkan demands: by a decoration, or under the Vulkan
 * memory model, which has none, on each read.
 *
 * A pointer to an input cannot be passed or stored, so every read leads back to its variable. Another stage that shares
 * the variable or a function reads it as volatile too, which only forbids optimizations. */
#include "analysis/memory.h"
#include "transform/module/module.h"

static bool contains(Span span, uint32_t value) {
  for (uint32_t i = 0; i < span.count; i++)
    if (span.items[i] == value) return true;
  return false;
}

static bool is_one_of(const Ir *ir, Ref variable, Span built_ins) {
  uint32_t built_in;
  return ir_decoration_value(ir, variable, DecorationBuiltIn, &built_in) && contains(built_ins, built_in);
}

/* A copy's second mask, if it has one, is the source's. */
static void make_read_volatile(Ir *ir, Ref inst) {
  uint32_t count = ir_literals(ir, inst).count, second = access_mask(ir, inst) & MemoryAccessAligned ? 2 : 1;
  uint32_t at = second < count ? second : 0;
  if (count) {
    ir_set_literal(ir, inst, at, ir_literal(ir, inst, at) | MemoryAccessVolatile);
  } else {
    ir_rewrite(ir, inst, ir_op(ir, inst), ir_args(ir, inst), LIST(MemoryAccessVolatile));
  }
}

static void spread(Ir *ir, Span models, Span built_ins) {
  if (ir->memory_model != MemoryModelVulkan) {
    ir_each (ir, entry_point, ir->entry_points) {
      if (!contains(models, entry_point_model(ir, entry_point))) continue;
      for (uint32_t i = ENTRY_POINT_VARIABLES; i < ir_arg_count(ir, entry_point); i++) {
        Ref variable = ir_arg(ir, entry_point, i);
        if (is_one_of(ir, variable, built_ins) && !ir_has_decoration(ir, variable, DecorationVolatile))
          ir_decorate(ir, variable, DecorationVolatile, NONE);
      }
    }
    return;
  }
  Words functions = functions_of_models(ir, models);
  ir_each (ir, function, functions) {
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      uint32_t op = ir_op(ir, inst);
      if (op != OpLoad && op != OpCopyMemory) continue;
      if (is_one_of(ir, pointer_root(ir, op == OpLoad ? load_pointer(ir, inst) : copy_source(ir, inst)), built_ins))
        make_read_volatile(ir, inst);
    }
  }
}

bool spread_volatile(Ir *ir) {
  spread(
      ir,
      LIST(ExecutionModelRayGenerationKHR, ExecutionModelClosestHitKHR, ExecutionModelMissKHR,
           ExecutionModelIntersectionKHR, ExecutionModelCallableKHR),
      LIST(BuiltInSMIDNV, BuiltInWarpIDNV, BuiltInSubgroupSize, BuiltInSubgroupLocalInvocationId, BuiltInSubgroupEqMask,
           BuiltInSubgroupGeMask, BuiltInSubgroupGtMask, BuiltInSubgroupLeMask, BuiltInSubgroupLtMask));
  spread(ir, LIST(ExecutionModelIntersectionKHR), LIST(BuiltInRayTmaxKHR));
  if (ir->version >= 0x10600) spread(ir, LIST(ExecutionModelFragment), LIST(BuiltInHelperInvocation));
  return true;
}
