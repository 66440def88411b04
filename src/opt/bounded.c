/* Rewrites integer and boolean operations by the ranges of their operands.
 *
 * Needs: CFG, and the ranges of values. Keeps: CFG.
 * Each replacement has the same value for all operands within the ranges that hold in the instruction's block, and that
 * block dominates every use. It is a constant or takes only those operands, so it is poison no more often. A branch
 * only gets a constant condition, and simplify then resolves it. */
#include "analysis/effects.h"
#include "analysis/value_ranges.h"
#include "base/bits.h"
#include "ir/implications.h"
#include "opt/gpu.h"

typedef struct Bounder {
  Ir *ir;
  ValueRanges *ranges;
  bool may_grow;
} Bounder;

static Range operand_range(const Bounder *bounder, Ref inst, uint32_t at) {
  return range_in_block(bounder->ranges, ir_arg(bounder->ir, inst, at), ir_parent(bounder->ir, inst));
}

static bool is_at_most(Range a, Range b, bool is_signed) {
  return is_signed ? a.signed_high <= b.signed_low : a.high <= b.low;
}

/* These return as the functions of fold.h do. An operand may differ from the result in its signedness. */
static Ref become_operand(Ir *ir, Ref inst, uint32_t at) {
  Ref operand = ir_arg(ir, inst, at);
  if (ir_type(ir, operand) == ir_type(ir, inst)) return operand;
  ir_rewrite(ir, inst, OpBitcast, LIST(operand), NONE);
  return inst;
}

static Ref become_binary(Ir *ir, Ref inst, uint32_t op, Ref left, Ref right) {
  ir_rewrite(ir, inst, op, LIST(left, right), NONE);
  return inst;
}

static Ref as_unsigned(Cursor *cursor, Ref value, Ref type) {
  if (ir_type(cursor->ir, value) == type) return value;
  return emit_like(cursor, value, KIN_DERIVED, OpBitcast, type, LIST(value), NONE);
}

static Ref bound_division(const Bounder *bounder, Ref inst, Range a, Range b) {
  Ir *ir = bounder->ir;
  uint32_t op = ir_op(ir, inst);
  bool is_signed = op != OpUDiv && op != OpUMod, is_quotient = op == OpUDiv || op == OpSDiv;
  if (is_signed && (a.signed_low < 0 || b.signed_low < 0)) return 0;
  if (!is_quotient && a.high < b.low) return become_operand(ir, inst, BINARY_LEFT);
  if (!is_signed) return 0;
  Ref type = ir_type(ir, inst), left = binary_left(ir, inst);
  if (range_is_single(b) && is_power_of_two(b.low))
    return become_binary(ir, inst, is_quotient ? OpShiftRightLogical : OpBitwiseAnd, left,
                         ir_constant(ir, type, is_quotient ? floor_log2(b.low) : b.low - 1));
  if (!bounder->may_grow) return 0;
  Ref unsigned_type = ir_vector_type(ir, ir_int_type(ir, 32, false), ir_lane_count(ir, type));
  Cursor cursor = ir_before(ir, inst);
  left = as_unsigned(&cursor, left, unsigned_type);
  Ref right = as_unsigned(&cursor, binary_right(ir, inst), unsigned_type);
  Ref result =
      emit_like(&cursor, inst, KIN_DERIVED, is_quotient ? OpUDiv : OpUMod, unsigned_type, LIST(left, right), NONE);
  ir_rewrite(ir, inst, type == unsigned_type ? OpCopyObject : OpBitcast, LIST(result), NONE);
  return inst;
}

static Ref bound_clamp(const Bounder *bounder, Ref inst, Range value, Range least) {
  Ir *ir = bounder->ir;
  bool is_signed = ir_op(ir, inst) == OP_GLSL + GlslSClamp;
  bool needs_floor = !is_at_most(least, value, is_signed);
  bool needs_ceiling = !is_at_most(value, operand_range(bounder, inst, TERNARY_THIRD), is_signed);
  if (needs_floor == needs_ceiling) return needs_floor ? 0 : become_operand(ir, inst, TERNARY_FIRST);
  uint32_t number = needs_floor ? (is_signed ? GlslSMax : GlslUMax) : (is_signed ? GlslSMin : GlslUMin);
  return become_binary(ir, inst, OP_GLSL + number, ternary_first(ir, inst),
                       needs_floor ? ternary_second(ir, inst) : ternary_third(ir, inst));
}

static Ref become_either(Ir *ir, Ref inst, bool is_left, bool is_right) {
  return is_left || is_right ? become_operand(ir, inst, is_left ? BINARY_LEFT : BINARY_RIGHT) : 0;
}

static bool has_bits_within(Range a, Range b) { return !(a.maybe & ~b.sure); }

