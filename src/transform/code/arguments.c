/* Passes a part of a variable to a function as HLSL does: copied into a new variable before the call, and back after
 * it.
 *
 * A logical pointer that is passed must name a whole variable. The copy does what the part did, since a callee may take
 * its parameters to alias nothing. Nothing is copied back from a callee that only reads: that store could race with
 * another invocation's. */
#include "ir/passage.h"
#include "transform/buffers/alignment.h"
#include "transform/code/code.h"
#include "transform/variables.h"

static bool may_write_through(Ir *ir, const Uses *uses, Ref parameter) {
  if (!ir_function(ir, ir_parent(ir, parameter))->blocks.count) return true;
  Words pointers = {0};
  vec_push(ir->scratch, pointers, parameter);
  ir_each (ir, pointer, pointers) {
    Span users = ir_users(uses, pointer);
    for (uint32_t i = 0; i < users.count; i++) {
      if (extends_pointer(ir, users.items[i], pointer)) {
        vec_push(ir->scratch, pointers, users.items[i]);
      } else if (ir_op(ir, users.items[i]) != OpLoad) {
        return true;
      }
    }
  }
  return false;
}

typedef struct Copier {
  Ir *ir;
  Uses uses;
  Marks copy_of; /* within one call: a pointer that is passed twice has one copy */
  Marks is_written;
  Map alignments;
} Copier;

static void copy_through(Copier *copier, Cursor *cursor, Ref target, Ref source) {
  Ir *ir = copier->ir;
  Ref type = ir_pointee(ir, source);
  bool reads_physical = ir_storage_class(ir, source) == StorageClassPhysicalStorageBuffer;
  bool writes_physical = ir_storage_class(ir, target) == StorageClassPhysicalStorageBuffer;
  uint32_t alignment = reads_physical || writes_physical ? least_alignment(ir, &copier->alignments, type) : 0;
  Span aligned = LIST(MemoryAccessAligned, alignment);
  Ref value = emit_like(cursor, source, KIN_DERIVED, OpLoad, type, LIST(source), reads_physical ? aligned : NONE);
  ir_emit(cursor, OpStore, 0, LIST(target, value), writes_physical ? aligned : NONE);
}

static bool needs_copy(const Ir *ir, Ref pointer, Ref parameter) {
  return ir_pointee(ir, pointer) && op_is_access_chain(ir_op(ir, behind_copies(ir, pointer))) &&
         ir_storage_class(ir, parameter) == StorageClassFunction &&
         ir_has_flag(ir, ir_type(ir, parameter), TYPE_LOGICAL_POINTER) &&
         ir_type_may_pass(ir, ir_pointee(ir, pointer), THROUGH_VARIABLE);
}

static bool is_written(Copier *copier, Ref parameter) {
  if (!is_marked(copier->is_written, parameter))
    set_mark(copier->is_written, parameter, may_write_through(copier->ir, &copier->uses, parameter));
  return mark_of(copier->is_written, parameter);
}

static bool copy_arguments(Copier *copier, Function *caller, Ref call) {
  Ir *ir = copier->ir;
  if (ir_op(ir, call_callee(ir, call)) != OpFunction) return false;
  const Words *parameters = &ir_function(ir, call_callee(ir, call))->parameters;
  Cursor before = ir_before(ir, call), after = ir_after(ir, call);
  bool changed = false;
  clear_marks(ir, &copier->copy_of);
  for (uint32_t i = 0; i < parameters->count; i++) {
    Ref pointer = ir_arg(ir, call, CALL_ARGUMENTS + i), copy = mark_of(copier->copy_of, pointer);
    if (!needs_copy(ir, pointer, parameters->items[i])) continue;
    if (!copy) {
      copy = ir_add_local(ir, caller, ir_pointee(ir, pointer));
      set_mark(copier->copy_of, pointer, copy);
      copy_through(copier, &before, copy, pointer);
    }
    if (is_written(copier, parameters->items[i]) && !root_is_read_only(ir, pointer_root(ir, pointer)) &&
        !add_mark(copier->copy_of, copy, true))
      copy_through(copier, &after, pointer, copy);
    ir_set_arg(ir, call, CALL_ARGUMENTS + i, copy);
    changed = true;
  }
  return changed;
}

bool copy_chain_arguments(Ir *ir) {
  Copier copier = {ir, ir_find_uses(ir, ir->scratch)};
  copier.copy_of = ir_new_marks(ir);
  copier.is_written = ir_new_marks(ir);
  bool changed = false;
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      if (ir_op(ir, inst) == OpFunctionCall) changed |= copy_arguments(&copier, ir_function(ir, function), inst);
  return changed;
}
