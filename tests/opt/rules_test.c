/* Checks every algebraic rule by evaluation. A rule's pattern is built with random types and constants, the rule is
 * applied, and both forms are run: on every value of up to two 8-bit variables, and on edge values otherwise.
 * An argument multiplies the number of instances. */
#include "opt/rules.h"

#include <math.h>

#include "check.h"

enum { MAX_STEPS = 16, EDGE_RUNS = 24 };

typedef struct Trial {
  Ir *ir;
  uint64_t random;
  const Rule *rule;
  uint32_t widths[2], lanes;
  uint32_t counter; /* in the 8-bit sweep: the value of the constant a, plus 1 */
  Ref slots[SLOT_COUNT];
} Trial;

/* An expression, flattened so that it outlasts the rewrite. */
typedef struct Step {
  uint32_t op, literal, arg_count, args[MAX_TERM_ARGS];
  Ref ref;
  EvalValue value;
} Step;

typedef struct Program {
  Step steps[MAX_STEPS];
  uint32_t count;
} Program;

static FloatControls allowing(uint32_t flags, FloatWidths flushing) {
  FastMath mode = {(uint8_t)flags, (uint8_t)flags};
  return (FloatControls){{mode, mode, mode}, (uint8_t)flushing};
}

static uint32_t pick(Trial *trial, uint32_t count) { return (uint32_t)(next_random(&trial->random) % count); }

static uint64_t edge_value(Trial *trial, EvalType type) {
  static const double reals[] = {0, 1, 2, 0.5, 4, 3, 0.1, 7.25, 100, 0.3};
  uint32_t width = type.width;
  uint64_t power = (uint64_t)1 << pick(trial, width), sign = (uint64_t)1 << (width - 1);
  if (type.kind == EVAL_FLOAT) {
    uint64_t extremes[] = {1, eval_float_bits(INFINITY, width), eval_float_bits(INFINITY, width) - 1,
                           eval_float_bits(NAN, width)};
    uint64_t bits =
        pick(trial, 5) ? eval_float_bits(reals[pick(trial, COUNT_OF(reals))], width) : extremes[pick(trial, 4)];
    /* A full fraction shows a change in rounding. */
    if (!pick(trial, 3)) bits = eval_float_bits((1 + pick(trial, 1000)) / 37.0, width);
    return pick(trial, 3) ? bits : bits | sign;
  }
  uint64_t values[] = {0,
                       1,
                       UINT64_MAX,
                       sign,
                       sign - 1,
                       power,
                       power - 1,
                       0 - power,
                       pick(trial, 4),
                       pick(trial, width),
                       next_random(&trial->random)};
  return values[pick(trial, COUNT_OF(values))] & low_bits(width);
}

static EvalType random_shape(Trial *trial) {
  EvalType type = {(uint8_t)pick(trial, 3), (uint8_t)trial->widths[pick(trial, 2)], 1, 1};
  if (pick(trial, 4)) type.rows = (uint8_t)trial->lanes;
  if (type.kind == EVAL_BOOL) type.width = 1;
  if (type.kind == EVAL_FLOAT) type.width = MAX(type.width, 16);
  if (type.kind == EVAL_FLOAT && type.rows > 1 && !pick(trial, 3)) type.columns = type.rows;
  return type;
}

static Ref type_with_shape(Trial *trial, EvalType shape) {
  Ir *ir = trial->ir;
  Ref scalar = shape.kind == EVAL_BOOL  ? ir_bool_type(ir)
               : shape.kind == EVAL_INT ? ir_int_type(ir, shape.width, !pick(trial, 4))
                                        : ir_float_type(ir, shape.width);
  Ref column = ir_vector_type(ir, scalar, shape.rows);
  return shape.columns == 1 ? column : ir_intern(ir, OpTypeMatrix, 0, LIST(column), LIST(shape.columns));
}

/* Guesses the operands' shapes until the evaluator takes them. */
static bool find_operands(Trial *trial, const Term *term, EvalType shape, EvalValue *operands) {
  if (term->kind == TERM_SPLAT) {
    operands[0].type = (EvalType){shape.kind, shape.width, 1, 1};
    return shape.rows > 1 && shape.columns == 1;
  }
  for (int tries = 0; tries < 12; tries++) {
    for (uint32_t i = 0; i < term->arg_count; i++) {
      uint32_t choice = pick(trial, 4);
      operands[i].type = choice < 2 ? shape : choice == 2 && i ? operands[0].type : random_shape(trial);
    }
    EvalValue result = {shape};
    bool changes_width = term->code >= OpUConvert && term->code <= OpFConvert;
    if (eval_operation(term->code, operands, term->arg_count, &result) != EVAL_UNSUPPORTED &&
        !(changes_width && operands[0].type.width == shape.width))
      return true;
  }
  return false;
}

