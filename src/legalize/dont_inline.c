/* Decides where DontInline must give way. It is a hint, and the other steps see one function at a time, so a call that
 * stays can keep a module from becoming legal.
 *
 * Needs the other calls inlined, and locals promoted. Only hints change, so results cannot. */
#include "analysis/memory.h"
#include "legalize/choice.h"
#include "legalize/legalize.h"

bool has_dont_inline(const Ir *ir) {
  ir_each (ir, function, ir->functions)
    if (ir_function(ir, function)->control & FunctionControlDontInline) return true;
  return false;
}

/* A call cannot be repeated under a branch, since the callee may take derivatives or meet a barrier. */
bool allow_inlining(Ir *ir, bool of_all) {
  Handles handles = begin_handles(ir);
  bool changed = false;
  ir_each (ir, ref, ir->functions) {
    Function *function = ir_function(ir, ref);
    bool must_inline = of_all;
    for (uint32_t i = 0; i < ir_arg_count(ir, function->signature); i++)
      must_inline |= holds_handle(&handles, ir_arg(ir, function->signature, i));
    if (!must_inline || !(function->control & FunctionControlDontInline)) continue;
    function->control &= ~(uint32_t)FunctionControlDontInline;
    changed = true;
  }
  return changed;
}

static bool passes_illegal_pointer(const Ir *ir, Ref call) {
  if (ir_op(ir, call_callee(ir, call)) != OpFunction) return false;
  const Words *parameters = &ir_function(ir, call_callee(ir, call))->parameters;
  for (uint32_t i = 0; i < parameters->count; i++) {
    Ref argument = ir_arg(ir, call, CALL_ARGUMENTS + i);
    if (!ir_is_pointer_type(ir, ir_type(ir, argument))) continue;
    bool is_row =
        is_nested_descriptor_array(ir, pointer_root(ir, argument)) && ir_is_array_type(ir, ir_pointee(ir, argument));
    if (is_row || ir_type(ir, argument) != ir_type(ir, parameters->items[i]) || !ir_pointer_may_be_passed(ir, argument))
      return true;
  }
  return false;
}

/* join_ray_queries removes only the copies between variables of one function. */
static bool moves_ray_query(Handles *handles, Ref inst) {
  const Ir *ir = handles->ir;
  uint32_t op = ir_op(ir, inst);
  if (op != OpLoad && op != OpStore && op != OpCopyMemory && op != OpFunctionCall) return false;
  Ref pointer = access_pointer(ir, inst), source = op == OpCopyMemory ? copy_source(ir, inst) : pointer;
  Ref type = op == OpFunctionCall ? ir_type(ir, inst) : ir_pointee(ir, pointer);
  if (ir_op(ir, type) == OpTypeRayQueryKHR) return !is_local_variable(ir, pointer) || !is_local_variable(ir, source);
  bool is_aggregate = ir_op(ir, type) == OpTypeStruct || ir_op(ir, type) == OpTypeArray;
  return is_aggregate && ir_has_flag(ir, type, TYPE_OPAQUE) && !handles->images_are_values &&
         !holds_handle(handles, type);
}

static bool may_come_through_call(const Ir *ir, Ref value) {
  uint32_t op = ir_op(ir, value);
  if (op != OpVariable) return op == OpFunctionParameter || op == OpFunctionCall;
  return ir_storage_class(ir, value) == StorageClassFunction || ir_storage_class(ir, value) == StorageClassPrivate;
}

/* Whether any value on the stack is made from one that another function may have given. */
static bool comes_from_elsewhere(Ir *ir, Words stack) {
  Marks seen = ir_new_marks(ir);
  while (stack.count) {
    Ref value = vec_pop(stack);
    if (may_come_through_call(ir, value)) return true;
    if (ir_is_in_block(ir, value) && !add_mark(seen, value, true))
      words_append(ir->scratch, &stack, ir_args(ir, value).items, ir_arg_count(ir, value));
  }
  return false;
}

bool is_kept_illegal_by_calls(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Handles handles = begin_handles(ir);
  bool has_ray_queries = ir_has_capability(ir, CapabilityRayQueryKHR);
  Words to_trace = {0};
  ir_each_inst_of (ir, inst, function) {
    if (ir_op(ir, inst) == OpFunctionCall && passes_illegal_pointer(ir, inst)) return true;
    if (has_ray_queries && moves_ray_query(&handles, inst)) return true;
    Ref interpolant = stray_interpolant(ir, inst), operand = interpolant ? interpolant : restricted_offset(ir, inst);
    if (operand) vec_push(ir->scratch, to_trace, operand);
  }
  return comes_from_elsewhere(ir, to_trace);
}
