/* Brings every way to choose a handle into one form: a local variable, read and written one handle at a time.
 *
 * A phi becomes a store at the end of each predecessor, and the copy or select of an aggregate those of its parts. The
 * result of a select is only stored: no branch could take its place, since its condition may be poison. Each load then
 * gives what the original instruction gave. */
#include "analysis/memory.h"
#include "legalize/choice.h"
#include "opt/gpu.h"

static bool is_choice(Handles *handles, Ref inst) {
  const Node *node = ir_node(handles->ir, inst);
  if (node->op == OpVariable) return holds_handle(handles, ir_pointee(handles->ir, inst));
  return (node->op == OpPhi || node->op == OpSelect) && holds_handle(handles, node->type);
}

bool has_choices(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Handles handles = begin_handles(ir);
  ir_each_inst_of (ir, inst, function)
    if (is_choice(&handles, inst)) return true;
  return false;
}

static Ref stand_in_for(Ir *ir, Function *function, Ref value) {
  Ref variable = ir_add_local(ir, function, ir_type(ir, value));
  ir_node(ir, variable)->place = ir_node(ir, value)->place;
  if (ir_name(ir, value)) ir_set_name(ir, variable, ir_name(ir, value));
  return variable;
}

static void store_at_end(Ir *ir, Ref block, Ref variable, Ref value) {
  Cursor cursor = ir_before(ir, ir_terminator(ir, block));
  ir_emit(&cursor, OpStore, 0, LIST(variable, value), NONE);
}

static void spill_phi(Ir *ir, Function *function, Ref phi) {
  Ref variable = stand_in_for(ir, function, phi);
  Cursor cursor = ir_after(ir, phi);
  Ref load = ir_emit(&cursor, OpLoad, ir_type(ir, phi), LIST(variable), NONE);
  for (uint32_t i = 0; i < phi_count(ir, phi); i++)
    if (ir_block(ir, phi_pred_at(ir, phi, i))->reachable)
      store_at_end(ir, phi_pred_at(ir, phi, i), variable, phi_value_at(ir, phi, i));
  ir_replace(ir, phi, load);
}

bool spill_selects(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Handles handles = begin_handles(ir);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    if (ir_op(ir, inst) != OpSelect || !is_handle(&handles, ir_type(ir, inst))) continue;
    Ref variable = stand_in_for(ir, function, inst);
    Cursor cursor = ir_before(ir, inst);
    Ref select = ir_emit(&cursor, OpSelect, ir_type(ir, inst), ir_args(ir, inst), NONE);
    ir_emit(&cursor, OpStore, 0, LIST(variable, select), NONE);
    ir_rewrite(ir, inst, OpLoad, LIST(variable), NONE);
    changed = true;
  }
  return changed;
}

/* ---- Aggregates ---- */

typedef struct Copier {
  Handles *handles;
  Cursor cursor;
  Ref variable;
  uint32_t parts;
} Copier;

static uint32_t parts_to_copy(Copier *copier, Ref type) {
  Ir *ir = copier->handles->ir;
  if (is_handle(copier->handles, type) || !holds_handle(copier->handles, type)) return 0;
  uint32_t count = ir_part_count(ir, type);
  if (!count)
    refuse_variable(ir, copier->variable, copier->cursor.before, "it is an array of resources of unknown length");
  if (count > MAX_HANDLES - copier->parts)
    refuse_variable(ir, copier->variable, copier->cursor.before, "it is copied whole, and has more than %u parts",
                    MAX_HANDLES);
  copier->parts += count;
  return count;
}

static Ref emit_part(Copier *copier, Ref value, uint32_t index) {
  Ir *ir = copier->handles->ir;
  Ref type = ir_part_type(ir, ir_type(ir, value), index);
  return ir_emit(&copier->cursor, OpCompositeExtract, type, LIST(value), LIST(index));
}

