/* Ranges hold every value that they should: each operation is checked against the evaluator, on random sets. */
#include "analysis/range.h"

#include "check.h"
#include "eval/eval.h"
#include "ir/operations.h"

enum { SET_SIZE = 3, ROUNDS = 1500 };

typedef struct Set {
  uint32_t values[SET_SIZE];
  Range range;
} Set;

static bool holds(Range range, uint32_t value) {
  return value >= range.low && value <= range.high && (int32_t)value >= range.signed_low &&
         (int32_t)value <= range.signed_high && !(value & ~range.maybe) && !(range.sure & ~value);
}

/* Its values lie near one edge, as a rule. */
static Set random_set(uint64_t *seed, bool is_boolean) {
  static const uint32_t edges[] = {0, 0, 0, 5, 28, 250, 1u << 16, 0x7FFFFFF8, 0x80000000, 0xFFFFFFF0, 0xFFFFFFFC};
  static const uint32_t spreads[] = {0, 1, 7, 7, 0x1C, 0xFF, 0xFFFF, UINT32_MAX};
  uint32_t edge = edges[next_random(seed) % COUNT_OF(edges)], spread = spreads[next_random(seed) % COUNT_OF(spreads)];
  Set set = {.range = EMPTY_RANGE};
  for (uint32_t i = 0; i < SET_SIZE; i++) {
    set.values[i] = (edge + ((uint32_t)next_random(seed) & spread)) & (is_boolean ? 1 : UINT32_MAX);
    set.range = range_union(set.range, single_range(set.values[i]));
  }
  return set;
}

static EvalValue scalar(uint32_t bits, bool is_boolean) {
  return (EvalValue){{is_boolean ? EVAL_BOOL : EVAL_INT, is_boolean ? 1 : 32, 1, 1}, .lanes = {bits}};
}

static void check_operation(uint32_t op, uint64_t *seed) {
  bool is_logical = op == OpLogicalAnd || op == OpLogicalOr || op == OpLogicalNot;
  Relation relation = relation_of(op);
  uint32_t narrow = 0;
  for (uint32_t round = 0; round < ROUNDS; round++) {
    Set sets[MAX_RANGE_OPERANDS];
    Range ranges[MAX_RANGE_OPERANDS];
    EvalValue operands[MAX_RANGE_OPERANDS];
    for (uint32_t i = 0; i < MAX_RANGE_OPERANDS; i++) {
      bool is_boolean = is_logical || (op == OpSelect && !i);
      sets[i] = random_set(seed, is_boolean);
      ranges[i] = sets[i].range;
      operands[i] = scalar(0, is_boolean);
    }
    Range range = range_of_operation(op, ranges);
    bool is_full = !memcmp(&range, &FULL_RANGE, sizeof range);
    narrow += range_is_single(range);
    for (uint32_t pick = 0; pick < SET_SIZE * SET_SIZE * SET_SIZE; pick++) {
      for (uint32_t i = 0, rest = pick; i < MAX_RANGE_OPERANDS; i++, rest /= SET_SIZE)
        operands[i].lanes[0] = sets[i].values[rest % SET_SIZE];
      EvalValue result = scalar(0, is_logical || relation.signs);
      CHECK(eval_operation(op, operands, range_operand_count(op), &result) == EVAL_EXACT);
      CHECK(result.undefined ? is_full : holds(range, (uint32_t)result.lanes[0]));
      if (!relation.signs) continue;
      Relation outcome = result.lanes[0] ? relation : relation_negated(relation);
      CHECK(holds(range_where(ranges[0], outcome, ranges[1]), (uint32_t)operands[0].lanes[0]));
      CHECK(holds(range_where(ranges[1], relation_mirrored(outcome), ranges[0]), (uint32_t)operands[1].lanes[0]));
    }
  }
  CHECK(narrow);
}

static void check_widening(uint64_t *seed) {
  for (uint32_t round = 0; round < ROUNDS; round++) {
    Set before = random_set(seed, false), more = random_set(seed, false), limit = random_set(seed, false);
    Range wide = range_widened(before.range, range_union(before.range, more.range), limit.range);
    for (uint32_t i = 0; i < SET_SIZE; i++) CHECK(holds(wide, before.values[i]) && holds(wide, more.values[i]));
  }
}

int main(void) {
  uint64_t seed = 1;
  for (uint32_t op = 0; op <= OP_GLSL + GlslNClamp; op++)
    if (range_operand_count(op) && op != OpCopyObject) check_operation(op, &seed);
  check_widening(&seed);
  return 0;
}
