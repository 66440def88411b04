#include "legalize/cases.h"

#include "legalize/choice.h"

/* A number of a width that is only for storage travels at 32 bits, which loses nothing. */
static Ref type_to_carry(Ir *ir, Ref type) {
  if (!type || ir_op(ir, type) == OpTypeVoid) return 0;
  if (ir_type_may_pass(ir, type, THROUGH_PHI)) return type;
  Ref scalar = ir_op(ir, type) == OpTypeVector ? vector_type_component(ir, type) : type;
  if (ir_op(ir, scalar) != OpTypeFloat && ir_op(ir, scalar) != OpTypeInt) return 0;
  Ref wide = ir_op(ir, scalar) == OpTypeFloat ? ir_float_type(ir, 32)
                                              : ir_int_type(ir, 32, number_type_signedness(ir, scalar));
  return ir_vector_type(ir, wide, ir_lane_count(ir, type));
}

static Ref emit_at_width_of(Cursor *cursor, Ref type, Ref value) {
  Ir *ir = cursor->ir;
  if (ir_type(ir, value) == type) return value;
  Ref scalar = ir_scalar_type(ir, type);
  uint32_t op = ir_op(ir, scalar) == OpTypeFloat     ? OpFConvert
                : number_type_signedness(ir, scalar) ? OpSConvert
                                                     : OpUConvert;
  return ir_emit(cursor, op, type, LIST(value), NONE);
}

static Cursor in_new_block(const Cursor *beside) {
  Ir *ir = beside->ir;
  return (Cursor){ir, ir_add_block(ir, ir_function_of_block(ir, beside->block)), 0, beside->place};
}

Detour begin_detour(Ir *ir, Ref use, bool may_diverge) {
  Detour detour = {use, type_to_carry(ir, ir_type(ir, use))};
  detour.runs_for_all = may_diverge && !make_gradients_explicit(ir, use) && needs_whole_quad(ir, use);
  if (ir_is_loop(ir, ir_parent(ir, use))) ir_split_block(ir, use);
  Cursor at_use = ir_before(ir, use);
  detour.rest = ir_split_block(ir, use);
  detour.cursor = in_new_block(&at_use);
  ir_set_branch(ir, at_use.block, detour.cursor.block);
  detour.ahead = (Cursor){ir, at_use.block, ir_terminator(ir, at_use.block), at_use.place};
  return detour;
}

bool detour_loses_result(const Detour *detour) {
  const Ir *ir = detour->cursor.ir;
  Ref type = ir_type(ir, detour->use);
  return type && ir_op(ir, type) != OpTypeVoid && !detour->carried_type;
}

Ref emit_carried(const Detour *detour, Cursor *in_case, Ref copy) {
  return detour->carried_type ? emit_at_width_of(in_case, detour->carried_type, copy) : 0;
}

void end_detour(Detour *detour, Ref result) {
  Ir *ir = detour->cursor.ir;
  if (result) ir_replace(ir, detour->use, emit_at_width_of(&detour->cursor, ir_type(ir, detour->use), result));
  ir_emit(&detour->cursor, OpBranch, 0, LIST(detour->rest), NONE);
  ir_remove(ir, detour->use);
}

Cases begin_cases(const Detour *detour, Cursor *cursor, Ref selector) {
  Cases cases = {detour, cursor, in_new_block(cursor).block};
  vec_push(cursor->ir->scratch, cases.targets, selector);
  return cases;
}

Cursor begin_case(Cases *cases) {
  Cursor in_case = in_new_block(cases->cursor);
  vec_push(in_case.ir->scratch, cases->targets, in_case.block);
  return in_case;
}

void end_case(Cases *cases, Cursor *in_case, Ref carried) {
  words_append(in_case->ir->scratch, &cases->entries, (Ref[]){carried, in_case->block}, 2);
  ir_emit(in_case, OpBranch, 0, LIST(cases->merge), NONE);
}

void add_empty_case(Cases *cases, Ref carried) {
  Arena *scratch = cases->cursor->ir->scratch;
  vec_push(scratch, cases->targets, cases->merge);
  words_append(scratch, &cases->entries, (Ref[]){carried, cases->cursor->block}, 2);
}

Ref end_cases(Cases *cases, Span numbers) {
  Cursor *cursor = cases->cursor;
  Ir *ir = cursor->ir;
  ir_emit(cursor, OpSwitch, 0, span_of(cases->targets), numbers);
  ir_block(ir, cursor->block)->merge = cases->merge;
  cursor->block = cases->merge;
  if (!cases->detour->carried_type) return 0;
  Ref phi = ir_add_phi(ir, cases->merge, cases->detour->carried_type, span_of(cases->entries));
  inherit(ir, phi, cases->detour->use, KIN_VALUE);
  return phi;
}