/* These three recurse no deeper than holds_handle allows. */
static Ref load_parts(Copier *copier, Ref pointer) {
  Ir *ir = copier->handles->ir;
  Ref type = ir_pointee(ir, pointer);
  uint32_t count = parts_to_copy(copier, type);
  if (!count) return ir_emit(&copier->cursor, OpLoad, type, LIST(pointer), NONE);
  Ref *parts = arena_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) parts[i] = load_parts(copier, emit_part_pointer(&copier->cursor, pointer, i));
  return ir_emit(&copier->cursor, OpCompositeConstruct, type, (Span){parts, count}, NONE);
}

static void store_parts(Copier *copier, Ref pointer, Ref value) {
  Ir *ir = copier->handles->ir;
  Ref type = ir_pointee(ir, pointer);
  uint32_t count = parts_to_copy(copier, type);
  if (!count) ir_emit(&copier->cursor, OpStore, 0, LIST(pointer, value), NONE);
  for (uint32_t i = 0; i < count; i++) {
    Ref part = emit_part(copier, value, i);
    store_parts(copier, emit_part_pointer(&copier->cursor, pointer, i), part);
  }
}

static Ref select_parts(Copier *copier, Ref condition, Ref if_true, Ref if_false) {
  Ir *ir = copier->handles->ir;
  Ref type = ir_type(ir, if_true);
  uint32_t count = parts_to_copy(copier, type);
  if (!count) {
    condition = emit_condition_for(&copier->cursor, condition, type);
    return ir_emit(&copier->cursor, OpSelect, type, LIST(condition, if_true, if_false), NONE);
  }
  Ref *parts = arena_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) {
    Ref true_part = emit_part(copier, if_true, i), false_part = emit_part(copier, if_false, i);
    parts[i] = select_parts(copier, condition, true_part, false_part);
  }
  return ir_emit(&copier->cursor, OpCompositeConstruct, type, (Span){parts, count}, NONE);
}

static void select_by_parts(Handles *handles, Ref select) {
  Ir *ir = handles->ir;
  if (is_handle(handles, ir_type(ir, select))) return;
  Copier copier = {handles, ir_before(ir, select), select};
  ir_replace(
      ir, select,
      select_parts(&copier, select_condition(ir, select), select_if_true(ir, select), select_if_false(ir, select)));
}

static bool copy_by_parts(Handles *handles, Ref inst) {
  Ir *ir = handles->ir;
  uint32_t op = ir_op(ir, inst);
  if (op != OpLoad && op != OpStore && op != OpCopyMemory) return false;
  Ref pointer = access_pointer(ir, inst), type = ir_pointee(ir, pointer);
  Copier copier = {handles, ir_before(ir, inst), pointer_root(ir, pointer)};
  if (!holds_handle(handles, type) || !is_local_variable(ir, copier.variable)) return false;
  if (op != OpCopyMemory && is_handle(handles, type)) return false;
  if (op == OpLoad) {
    ir_replace(ir, inst, load_parts(&copier, pointer));
    return true;
  }
  if (op == OpCopyMemory && !ir_pointee(ir, copy_source(ir, inst))) return false;
  Ref value = op == OpStore ? store_value(ir, inst) : load_parts(&copier, copy_source(ir, inst));
  copier.parts = 0;
  store_parts(&copier, pointer, value);
  ir_remove(ir, inst);
  return true;
}

static void store_initializer(Ir *ir, Ref variable) {
  Cursor cursor = ir_after(ir, variable);
  ir_emit(&cursor, OpStore, 0, LIST(variable, variable_initializer(ir, variable)), NONE);
  ir_rewrite(ir, variable, OpVariable, NONE, ir_literals(ir, variable));
}

/* Marks the variables that are written. */
static Marks mark_written(Ir *ir, const Function *function) {
  Marks written = ir_new_marks(ir);
  ir_each_inst_of (ir, inst, function)
    if (ir_op(ir, inst) == OpStore) set_mark(written, pointer_root(ir, store_pointer(ir, inst)), true);
  return written;
}

