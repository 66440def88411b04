/* Rewrites an instruction by the first rule of algebra.rules that fits it and the instructions behind its operands.
 *
 * Needs: nothing. Only the root changes; what it no longer uses is left to the sweep.
 * gen/prove.py shows that each replacement refines its pattern. This file sees to what the proofs take for granted: the
 * replacement is well typed, each matched instruction grants the freedoms that the rule names, and the root promises
 * no more afterwards than all that it stands for did before. */
#include "opt/rules.h"

bool match_scales_exactly(const Match *match, uint32_t slot) {
  EvalValue value;
  if (!eval_value_of(match->ir, match->slots[slot], &value) || value.type.kind != EVAL_FLOAT) return false;
  uint32_t width = value.type.width, fraction = eval_fraction_bits(width);
  for (uint32_t i = 0; i < eval_lane_count(value.type); i++) {
    uint64_t exponent = (value.lanes[i] & low_bits(width - 1)) >> fraction;
    if (value.lanes[i] & low_bits(fraction) || !exponent || exponent == low_bits(width - 1 - fraction)) return false;
  }
  return true;
}

uint64_t match_unit_lane(const Match *match, uint32_t slot) {
  EvalValue value;
  uint32_t lane = EVAL_MAX_LANES;
  if (!eval_value_of(match->ir, match->slots[slot], &value) || value.type.kind != EVAL_FLOAT) return lane;
  for (uint32_t i = 0; i < value.type.rows; i++) {
    if (!(value.lanes[i] & low_bits(value.type.width - 1))) continue;
    if (lane < i || value.lanes[i] != eval_float_bits(1, value.type.width)) return EVAL_MAX_LANES;
    lane = i;
  }
  return lane;
}

/* ---- Matching ---- */

/* Returns false if the type is not of the number's kind. */
static bool number_bits(const Ir *ir, const Term *term, Ref type, uint64_t *bits) {
  EvalType shape;
  EvalKind kind = term->kind == TERM_FLOAT ? EVAL_FLOAT : term->kind == TERM_INTEGER ? EVAL_INT : EVAL_BOOL;
  if (!eval_type_of(ir, type, &shape) || shape.kind != kind || shape.columns != 1) return false;
  *bits = kind == EVAL_FLOAT ? eval_float_bits(term->number, shape.width)
                             : (uint64_t)(int64_t)term->number & low_bits(shape.width);
  return true;
}

static bool is_number(const Match *match, const Term *term, Ref value) {
  const Ir *ir = match->ir;
  uint64_t bits, wanted;
  if (!ir_splat_bits(ir, value, &bits) || !number_bits(ir, term, ir_type(ir, value), &wanted)) return false;
  if (!wanted && match->rule->fast_math & FAST_NSZ) bits &= low_bits(scalar_width(ir, value) - 1);
  return bits == wanted;
}

static bool match_term(Match *match, const Term *term, Ref value) {
  const Ir *ir = match->ir;
  if (term->kind == TERM_CONSTANT && !ir_is_constant(ir, value)) return false;
  if (term->kind <= TERM_CONSTANT) {
    if (!match->slots[term->code]) match->slots[term->code] = value;
    return match->slots[term->code] == value;
  }
  if (term->kind < TERM_OPERATION) return is_number(match, term, value);
  const Node *node = ir_node(ir, value);
  uint32_t swapped = term->mirror && match->swaps & 1;
  match->swaps >>= term->mirror != 0;
  if (node->op != (swapped ? term->mirror : term->code) || node->literal_count) return false;
  if (term->kind == TERM_SPLAT ? !splatted_scalar(ir, value) : node->arg_count != term->arg_count) return false;
  if (term->kind == TERM_RESIGN && !is_resign(ir, value)) return false;
  match->insts[match->inst_count++] = value;
  for (uint32_t i = 0; i < term->arg_count; i++)
    if (!match_term(match, &rule_terms[term->args[i]], node_arg(ir, node, i < 2 ? i ^ swapped : i))) return false;
  return true;
}

