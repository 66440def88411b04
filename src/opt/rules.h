/* The compiled form of algebra.rules, and the functions that its conditions call. */
#ifndef SPRY_OPT_RULES_H
#define SPRY_OPT_RULES_H

#include "analysis/poison.h"
#include "base/bits.h"
#include "opt/fold.h"

enum { SLOT_X, SLOT_Y, SLOT_Z, SLOT_P, SLOT_Q, SLOT_A, SLOT_B, SLOT_C, SLOT_COUNT };
enum { MAX_TERM_ARGS = 3, MAX_MATCHED = 8 };

typedef enum TermKind {
  TERM_VARIABLE, /* `code` is a slot, as for the next */
  TERM_CONSTANT,
  TERM_BOOLEAN,
  TERM_INTEGER,
  TERM_FLOAT,
  TERM_COMPUTED,  /* `code` numbers an expression */
  TERM_OPERATION, /* `code` is an operation, as for the next two */
  TERM_RESIGN,
  TERM_SPLAT,
} TermKind;

typedef struct Term {
  uint8_t kind, arg_count;
  uint16_t code;
  uint16_t mirror; /* the operation that gives the same with the first two args swapped, or 0 */
  uint16_t args[MAX_TERM_ARGS];
  float number;
} Term;

/* Features are what a glance at an instruction's operands shows. They only spare the matcher work, so they may err on
 * the side of presence. */
enum {
  FEATURE_ANY = 1,
  FEATURE_CONSTANT = 2,
  FEATURE_ZERO = 4,
  FEATURE_ONE = 8,
  FEATURE_MINUS_ONE = 16,
  FEATURE_TWINS = 32,
};
#define FEATURE_BIT(number) (6 + (number) % 58)
#define FEATURE_OF(number) ((uint64_t)1 << FEATURE_BIT(number))

enum { RULE_NO_SIGNED_WRAP = 1, RULE_NO_UNSIGNED_WRAP = 2 };

typedef struct Rule {
  uint64_t features;
  uint8_t fast_math, no_wrap; /* the freedoms that it names */
  uint16_t line, pattern, replacement, condition;
  uint8_t splat_slots; /* the constants whose bits it reads */
  uint8_t swap_count;  /* its operations that have a mirror */
  bool computes_floats;
} Rule;

/* One for each operation. */
typedef struct RuleGroup {
  uint64_t triggers; /* no rule fits an instruction that has none of these features */
  uint16_t first, count;
  uint8_t feature; /* the bit that the operation shows as an operand */
} RuleGroup;

enum { CORE_RULE_GROUPS = OpBitCount + 1, RULE_GROUP_COUNT = CORE_RULE_GROUPS + GlslNClamp + 1 };
#define RULE_GROUP(operation) ((operation)&OP_GLSL ? (operation)-OP_GLSL + CORE_RULE_GROUPS : (operation))

typedef struct Match {
  Ir *ir;
  FloatControls controls;
  const Rule *rule;
  uint32_t swaps;
  Ref slots[SLOT_COUNT];
  uint64_t bits[SLOT_COUNT];
  Ref insts[MAX_MATCHED]; /* the root first */
  uint32_t inst_count;
} Match;

extern const Term rule_terms[];
extern const Rule algebra_rules[];
extern const uint32_t algebra_rule_count;
extern const RuleGroup rule_groups[RULE_GROUP_COUNT];
/* Number 0 is true. */
uint64_t rule_expression(const Match *match, uint32_t number);

/* apply_rules, with this rule alone. */
Ref apply_rule(Ir *ir, FloatControls controls, Ref inst, const Rule *rule);
/* Rewrites that go by an operand's role, which the rules cannot name. */
Ref simplify_operands(Ir *ir, Ref inst);

static inline uint32_t scalar_width(const Ir *ir, Ref value) {
  return MAX(number_type_width(ir, ir_scalar_type(ir, ir_type(ir, value))), 1);
}
/* Whether it is a bitcast that changes signedness alone. */
static inline bool is_resign(const Ir *ir, Ref inst) {
  Ref source = unary_operand(ir, inst);
  return ir_op(ir, inst) == OpBitcast && ir_op(ir, ir_scalar_type(ir, ir_type(ir, inst))) == OpTypeInt &&
         ir_op(ir, ir_scalar_type(ir, ir_type(ir, source))) == OpTypeInt &&
         scalar_width(ir, inst) == scalar_width(ir, source) &&
         ir_op(ir, ir_type(ir, inst)) == ir_op(ir, ir_type(ir, source));
}

/* ---- The functions of conditions. gen/rule_model.py says the same of each to the prover. ---- */

static inline uint64_t rule_quotient(uint64_t a, uint64_t b) { return b ? a / b : UINT64_MAX; }
static inline uint64_t rule_shifted_left(uint64_t a, uint64_t count) { return count < 64 ? a << count : 0; }
static inline uint64_t rule_shifted_right(uint64_t a, uint64_t count) { return count < 64 ? a >> count : 0; }
static inline uint64_t rule_low_bits(uint64_t count) { return rule_shifted_left(1, count) - 1; }

static inline uint64_t match_width(const Match *match, uint32_t slot) {
  return scalar_width(match->ir, match->slots[slot]);
}
static inline uint64_t match_ones(const Match *match, uint32_t slot) { return rule_low_bits(match_width(match, slot)); }
static inline uint64_t match_result_width(const Match *match) { return scalar_width(match->ir, match->insts[0]); }
/* Of the root's first operand. */
static inline uint64_t match_operand_width(const Match *match) {
  return scalar_width(match->ir, unary_operand(match->ir, match->insts[0]));
}
static inline bool match_has_result_type(const Match *match, uint32_t slot) {
  return ir_type(match->ir, match->slots[slot]) == ir_type(match->ir, match->insts[0]);
}
static inline bool match_never_poison(const Match *match, uint32_t slot) {
  return is_stable(match->ir, match->slots[slot]);
}
static inline bool match_never_undefined(const Match *match, uint32_t slot) {
  return is_never_undefined(match->ir, match->slots[slot]);
}
static inline uint64_t match_bits(const Match *match, uint32_t slot) { return match->bits[slot]; }
static inline int64_t match_signed(const Match *match, uint32_t slot) {
  return sign_extend(match->bits[slot], scalar_width(match->ir, match->slots[slot]));
}
static inline double match_real(const Match *match, uint32_t slot) {
  return eval_float_value(match->bits[slot], scalar_width(match->ir, match->slots[slot]));
}
/* Whether each component is a power of two, of either sign, so that a product with it is not rounded. */
bool match_scales_exactly(const Match *match, uint32_t slot);
/* The one component that is 1 where all others are 0; else EVAL_MAX_LANES. */
uint64_t match_unit_lane(const Match *match, uint32_t slot);
static inline bool match_has_unit_lane(const Match *match, uint32_t slot) {
  return match_unit_lane(match, slot) < EVAL_MAX_LANES;
}

#endif
