/* Removes the derivatives and control barriers that the module's one stage cannot run. Their results become zero.
 *
 * Needs: entry points of one stage, and no linkage, so that the stage of every function is known.
 * The input is invalid, and has no meaning to keep; each removal gets a warning. */
#include "transform/code/code.h"
#include "transform/variables.h"

static bool has_derivatives(const Ir *ir, uint32_t model) {
  ir_each (ir, mode, ir->modes)
    if (mode_kind(ir, mode) == ExecutionModeDerivativeGroupQuadsKHR ||
        mode_kind(ir, mode) == ExecutionModeDerivativeGroupLinearKHR)
      return true;
  return model == ExecutionModelFragment;
}

static bool has_control_barriers(const Ir *ir, uint32_t model) {
  return ir->version >= 0x10300 || model == ExecutionModelTessellationControl || model == ExecutionModelGLCompute ||
         model == ExecutionModelTaskNV || model == ExecutionModelMeshNV;
}

static void warn_of_removal(Ir *ir, Ref inst, uint32_t model) {
  const char *file, *where = "";
  uint32_t line;
  if (ir_source_position(ir, inst, &file, &line)) where = arena_printf(ir->scratch, " at %s:%u", file, line);
  job_report(ir->job, SPRY_SEVERITY_WARNING, "removed an %s%s, which the %s stage cannot run",
             opcode_name(ir_op(ir, inst)), where, grammar_name(KindExecutionModel, model));
}

bool replace_invalid_instructions(Ir *ir) {
  /* A library's functions may end up in any stage. */
  if (ir_has_capability(ir, CapabilityLinkage)) return false;
  uint32_t model = ExecutionModelKernel, count = 0;
  ir_each (ir, entry_point, ir->entry_points) {
    if (count++ && model != entry_point_model(ir, entry_point)) return false;
    model = entry_point_model(ir, entry_point);
  }
  if (model == ExecutionModelKernel) return false;
  bool derivatives = has_derivatives(ir, model), barriers = has_control_barriers(ir, model), changed = false;
  Words insts = instructions_in_order(ir);
  ir_each (ir, inst, insts) {
    uint32_t op = ir_op(ir, inst);
    if (op == OpControlBarrier ? barriers : derivatives || !opcode_takes_derivatives(op)) continue;
    warn_of_removal(ir, inst, model);
    if (ir_type(ir, inst)) ir_replace(ir, inst, ir_null(ir, ir_type(ir, inst)));
    ir_remove(ir, inst);
    changed = true;
  }
  return changed;
}
