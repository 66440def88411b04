/* Points each InterpolateAt instruction at an input. HLSL passes an attribute's value to EvaluateAttributeAt..., and a
 * front end gives the instruction that value, or a local copy of it.
 *
 * Needs the copies promoted. A value that only rearranges inputs and constants is rebuilt from their interpolations,
 * since each component is interpolated by itself. Any other is refused. */
#include "analysis/memory.h"
#include "legalize/choice.h"
#include "legalize/legalize.h"

enum {
  MAX_TRACED_INSTRUCTIONS = 512,
  MAX_PICKED_INPUTS = 64, /* that one load at run-time indexes may give */
};

/* 0 for any other instruction. */
static Ref interpolant_of(const Ir *ir, Ref inst) {
  return op_form(ir_op(ir, inst)) == FORM_INTERPOLATION ? interpolation_interpolant(ir, inst) : 0;
}

Ref stray_interpolant(const Ir *ir, Ref inst) {
  Ref operand = interpolant_of(ir, inst);
  return ir_is_pointer_type(ir, ir_type(ir, operand)) && ir_storage_class(ir, operand) == StorageClassInput ? 0
                                                                                                            : operand;
}

static bool rearranges_values(const Ir *ir, Ref value) {
  return ir_is_in_block(ir, value) && ir_is(ir, value, OP_MOVES) && ir_op(ir, value) != OpPhi;
}

/* A condition or an index is not interpolated. */
static bool is_rearranged(const Ir *ir, Ref value, uint32_t at) {
  switch (ir_op(ir, value)) {
    case OpSelect: return at != SELECT_CONDITION;
    case OpVectorExtractDynamic: return at != LANE_EXTRACT_INDEX;
    case OpVectorInsertDynamic: return at != LANE_INSERT_INDEX;
    default: return true;
  }
}

/* ---- Before promotion ---- */

bool has_stray_interpolants(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!ir_has_capability(ir, CapabilityInterpolationFunction)) return false;
  ir_each_inst_of (ir, inst, function)
    if (stray_interpolant(ir, inst)) return true;
  return false;
}

bool load_copied_interpolants(Ir *ir, Function *function) {
  if (!has_stray_interpolants(ir, function)) return false;
  ir_each_inst_of (ir, inst, function) {
    Ref pointer = stray_interpolant(ir, inst);
    if (!ir_pointee(ir, pointer)) continue;
    Cursor cursor = ir_before(ir, inst);
    Ref value = ir_emit(&cursor, OpLoad, ir_pointee(ir, pointer), LIST(pointer), NONE);
    ir_set_arg(ir, inst, INTERPOLATION_INTERPOLANT, value);
  }
  return true;
}

/* ---- Local arrays of inputs, at run-time indexes ---- */

/* Marks what the interpolants are rearranged from, and the variables that this is loaded from. */
static Marks find_interpolated(Ir *ir, const Function *function) {
  Marks found = ir_new_marks(ir);
  Words stack = {0};
  ir_each_inst_of (ir, inst, function)
    if (interpolant_of(ir, inst)) vec_push(ir->scratch, stack, interpolant_of(ir, inst));
  while (stack.count) {
    Ref value = vec_pop(stack);
    if (add_mark(found, value, true)) continue;
    if (ir_op(ir, value) == OpLoad) set_mark(found, pointer_root(ir, load_pointer(ir, value)), true);
    if (ir_is(ir, value, OP_MOVES))
      words_append(ir->scratch, &stack, ir_args(ir, value).items, ir_arg_count(ir, value));
  }
  return found;
}

/* The position of the chain's first run-time index, or 0; and the length of what it indexes. */
static uint32_t run_time_index(const Ir *ir, Ref chain, uint32_t *length) {
  Ref type = ir_pointee(ir, chain_base(ir, chain));
  for (uint32_t at = CHAIN_INDEXES; at < ir_arg_count(ir, chain); at++) {
    uint64_t member;
    *length = ir_part_count(ir, type);
    if (!ir_constant_bits(ir, ir_arg(ir, chain, at), &member)) return at;
    type = ir_part_type(ir, type, (uint32_t)member);
  }
  return 0;
}

/* Loads every element that a chain, not yet inserted, may lead to, and selects. Each level of recursion makes one more
 * index constant. 0 if there are too many. */
static Ref emit_picked_load(Cursor *cursor, Ref chain, uint32_t budget) {
  Ir *ir = cursor->ir;
  uint32_t length = 0, at = run_time_index(ir, chain, &length);
  Ref type = ir_pointee(ir, chain), index = ir_arg(ir, chain, at), picked = 0;
  if (!at) {
    ir_insert(cursor, chain);
    return ir_emit(cursor, OpLoad, type, LIST(chain), NONE);
  }
  for (uint32_t i = 0; i < length && length < budget; i++) {
    Ref element = ir_clone(ir, chain), number = ir_constant(ir, ir_type(ir, index), i);
    ir_set_arg(ir, element, at, number);
    Ref value = emit_picked_load(cursor, element, budget / MAX(length, 2));
    if (!value) return 0;
    if (picked) {
      Ref is_this = ir_emit(cursor, OpIEqual, ir_bool_type(ir), LIST(index, number), NONE);
      uint32_t lanes = ir_lane_count(ir, type);
      if (lanes > 1)
        is_this = ir_emit(cursor, OpCompositeConstruct, ir_vector_type(ir, ir_bool_type(ir), lanes),
                          (Span){(Ref[]){is_this, is_this, is_this, is_this}, lanes}, NONE);
      value = ir_emit(cursor, OpSelect, type, LIST(is_this, value, picked), NONE);
    }
    picked = value;
  }
  return picked;
}