static bool promises_no_wrap(const Ir *ir, Ref inst, uint32_t wanted) {
  uint32_t op = ir_op(ir, inst);
  if (op != OpIAdd && op != OpISub && op != OpIMul && op != OpShiftLeftLogical && op != OpSNegate &&
      op != OP_GLSL + GlslSAbs)
    return true;
  return (!(wanted & RULE_NO_SIGNED_WRAP) || ir_has_decoration(ir, inst, DecorationNoSignedWrap)) &&
         (!(wanted & RULE_NO_UNSIGNED_WRAP) || ir_has_decoration(ir, inst, DecorationNoUnsignedWrap));
}

static bool grants_rule(const Match *match, Ref inst) {
  const Ir *ir = match->ir;
  const Rule *rule = match->rule;
  EvalType shape;
  FloatWidths unusual = match->controls.flushes_denormals | match->controls.rounds_toward_zero;
  if (!has_plain_arithmetic(ir, inst) || !eval_type_of(ir, ir_type(ir, inst), &shape)) return false;
  if (rule->computes_floats && unusual && unusual & float_widths_of(ir, inst)) return false;
  if (rule->no_wrap && !promises_no_wrap(ir, inst, rule->no_wrap)) return false;
  return !rule->fast_math || !(rule->fast_math & ~fast_math_of(ir, match->controls, inst).surely);
}

static bool is_allowed(Match *match) {
  const Ir *ir = match->ir;
  const Rule *rule = match->rule;
  EvalType shape;
  for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
    Ref value = match->slots[slot];
    if (!value) continue;
    if (!eval_type_of(ir, ir_type(ir, value), &shape)) return false;
    if (rule->splat_slots >> slot & 1 && !ir_splat_bits(ir, value, &match->bits[slot])) return false;
    if (rule->fast_math & (FAST_NOT_NAN | FAST_NOT_INF) && is_written_as_extreme(ir, value)) return false;
  }
  if (!rule_expression(match, rule->condition)) return false;
  for (uint32_t i = 0; i < match->inst_count; i++)
    if (!grants_rule(match, match->insts[i])) return false;
  return true;
}

/* ---- Replacing ---- */

/* A matched value, or a constant of this type; 0 if there is none. */
static Ref build_operand(const Match *match, const Term *term, Ref type) {
  Ir *ir = match->ir;
  uint64_t bits;
  if (term->kind <= TERM_CONSTANT) return match->slots[term->code];
  if (!ir_type_allows_constant(ir, type)) return 0;
  if (term->kind == TERM_COMPUTED) return ir_constant(ir, type, rule_expression(match, term->code));
  if (term->kind != TERM_OPERATION) return number_bits(ir, term, type, &bits) ? ir_constant(ir, type, bits) : 0;
  Ref args[MAX_TERM_ARGS];
  for (uint32_t i = 0; i < term->arg_count; i++) args[i] = build_operand(match, &rule_terms[term->args[i]], type);
  Ref folded = fold_operation(ir, match->controls, term->code, type, (Span){args, term->arg_count});
  bool scales = term->code == OpFMul || term->code == OpFDiv || term->code == OpVectorTimesScalar;
  return !scales || is_moderate_for(ir, match->insts[0], folded) ? folded : 0;
}

static bool is_signed(const Ir *ir, Ref type) {
  Ref scalar = ir_scalar_type(ir, type);
  return ir_op(ir, scalar) == OpTypeInt && number_type_signedness(ir, scalar);
}

/* The evaluator checks shapes; the rest is what it does not know of. */
static bool is_well_typed(const Ir *ir, uint32_t operation, Ref type, Span args) {
  EvalValue operands[MAX_TERM_ARGS] = {0}, result;
  bool needs_own_type = operation == OpSelect || operation == OpUDiv || operation == OpUMod;
  for (uint32_t i = 0; i < args.count; i++) {
    Ref arg_type = ir_type(ir, args.items[i]);
    if (!eval_type_of(ir, arg_type, &operands[i].type) || !ir_type_allows_constant(ir, arg_type)) return false;
    if (needs_own_type && arg_type != type && (i != SELECT_CONDITION || operation != OpSelect)) return false;
  }
  if (!eval_type_of(ir, type, &result.type) || !ir_type_allows_constant(ir, type)) return false;
  if ((operation == OpUDiv || operation == OpUMod || operation == OpUConvert) && is_signed(ir, type)) return false;
  if (operation == OpSelect && ir->version < 0x10400 && operands[0].type.rows != result.type.rows) return false;
  if (operation >= OP_GLSL && !ir->imports[SET_GLSL]) return false;
  return operation == OpCompositeExtract ||
         eval_operation(operation, operands, args.count, &result) != EVAL_UNSUPPORTED;
}