static Ref build_leaf(Trial *trial, const Term *term, EvalType shape) {
  Ir *ir = trial->ir;
  Ref type = type_with_shape(trial, shape);
  /* Like a parameter, it can have any value; but it is never poison, as some rules ask. */
  if (term->kind == TERM_VARIABLE) return ir_make(ir, OpSpecConstant, type, NONE, NONE);
  EvalValue value = {shape};
  uint32_t style = pick(trial, 4);
  for (uint32_t i = 0; i < eval_lane_count(shape); i++) {
    if (term->kind == TERM_CONSTANT) {
      value.lanes[i] = i && style > 1 ? value.lanes[0] : edge_value(trial, shape);
      if (!style && shape.kind == EVAL_FLOAT) value.lanes[i] = eval_float_bits(pick(trial, 2), shape.width);
      if (trial->counter && term->code == SLOT_A && shape.width == 8) value.lanes[i] = trial->counter - 1;
    } else {
      value.lanes[i] =
          shape.kind == EVAL_FLOAT ? eval_float_bits(term->number, shape.width) : (uint64_t)(int)term->number;
    }
  }
  return constant_of(ir, type, &value);
}

/* 0 if the guesses did not work out. */
static Ref build(Trial *trial, const Term *term, EvalType shape) {
  Ir *ir = trial->ir;
  if (term->kind <= TERM_CONSTANT) {
    EvalType bound;
    Ref *slot = &trial->slots[term->code];
    if (!*slot) *slot = build_leaf(trial, term, shape);
    return eval_type_of(ir, ir_type(ir, *slot), &bound) && eval_same_type(bound, shape) ? *slot : 0;
  }
  if (term->kind < TERM_OPERATION) return build_leaf(trial, term, shape);
  EvalValue operands[MAX_TERM_ARGS] = {0};
  Ref args[4];
  if (!find_operands(trial, term, shape, operands)) return 0;
  uint32_t swapped = term->mirror && pick(trial, 2), count = term->kind == TERM_SPLAT ? shape.rows : term->arg_count;
  for (uint32_t i = 0; i < count; i++) {
    Ref arg = i < term->arg_count ? build(trial, &rule_terms[term->args[i]], operands[i].type) : args[0];
    if (!arg) return 0;
    args[i < 2 ? i ^ swapped : i] = arg;
  }
  Ref inst = ir_make(ir, swapped ? term->mirror : term->code, type_with_shape(trial, shape), (Span){args, count}, NONE);
  if (trial->rule->no_wrap && (term->code == OpIAdd || term->code == OpShiftLeftLogical))
    ir_decorate(ir, inst,
                trial->rule->no_wrap == RULE_NO_SIGNED_WRAP ? DecorationNoSignedWrap : DecorationNoUnsignedWrap, NONE);
  return inst;
}

static uint32_t flatten(const Ir *ir, Program *program, Ref ref) {
  for (uint32_t i = 0; i < program->count; i++)
    if (program->steps[i].ref == ref) return i;
  Step step = {ir_op(ir, ref), ir_literal(ir, ref, 0), .ref = ref};
  CHECK(eval_type_of(ir, ir_type(ir, ref), &step.value.type));
  if (!eval_value_of(ir, ref, &step.value))
    for (; step.arg_count < MIN(ir_arg_count(ir, ref), MAX_TERM_ARGS); step.arg_count++)
      step.args[step.arg_count] = flatten(ir, program, ir_arg(ir, ref, step.arg_count));
  CHECK(program->count < MAX_STEPS);
  program->steps[program->count] = step;
  return program->count++;
}

static void run(Program *program) {
  for (Step *step = program->steps; step < program->steps + program->count; step++) {
    if (!step->arg_count) continue;
    EvalValue operands[MAX_TERM_ARGS];
    for (uint32_t i = 0; i < step->arg_count; i++) operands[i] = program->steps[step->args[i]].value;
    if (step->op == OpCompositeExtract || step->op == OpCompositeConstruct) {
      for (uint32_t i = 0; i < step->value.type.rows; i++) step->value.lanes[i] = operands[0].lanes[step->literal];
    } else {
      CHECK(eval_in_default_environment(step->op, operands, step->arg_count, &step->value) != EVAL_UNSUPPORTED);
    }
  }
}

