/* Changes what a module declares about itself: its version, execution modes and function controls.
 *
 * DontInline is a hint, so it can always go. Maximal reconvergence only narrows what a driver may do, but it forbids
 * some shapes of control flow; adding it needs the CFG to look for those, and refuses a module that has one. */
#include "grammar/target.h"
#include "ir/uses.h"
#include "transform/module/module.h"

void require_spirv_1_3(Ir *ir, const char *needed_by) {
  if (ir->version >= 0x10300) return;
  const Target *target = job_target(ir->job);
  if (target->spirv_version < 0x13)
    job_fail(ir->job, SPRY_ERROR_REFUSED, "%s needs SPIR-V 1.3, which the target %s does not take", needed_by,
             target->name);
  ir->version = 0x10300;
}

Words functions_of_models(Ir *ir, Span models) {
  Words roots = {0};
  ir_each (ir, entry_point, ir->entry_points)
    for (uint32_t i = 0; i < models.count; i++)
      if (entry_point_model(ir, entry_point) == models.items[i])
        vec_push(ir->scratch, roots, entry_point_function(ir, entry_point));
  return ir_call_order(ir, ir->scratch, span_of(roots));
}

bool remove_dont_inline(Ir *ir) {
  ir_each (ir, function, ir->functions) ir_function(ir, function)->control &= ~(uint32_t)FunctionControlDontInline;
  return true;
}

static void check_repacking(Ir *ir, Ref function) {
  ir_each_inst_of (ir, inst, ir_function(ir, function))
    if (opcode_repacks_invocations(ir_op(ir, inst)))
      job_fail(ir->job, SPRY_ERROR_REFUSED, "Vulkan forbids maximal reconvergence in an entry point that uses %s",
               opcode_name(ir_op(ir, inst)));
}

/* Under maximal reconvergence, paths may meet only where the structure says that they do. */
static void check_reconvergence(Ir *ir, Function *function) {
  require_cfg(ir, function);
  ir_each (ir, label, function->blocks) {
    const Block *block = ir_block(ir, label);
    Ref branch = block->last;
    if (ir_op(ir, branch) == OpBranchConditional && conditional_if_true(ir, branch) == conditional_if_false(ir, branch))
      job_fail(ir->job, SPRY_ERROR_REFUSED,
               "maximal reconvergence forbids the branch of block %%%u, whose two targets are the same",
               ir_node(ir, label)->id);
    bool may_join = block->pred_count < 2 || block->merge_of || block->continue_of || block->continue_target;
    for (uint32_t i = 0; i < block->pred_count && !may_join; i++)
      may_join = ir_op(ir, ir_terminator(ir, block->preds[i])) == OpSwitch;
    if (!may_join)
      job_fail(ir->job, SPRY_ERROR_REFUSED,
               "maximal reconvergence forbids paths to meet at block %%%u, which is no merge block, continue target, "
               "loop header or case",
               ir_node(ir, label)->id);
  }
}

void modify_reconvergence(Ir *ir, const char *value) {
  const char *extension = "SPV_KHR_maximal_reconvergence";
  bool adds = strcmp(value, "add") == 0;
  if (!adds && strcmp(value, "remove") != 0)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--modify-maximal-reconvergence takes 'add' or 'remove', not '%s'", value);
  Marks has_mode = ir_new_marks(ir);
  ir_each (ir, mode, ir->modes) {
    if (mode_kind(ir, mode) != ExecutionModeMaximallyReconvergesKHR) continue;
    set_mark(has_mode, mode_function(ir, mode), true);
    if (!adds) ir_remove(ir, mode);
  }
  if (!adds) {
    ir_remove_extension(ir, extension);
    return;
  }
  Words changed = {0};
  ir_each (ir, entry_point, ir->entry_points) {
    Ref function = entry_point_function(ir, entry_point);
    if (mark_of(has_mode, function)) continue;
    if (!ir_is_structured(ir))
      job_fail(ir->job, SPRY_ERROR_REFUSED, "maximal reconvergence needs a module with the Shader capability");
    set_mark(has_mode, function, true);
    vec_push(ir->scratch, changed, function);
    Ref mode = ir_make(ir, OpExecutionMode, 0, LIST(function), LIST(ExecutionModeMaximallyReconvergesKHR));
    vec_push(ir->arena, ir->modes, mode);
    ir_add_extension(ir, extension);
  }
  Words functions = ir_call_order(ir, ir->scratch, span_of(changed));
  ir_each (ir, function, functions) {
    check_reconvergence(ir, ir_function(ir, function));
    if (job_target(ir->job)->client == CLIENT_VULKAN) check_repacking(ir, function);
  }
}