/* Whether the root has no fast-math flag that this instruction lacks, under any one entry point. */
static bool is_as_strict_as(const Match *match, Ref inst) {
  const Ir *ir = match->ir;
  Ref root = match->insts[0];
  FloatWidths widths = float_widths_of(ir, inst);
  if (!widths) return true;
  FloatWidths own = float_widths_of(ir, root);
  bool is_decorated = ir_has_decoration(ir, root, DecorationFPFastMathMode);
  if (!is_decorated && !ir_has_decoration(ir, inst, DecorationFPFastMathMode) && (!own || own == widths)) return true;
  FastMath mode =
      is_decorated ? fast_math_of(ir, match->controls, root) : default_fast_math(match->controls, own | widths);
  return !(mode.possibly & ~fast_math_of(ir, match->controls, inst).surely);
}

/* The root's decorations will govern all that was matched, so they must ask for no less. */
static bool root_can_stand_for_all(const Match *match, uint32_t operation) {
  const Ir *ir = match->ir;
  Ref root = match->insts[0];
  bool keeps_mode = operation == ir_op(ir, root) || operation == OpFAdd || operation == OpFSub || operation == OpFMul;
  if (!keeps_mode && ir_has_decoration(ir, root, DecorationFPFastMathMode)) return false;
  for (uint32_t i = 1; i < match->inst_count; i++) {
    Ref inst = match->insts[i];
    if (!is_as_strict_as(match, inst)) return false;
    if (ir_has_flag(ir, root, NODE_RELAXED) && !ir_has_flag(ir, inst, NODE_RELAXED)) return false;
    /* A relaxed integer is widened according to its signedness. */
    if (ir_has_flag(ir, inst, NODE_RELAXED) && (ir_op(ir, inst) == OpBitcast || ir_op(ir, root) == OpBitcast))
      return false;
  }
  return true;
}

/* A relaxed operation may see only 16 bits of an integer, so a constant that it is given must mean the same in those.
 */
static bool suits_relaxed_root(const Ir *ir, uint32_t operation, Ref operand) {
  EvalValue value;
  if (!eval_value_of(ir, operand, &value) || value.type.kind != EVAL_INT) return true;
  int64_t limit = op_has(operation, OP_SHIFTS) ? 16 : 1 << 15;
  for (uint32_t i = 0; i < value.type.rows; i++) {
    int64_t number = sign_extend(value.lanes[i], value.type.width);
    if (number >= limit || number < -limit) return false;
  }
  return true;
}

static Ref rewrite_root(const Match *match, uint32_t operation, Span args, Span literals) {
  Ir *ir = match->ir;
  Ref root = match->insts[0];
  if (!root_can_stand_for_all(match, operation) || !is_well_typed(ir, operation, ir_type(ir, root), args)) return 0;
  for (uint32_t i = 0; i < args.count && ir_has_flag(ir, root, NODE_RELAXED); i++)
    if (!suits_relaxed_root(ir, operation, args.items[i])) return 0;
  for (uint32_t i = 1; i < match->inst_count; i++) inherit(ir, root, match->insts[i], KIN_DERIVED);
  ir_undecorate(ir, root, DecorationNoSignedWrap);
  ir_undecorate(ir, root, DecorationNoUnsignedWrap);
  ir_rewrite(ir, root, operation, args, literals);
  return root;
}

static bool has_result_shape(const Match *match, Ref value) {
  const Ir *ir = match->ir;
  EvalType given, wanted;
  return eval_type_of(ir, ir_type(ir, value), &given) && eval_type_of(ir, ir_type(ir, match->insts[0]), &wanted) &&
         eval_same_type(given, wanted);
}

static Ref replace_by_value(const Match *match, Ref value) {
  Ir *ir = match->ir;
  Ref root = match->insts[0];
  if (ir_has_rounding_mode(ir, value)) return 0;
  if (ir_type(ir, value) == ir_type(ir, root)) return value;
  if (!has_result_shape(match, value) || (ir_op(ir, root) == OpBitcast && unary_operand(ir, root) == value)) return 0;
  return rewrite_root(match, OpBitcast, LIST(value), NONE);
}