/* Whether the mode promises that this value does not come up. Reassociation may move an overflow or an underflow. */
static bool is_ruled_out(const EvalValue *value, uint32_t mode) {
  for (uint32_t i = 0; value->type.kind == EVAL_FLOAT && i < eval_lane_count(value->type); i++) {
    double real = fabs(eval_float_value(value->lanes[i], value->type.width));
    if ((isnan(real) && mode & FAST_NOT_NAN) || (isinf(real) && mode & FAST_NOT_INF)) return true;
    if (mode & (FAST_REASSOC | FAST_TRANSFORM) && !(real > 0x1p-14 && real < 0x1p15)) return true;
  }
  return false;
}

/* Whether a sum or a shift breaks the promise that the rule asks of it. */
static bool wraps(const Program *program, const Step *step, uint32_t no_wrap) {
  uint32_t width = step->value.type.width;
  bool is_signed = no_wrap == RULE_NO_SIGNED_WRAP;
  for (uint32_t i = 0; no_wrap && step->arg_count == 2 && i < step->value.type.rows; i++) {
    uint64_t x = program->steps[step->args[0]].value.lanes[i], y = program->steps[step->args[1]].value.lanes[i];
    uint64_t result = step->value.lanes[i], sign = (uint64_t)1 << (width - 1);
    if (step->op == OpIAdd && (is_signed ? (x ^ result) & (y ^ result) & sign : result < x)) return true;
    if (step->op != OpShiftLeftLogical || y >= width) continue;
    if (is_signed ? sign_extend(result >> y, width - (uint32_t)y) != sign_extend(x, width) : result >> y != x)
      return true;
  }
  return false;
}

static bool agree(const EvalValue *before, const EvalValue *after, uint32_t mode) {
  for (uint32_t i = 0; i < eval_lane_count(before->type); i++) {
    if (before->undefined >> i & 1) continue;
    if (after->undefined >> i & 1) return false;
    if (before->lanes[i] == after->lanes[i]) continue;
    if (before->type.kind != EVAL_FLOAT) return false;
    double a = eval_float_value(before->lanes[i], before->type.width);
    double b = eval_float_value(after->lanes[i], before->type.width);
    if (!(isnan(a) && isnan(b)) && !(a == b && mode & FAST_NSZ)) return false;
  }
  return true;
}

/* The steps up to `before` are the pattern's. */
static bool computes_the_same(Trial *trial, Program *program, uint32_t before, uint32_t after, uint32_t sweep_bits) {
  uint32_t input_bits = 0, mode = trial->rule->fast_math;
  for (uint32_t i = 0; i < before; i++) {
    EvalType type = program->steps[i].value.type;
    if (program->steps[i].op == OpSpecConstant) input_bits += type.width * eval_lane_count(type);
  }
  bool sweeps = input_bits <= sweep_bits;
  for (uint32_t input = 0; input < (sweeps ? 1u << input_bits : EDGE_RUNS); input++) {
    uint64_t rest = input;
    for (Step *step = program->steps; step < program->steps + before; step++) {
      for (uint32_t i = 0; step->op == OpSpecConstant && i < eval_lane_count(step->value.type); i++) {
        step->value.lanes[i] = sweeps ? rest & low_bits(step->value.type.width) : edge_value(trial, step->value.type);
        if (sweeps) rest >>= step->value.type.width;
      }
    }
    run(program);
    bool counts = true;
    for (uint32_t i = 0; i <= before; i++) counts &= !is_ruled_out(&program->steps[i].value, mode);
    for (uint32_t i = 0; i < before; i++)
      counts &= !program->steps[i].value.undefined && !wraps(program, &program->steps[i], trial->rule->no_wrap);
    if (counts && !agree(&program->steps[before].value, &program->steps[after].value, mode)) return false;
  }
  return true;
}

static Ref build_instance(Trial *trial) {
  for (int tries = 0; tries < 40; tries++) {
    memset(trial->slots, 0, sizeof trial->slots);
    Ref root = build(trial, &rule_terms[trial->rule->pattern], random_shape(trial));
    if (root) return root;
  }
  return 0;
}

typedef enum Verdict { NOT_APPLIED, RIGHT, MISSED_OR_ENDLESS, WRONG } Verdict;