/* A pointer into an image that is never set is valid as it is, so it stays. */
static bool load_texel_image(Ir *ir, Marks written, Ref inst) {
  Ref pointer = ir_op(ir, inst) == OpImageTexelPointer ? texel_pointer_image(ir, inst) : 0;
  Ref root = pointer_root(ir, pointer);
  if (!ir_pointee(ir, pointer) || !is_local_variable(ir, root) || !mark_of(written, root)) return false;
  Cursor cursor = ir_before(ir, inst);
  ir_set_arg(ir, inst, TEXEL_POINTER_IMAGE, ir_emit(&cursor, OpLoad, ir_pointee(ir, pointer), LIST(pointer), NONE));
  return true;
}

/* An untyped pointer, as into a heap, takes the untyped form of the instruction. */
static void set_texel_descriptor(Ir *ir, Ref inst, Ref pointer) {
  Ref image_type = ir_type(ir, texel_pointer_image(ir, inst));
  ir_set_arg(ir, inst, TEXEL_POINTER_IMAGE, pointer);
  if (ir_pointee(ir, pointer)) return;
  ir_rewrite(ir, inst, OpUntypedImageTexelPointerEXT,
             LIST(image_type, pointer, texel_pointer_coordinate(ir, inst), texel_pointer_sample(ir, inst)), NONE);
  ir_node(ir, inst)->type = ir_intern(ir, OpTypeUntypedPointerKHR, 0, NONE, LIST(StorageClassImage));
}

bool restore_texel_pointers(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    if (changed && ir_op(ir, inst) == OpCopyObject &&
        ir_op(ir, pointer_root(ir, inst)) == OpUntypedImageTexelPointerEXT)
      ir_node(ir, inst)->type = ir_type(ir, unary_operand(ir, inst));
    Ref image = ir_op(ir, inst) == OpImageTexelPointer ? texel_pointer_image(ir, inst) : 0;
    if (ir_op(ir, ir_type(ir, image)) != OpTypeImage) continue;
    Ref pointer = ir_op(ir, image) == OpLoad ? load_pointer(ir, image) : 0;
    if (ir_storage_class(ir, pointer) != StorageClassUniformConstant || !pointer)
      refuse_variable(ir, pointer ? pointer_root(ir, pointer) : image, inst,
                      "an atomic operation needs its descriptor, to which it cannot be traced");
    set_texel_descriptor(ir, inst, pointer);
    inherit(ir, inst, image, KIN_DERIVED);
    changed = true;
  }
  return changed;
}

bool spill_choices(Ir *ir, Function *function) {
  Handles handles = begin_handles(ir);
  Words choices = {0};
  bool changed = false;
  ir_each_inst_of (ir, inst, function)
    if (is_choice(&handles, inst) && ir_arg_count(ir, inst)) vec_push(ir->scratch, choices, inst);
  vec_each (Ref, choice, choices) {
    if (ir_op(ir, *choice) == OpVariable) store_initializer(ir, *choice);
    if (ir_op(ir, *choice) == OpPhi) spill_phi(ir, function, *choice);
    if (ir_op(ir, *choice) == OpSelect) select_by_parts(&handles, *choice);
    changed = true;
  }
  ir_each_inst_of (ir, inst, function) changed |= copy_by_parts(&handles, inst);
  Marks written = mark_written(ir, function);
  ir_each_inst_of (ir, inst, function) changed |= load_texel_image(ir, written, inst);
  return changed;
}

bool narrow_descriptor_loads(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    if (ir_op(ir, inst) != OpCompositeExtract) continue;
    Ref whole = extract_composite(ir, inst), pointer = ir_op(ir, whole) == OpLoad ? load_pointer(ir, whole) : 0;
    if (!ir_pointee(ir, pointer) || ir_storage_class(ir, pointer) != StorageClassUniformConstant) continue;
    Cursor cursor = ir_before(ir, inst);
    Ref chain = emit_chain_to_part(&cursor, pointer, inst);
    ir_rewrite(ir, inst, OpLoad, LIST(chain), NONE);
    inherit(ir, inst, whole, KIN_DERIVED);
    changed = true;
  }
  return changed;
}