static Ref bound_binary(const Bounder *bounder, Ref inst, Range a, Range b) {
  Ir *ir = bounder->ir;
  uint32_t op = ir_op(ir, inst);
  bool is_signed = op == OP_GLSL + GlslSMin || op == OP_GLSL + GlslSMax;
  switch (op) {
    case OpBitwiseAnd: return become_either(ir, inst, has_bits_within(a, b), has_bits_within(b, a));
    case OpBitwiseOr: return become_either(ir, inst, has_bits_within(b, a), has_bits_within(a, b));
    case OpLogicalAnd: return become_either(ir, inst, b.low, a.low);
    case OpLogicalOr: return become_either(ir, inst, !b.high, !a.high);
    case OP_GLSL + GlslUMin:
    case OP_GLSL + GlslSMin: return become_either(ir, inst, is_at_most(a, b, is_signed), is_at_most(b, a, is_signed));
    case OP_GLSL + GlslUMax:
    case OP_GLSL + GlslSMax: return become_either(ir, inst, is_at_most(b, a, is_signed), is_at_most(a, b, is_signed));
    case OP_GLSL + GlslUClamp:
    case OP_GLSL + GlslSClamp: return bound_clamp(bounder, inst, a, b);
    case OP_GLSL + GlslSAbs: return a.signed_low < 0 ? 0 : become_operand(ir, inst, UNARY_OPERAND);
    case OpShiftRightArithmetic:
      return a.signed_low < 0
                 ? 0
                 : become_binary(ir, inst, OpShiftRightLogical, binary_left(ir, inst), binary_right(ir, inst));
    default: return bound_division(bounder, inst, a, b);
  }
}

static bool is_decided_by_operands(uint32_t op) {
  /* clang-format off */
  switch (op) {
    case OpBitwiseAnd: case OpBitwiseOr: case OpLogicalAnd: case OpLogicalOr: case OpShiftRightArithmetic:
    case OpUMod: case OpSDiv: case OpSRem: case OpSMod: case OP_GLSL + GlslSAbs:
    case OP_GLSL + GlslUMin: case OP_GLSL + GlslSMin: case OP_GLSL + GlslUMax: case OP_GLSL + GlslSMax:
    case OP_GLSL + GlslUClamp: case OP_GLSL + GlslSClamp:
      return true;
    default: return false;
  }
  /* clang-format on */
}

static Ref known_constant(const Bounder *bounder, Ref value, Ref block) {
  Ir *ir = bounder->ir;
  if (ir_is_constant(ir, value)) return 0;
  Range range = range_in_block(bounder->ranges, value, block);
  return range_is_single(range) ? ir_constant(ir, ir_type(ir, value), range.low) : 0;
}

static Ref bound_inst(const Bounder *bounder, Ref inst) {
  Ir *ir = bounder->ir;
  uint32_t op = ir_op(ir, inst);
  Ref block = ir_parent(ir, inst), constant;
  /* A select's condition stands where a branch's selector does. */
  if ((op == OpSelect || op_has(op, OP_CHOOSES)) &&
      (constant = known_constant(bounder, branch_selector(ir, inst), block))) {
    ir_set_arg(ir, inst, BRANCH_SELECTOR, constant);
    return inst;
  }
  if (!type_has_range(ir, ir_type(ir, inst))) return 0;
  if ((constant = known_constant(bounder, inst, block)))
    return has_effects(ir, inst, OP_MUST_RUN) || ir_must_stay_whole(ir, inst) ? 0 : constant;
  if (!is_decided_by_operands(op) || ir_has_flag(ir, inst, NODE_DECORATED | NODE_RELAXED)) return 0;
  return bound_binary(bounder, inst, operand_range(bounder, inst, BINARY_LEFT),
                      operand_range(bounder, inst, BINARY_RIGHT));
}

/* Most functions that only compute with floats have nothing that a range could decide. */
static bool may_gain_by_ranges(const Ir *ir, const Function *function) {
  uint32_t choices = 0;
  ir_each_inst_of (ir, inst, function) {
    uint32_t op = ir_op(ir, inst);
    choices += op == OpBranchConditional || op == OpSelect;
    if (choices > 1 || (op >= OpUDiv && (is_decided_by_operands(op) || op_has(op, OP_COMPARES_INTEGERS | OP_SHIFTS))))
      return true;
  }
  return false;
}

static bool bound_function(Bounder *bounder, Function *function, WorkgroupLimits *limits) {
  Ir *ir = bounder->ir;
  require_cfg(ir, function);
  bounder->ranges = find_value_ranges(ir, function, limits);
  bool changed = false;
  vec_each (Ref, block, function->blocks) {
    if (!ir_block(ir, *block)->reachable) continue;
    ir_each_inst (ir, inst, *block) {
      Ref result = bound_inst(bounder, inst);
      ir_replace(ir, inst, result);
      changed |= result != 0;
    }
  }
  return changed;
}

static bool bound_module(Ir *ir, bool may_grow) {
  Bounder bounder = {ir, .may_grow = may_grow};
  WorkgroupLimits limits = {0};
  bool changed = false;
  ir_each (ir, ref, ir->functions) {
    if (!may_gain_by_ranges(ir, ir_function(ir, ref)) || !ir_is_structured(ir)) continue;
    Scratch scratch = begin_scratch(ir);
    changed |= bound_function(&bounder, ir_function(ir, ref), &limits);
    end_scratch(ir, scratch);
  }
  return changed;
}

bool use_ranges(Ir *ir) { return bound_module(ir, true); }
bool use_ranges_for_size(Ir *ir) { return bound_module(ir, false); }