static Ref replace(const Match *match) {
  Ir *ir = match->ir;
  const Term *term = &rule_terms[match->rule->replacement];
  Ref type = ir_type(ir, match->insts[0]), args[MAX_TERM_ARGS] = {0};
  if (term->kind != TERM_OPERATION) return replace_by_value(match, build_operand(match, term, type));
  uint32_t operation = term->code;
  args[0] = build_operand(match, &rule_terms[term->args[0]], type);
  if (operation == OpCompositeExtract)
    return rewrite_root(match, operation, LIST(args[0]),
                        LIST((uint32_t)rule_expression(match, rule_terms[term->args[1]].code)));
  bool converts = operation == OpBitcast || op_has(operation, OP_RESIZES);
  if (converts && has_result_shape(match, args[0])) return replace_by_value(match, args[0]);
  if (op_has(operation, OP_COMPARES_INTEGERS | OP_COMPARES_FLOATS)) type = ir_type(ir, args[0]);
  if (operation == OpVectorTimesScalar) type = ir_scalar_type(ir, type);
  for (uint32_t i = 1; i < term->arg_count; i++) args[i] = build_operand(match, &rule_terms[term->args[i]], type);
  return rewrite_root(match, operation, (Span){args, term->arg_count}, NONE);
}

Ref apply_rule(Ir *ir, FloatControls controls, Ref inst, const Rule *rule) {
  Match match;
  match.ir = ir;
  match.controls = controls;
  match.rule = rule;
  for (uint32_t swaps = 0; !(swaps >> rule->swap_count); swaps++) {
    match.swaps = swaps;
    match.inst_count = 0;
    memset(match.slots, 0, sizeof match.slots);
    Ref result = match_term(&match, &rule_terms[rule->pattern], inst) && is_allowed(&match) ? replace(&match) : 0;
    if (result) return result;
  }
  return 0;
}

/* ---- Choosing rules ---- */

/* Operations past the table get OpNop's group, which is empty. */
static const RuleGroup *group_of(uint32_t operation) {
  bool has_group = operation < CORE_RULE_GROUPS || operation - OP_GLSL <= GlslNClamp;
  return &rule_groups[has_group ? RULE_GROUP(operation) : OpNop];
}

/* Goes by the first component's words alone, at whatever width they could have. */
static uint64_t constant_features(const Ir *ir, const Node *node) {
  if (node->arg_count) node = ir_node(ir, node_arg(ir, node, CONSTRUCT_PARTS));
  // clang-format off
  switch (node_literal(node, 0) | node_literal(node, 1) | (node->op == OpConstantTrue)) {
    case 0: case 0x8000: case 0x80000000: return FEATURE_CONSTANT | FEATURE_ZERO;
    case 1: case 0x3C00: case 0x3F800000: case 0x3FF00000: return FEATURE_CONSTANT | FEATURE_ONE;
    case 0xFF: case 0xFFFF: case 0xFFFFFFFF:
    case 0xBC00: case 0xBF800000: case 0xBFF00000: return FEATURE_CONSTANT | FEATURE_MINUS_ONE;
    default: return FEATURE_CONSTANT;
  }
  // clang-format on
}

static uint64_t features_of(const Ir *ir, const Node *node) {
  uint64_t features = FEATURE_ANY;
  for (uint32_t i = 0; i < node->arg_count; i++) {
    Ref arg = node_arg(ir, node, i);
    const Node *operand = ir_node(ir, arg);
    features |=
        ir_is_constant(ir, arg) ? constant_features(ir, operand) : (uint64_t)1 << group_of(operand->op)->feature;
    if (i && (arg == node->words[0] || arg == node->words[i - 1])) features |= FEATURE_TWINS;
  }
  return features;
}

Ref apply_rules(Ir *ir, FloatControls controls, Ref inst) {
  const Node *node = ir_node(ir, inst);
  const RuleGroup *group = group_of(node->op);
  if (!group->count) return node->arg_count > 1 ? simplify_operands(ir, inst) : 0;
  uint64_t features = features_of(ir, node);
  if (!(features & group->triggers)) return 0;
  for (const Rule *rule = &algebra_rules[group->first], *end = rule + group->count; rule < end; rule++) {
    Ref result = rule->features & ~features ? 0 : apply_rule(ir, controls, inst, rule);
    if (result) return result;
  }
  return 0;
}