bool pick_indexed_interpolants(Ir *ir, Function *function) {
  if (!has_stray_interpolants(ir, function)) return false;
  Marks interpolated = find_interpolated(ir, function);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    Ref chain = ir_op(ir, inst) == OpLoad ? load_pointer(ir, inst) : 0, type = ir_type(ir, inst);
    uint32_t length;
    if (!op_is_access_chain(ir_op(ir, chain)) || !is_local_variable(ir, chain_base(ir, chain)) ||
        !mark_of(interpolated, chain_base(ir, chain)) || !run_time_index(ir, chain, &length))
      continue;
    bool is_numeric = ir_op(ir, type) == OpTypeFloat || ir_op(ir, type) == OpTypeInt || ir_op(ir, type) == OpTypeVector;
    Cursor cursor = ir_before(ir, inst);
    Ref picked = is_numeric && ir_lane_count(ir, type) <= 4
                     ? emit_picked_load(&cursor, ir_clone(ir, chain), MAX_PICKED_INPUTS + 1)
                     : 0;
    ir_replace(ir, inst, picked);
    changed |= picked != 0;
  }
  return changed;
}

/* ---- After promotion ---- */

typedef struct Tracer {
  Cursor cursor; /* before the interpolation */
  uint32_t steps;
} Tracer;

/* A pointer to the input that the value is a load of, or a part of such a load; else 0. */
static Ref input_pointer(Tracer *tracer, Ref value) {
  Ir *ir = tracer->cursor.ir;
  if (++tracer->steps > MAX_TRACED_INSTRUCTIONS) return 0;
  if (ir_op(ir, value) == OpLoad)
    return ir_storage_class(ir, load_pointer(ir, value)) == StorageClassInput ? load_pointer(ir, value) : 0;
  Ref base = ir_op(ir, value) == OpCompositeExtract ? input_pointer(tracer, extract_composite(ir, value)) : 0;
  return base ? emit_chain_to_part(&tracer->cursor, base, value) : 0;
}

/* The instruction takes only a scalar or a vector, so an aggregate goes by its parts. One that holds other numbers than
 * the result cannot reach it, and is only loaded. 0 if there are too many. */
static Ref interpolate_input(Tracer *tracer, Ref pointer) {
  Ir *ir = tracer->cursor.ir;
  Ref model = tracer->cursor.before, type = ir_pointee(ir, pointer);
  uint32_t count = ir_op(ir, type) == OpTypeVector ? 0 : ir_part_count(ir, type);
  if (count > MAX_TRACED_INSTRUCTIONS || (tracer->steps += count) > MAX_TRACED_INSTRUCTIONS) return 0;
  if (count) {
    Ref *parts = arena_array(ir->scratch, Ref, count);
    for (uint32_t i = 0; i < count; i++)
      if (!(parts[i] = interpolate_input(tracer, emit_part_pointer(&tracer->cursor, pointer, i)))) return 0;
    return ir_emit(&tracer->cursor, OpCompositeConstruct, type, (Span){parts, count}, NONE);
  }
  if (ir_op(ir, type) == OpTypeArray) return 0;
  if (ir_scalar_type(ir, type) != ir_scalar_type(ir, ir_type(ir, model)))
    return ir_emit(&tracer->cursor, OpLoad, type, LIST(pointer), NONE);
  Ref copy = ir_clone(ir, model);
  ir_node(ir, copy)->type = type;
  ir_set_arg(ir, copy, INTERPOLATION_INTERPOLANT, pointer);
  ir_insert(&tracer->cursor, copy);
  return copy;
}

/* Interpolates the inputs that the value is put together from, and puts those together instead. 0 if it is computed. */
static Ref interpolate(Tracer *tracer, Ref value) {
  Ir *ir = tracer->cursor.ir;
  if (!ir_parent(ir, value)) return value; /* a constant of any kind is the same everywhere */
  Ref pointer = input_pointer(tracer, value);
  if (pointer) return interpolate_input(tracer, pointer);
  if (!rearranges_values(ir, value) || tracer->steps > MAX_TRACED_INSTRUCTIONS) return 0;
  Ref copy = ir_clone(ir, value);
  for (uint32_t i = 0; i < ir_arg_count(ir, value); i++) {
    if (!is_rearranged(ir, value, i)) continue;
    bool repeats = i && ir_arg(ir, value, i - 1) == ir_arg(ir, value, i);
    Ref part = repeats ? ir_arg(ir, copy, i - 1) : interpolate(tracer, ir_arg(ir, value, i));
    if (!part) return 0;
    ir_set_arg(ir, copy, i, part);
  }
  ir_insert(&tracer->cursor, copy);
  return copy;
}

bool fix_interpolants(Ir *ir, Function *function) {
  if (!has_stray_interpolants(ir, function)) return false;
  bool changed = false;
  ir_each_inst_of (ir, inst, function) {
    Ref operand = interpolant_of(ir, inst);
    if (!operand || ir_is_pointer_type(ir, ir_type(ir, operand))) continue;
    Tracer tracer = {ir_before(ir, inst)};
    Ref pointer = input_pointer(&tracer, operand), result = pointer ? inst : interpolate(&tracer, operand);
    if (!result) {
      Ref origin = ir_op(ir, operand) == OpLoad ? pointer_root(ir, load_pointer(ir, operand)) : operand;
      refuse_variable(ir, origin, inst, "it is interpolated, but is not a copy of an input");
    }
    if (pointer) ir_set_arg(ir, inst, INTERPOLATION_INTERPOLANT, pointer);
    ir_replace(ir, inst, result);
    changed = true;
  }
  return changed;
}