static Verdict try_instance(Trial *trial, uint32_t sweep_bits) {
  Ir *ir = trial->ir;
  Ref root = build_instance(trial);
  if (!root) return NOT_APPLIED;
  Program program = {.count = 0};
  uint32_t before = flatten(ir, &program, root);
  Ref twin = ir_clone(ir, root), other = ir_clone(ir, root);
  Ref result = apply_rule(ir, allowing(trial->rule->fast_math, 0), twin, trial->rule);
  if (!result) return NOT_APPLIED;
  CHECK(ir_type(ir, result) == ir_type(ir, root));
  if (!computes_the_same(trial, &program, before, flatten(ir, &program, result), sweep_bits)) return WRONG;

  /* The quick filter must let it through, and the rules must come to an end. */
  uint32_t steps = 0;
  while (steps < 10 && (result = apply_rules(ir, allowing(FAST_ALL, 0), other)) == other) steps++;
  if (steps == 10 || !(steps || result)) return MISSED_OR_ENDLESS;

  for (uint32_t bit = 1; bit <= trial->rule->fast_math; bit *= 2)
    if (trial->rule->fast_math & bit) CHECK(!apply_rule(ir, allowing(~bit, 0), root, trial->rule));
  if (trial->rule->computes_floats) CHECK(!apply_rule(ir, allowing(FAST_ALL, FLOATS_ALL), root, trial->rule));
  return RIGHT;
}

static Verdict judge(Job *job, const Rule *rule, uint32_t effort) {
  Trial trial = {ir_create(job, 100000 * (uint64_t)effort), .random = rule->line, .rule = rule};
  static const uint32_t capabilities[] = {CapabilityInt8, CapabilityInt16, CapabilityFloat16};
  for (size_t i = 0; i < COUNT_OF(capabilities); i++) ir_add_capability(trial.ir, capabilities[i]);
  ir_import(trial.ir, "GLSL.std.450");
  trial.ir->version = 0x10400;
  Verdict verdict = NOT_APPLIED;
  trial.widths[0] = trial.widths[1] = 8;
  trial.lanes = 1;
  /* Two variables are swept once; one is swept for each value of the constant a. */
  for (trial.counter = 1; trial.counter <= 256 && verdict != WRONG && !rule->computes_floats; trial.counter++) {
    Verdict next = try_instance(&trial, verdict == NOT_APPLIED ? 16 : 9);
    verdict = MAX(verdict, next);
    if (verdict && !trial.slots[SLOT_A]) break;
  }
  trial.counter = 0;
  for (uint32_t tries = 0, applied = 0; applied < 30 * effort && tries < 3000 * effort && verdict != WRONG; tries++) {
    trial.widths[0] = 8u << pick(&trial, 4);
    trial.widths[1] = pick(&trial, 2) ? trial.widths[0] : 8u << pick(&trial, 4);
    trial.lanes = 1 + pick(&trial, 3);
    Verdict next = try_instance(&trial, 8);
    applied += next == RIGHT;
    verdict = MAX(verdict, next);
  }
  arena_clear(trial.ir->arena);
  return verdict;
}

static void every_rule_is_right(Job *job, void *effort) {
  static const char *const complaints[] = {"never applies", "", "is filtered out, or loops", "is wrong"};
  bool all_right = true;
  for (const Rule *rule = algebra_rules; rule < algebra_rules + algebra_rule_count; rule++) {
    Verdict verdict = judge(job, rule, *(uint32_t *)effort);
    if (verdict != RIGHT) fprintf(stderr, "algebra.rules:%u: %s\n", rule->line, complaints[verdict]);
    all_right &= verdict == RIGHT;
  }
  CHECK(all_right);
}

static Rule first_rule(uint32_t operation, bool has_condition, uint32_t fast_math) {
  const Rule *rule = &algebra_rules[rule_groups[RULE_GROUP(operation)].first];
  while ((rule->condition != 0) != has_condition || rule->fast_math != fast_math) rule++;
  CHECK(rule_terms[rule->pattern].code == operation);
  return *rule;
}

static void wrong_rules_are_caught(Job *job, void *unused) {
  (void)unused;
  Rule any_divisor_is_a_shift = first_rule(OpUDiv, true, 0);
  any_divisor_is_a_shift.condition = 0;
  CHECK(judge(job, &any_divisor_is_a_shift, 1) == WRONG);

  Rule times_zero_changes_nothing = first_rule(OpIMul, false, 0);
  times_zero_changes_nothing.replacement = first_rule(OpIAdd, false, 0).replacement;
  CHECK(judge(job, &times_zero_changes_nothing, 1) == WRONG);

  Rule zeros_have_no_sign = first_rule(OpFAdd, false, FAST_NSZ);
  zeros_have_no_sign.fast_math = 0;
  CHECK(judge(job, &zeros_have_no_sign, 4) == WRONG);
}

int main(int argc, char **argv) {
  uint32_t effort = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 1;
  check_job(every_rule_is_right, &effort);
  check_job(wrong_rules_are_caught, NULL);
  return 0;
}
