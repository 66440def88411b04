/* A logical pointer that is passed to a function must name a whole variable. This passes a part of one as HLSL does:
 * copied into a new variable before the call, and back after it. */
#include "analysis/memory.h"
#include "transform/module/module.h"

static bool is_part_of_variable(const Ir *ir, Ref pointer) {
  while (ir_op(ir, pointer) == OpCopyObject) pointer = ir_arg(ir, pointer, 0);
  return op_is_access_chain(ir_op(ir, pointer));
}

static void copy_through(Cursor *cursor, Ref target, Ref source) {
  Ref value = ir_emit(cursor, OpLoad, ir_pointee(cursor->ir, source), LIST(source), NONE);
  ir_emit(cursor, OpStore, 0, LIST(target, value), NONE);
}

static bool copy_arguments(Ir *ir, Function *caller, Ref call) {
  Ref callee = ir_arg(ir, call, 0);
  if (ir_op(ir, callee) != OpFunction) return false;
  const Words *parameters = &ir_function(ir, callee)->parameters;
  Cursor before = ir_before(ir, call), after = ir_after(ir, call);
  bool changed = false;
  Marks copy_of = ir_new_marks(ir); /* a pointer that is passed twice has one copy */
  for (uint32_t i = 0; i < parameters->count; i++) {
    Ref parameter = parameters->items[i], pointer = ir_arg(ir, call, i + 1), type = ir_pointee(ir, pointer);
    if (!type || !is_part_of_variable(ir, pointer) || ir_storage_class(ir, parameter) != StorageClassFunction ||
        !ir_has_flag(ir, ir_type(ir, parameter), TYPE_LOGICAL_POINTER))
      continue;
    if (!mark_of(copy_of, pointer)) {
      Ref copy = ir_add_local(ir, caller, type);
      set_mark(copy_of, pointer, copy);
      copy_through(&before, copy, pointer);
      if (!root_is_read_only(ir, pointer_root(ir, pointer))) copy_through(&after, pointer, copy);
    }
    ir_set_arg(ir, call, i + 1, mark_of(copy_of, pointer));
    changed = true;
  }
  release_last_marks(ir);
  return changed;
}

bool copy_chain_arguments(Ir *ir) {
  bool changed = false;
  ir_each (ir, function, ir->functions)
    each_inst_of_function (ir, inst, function)
      if (ir_op(ir, inst) == OpFunctionCall) changed |= copy_arguments(ir, ir_function(ir, function), inst);
  return changed;
}
