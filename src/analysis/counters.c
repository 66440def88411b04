#include "analysis/counters.h"

#include "base/bits.h"
#include "ir/edit.h"
#include "ir/types.h"

enum { MAX_LINE_DEPTH = 5 };

static bool read_constant(const Ir *ir, Ref value, uint32_t *out) {
  uint64_t bits;
  bool is_known = ir_constant_bits(ir, value, &bits);
  *out = (uint32_t)bits;
  return is_known;
}

/* What the value adds to the phi. */
static bool read_step(const Ir *ir, Ref phi, Ref value, uint32_t *step) {
  Ref left = binary_left(ir, value), right = binary_right(ir, value);
  if (ir_op(ir, value) == OpIAdd)
    return (left == phi || right == phi) && read_constant(ir, left == phi ? right : left, step);
  if (ir_op(ir, value) != OpISub || left != phi || !read_constant(ir, right, step)) return false;
  *step = -*step;
  return true;
}

static bool find_line(const Ir *ir, const Loop *loop, Ref value, uint32_t depth, Line *out) {
  Ref type = ir_type(ir, value);
  uint32_t op = ir_op(ir, value);
  *out = (Line){0};
  if (ir_op(ir, type) != OpTypeInt || number_type_width(ir, type) != 32 || depth > MAX_LINE_DEPTH) return false;
  if (op == OpPhi)
    return ir_parent(ir, value) == loop->header &&
           read_constant(ir, entry_value(ir, value, loop->latch), &out->start) &&
           read_step(ir, value, ir_phi_value(ir, value, loop->latch), &out->step);
  if (op == OpBitcast || op == OpCopyObject) return find_line(ir, loop, unary_operand(ir, value), depth + 1, out);
  if (op != OpIAdd && op != OpISub && op != OpIMul) return read_constant(ir, value, &out->start);
  Line a, b;
  if (!find_line(ir, loop, binary_left(ir, value), depth + 1, &a) ||
      !find_line(ir, loop, binary_right(ir, value), depth + 1, &b))
    return false;
  if (op == OpIAdd) *out = (Line){a.start + b.start, a.step + b.step};
  if (op == OpISub) *out = (Line){a.start - b.start, a.step - b.step};
  if (op == OpIMul) *out = (Line){a.start * b.start, a.start * b.step + a.step * b.start};
  return op != OpIMul || !a.step || !b.step;
}

bool line_of(const Ir *ir, const Loop *loop, Ref value, Line *out) { return find_line(ir, loop, value, 0, out); }

static void add_side(Comparison *comparison, Line line, bool is_signed, int sign) {
  int64_t start = is_signed ? sign_extend(line.start, 32) : line.start, step = sign_extend(line.step, 32);
  int64_t limit = step > 0 ? (is_signed ? INT32_MAX : (int64_t)UINT32_MAX) : (is_signed ? INT32_MIN : 0);
  if (step) comparison->last_exact = MIN(comparison->last_exact, (limit - start) / step);
  comparison->difference += sign * start;
  comparison->slope += sign * step;
}

bool comparison_of(const Ir *ir, const Loop *loop, Ref condition, Comparison *out) {
  uint32_t op = ir_op(ir, condition);
  Relation relation = relation_of(op);
  Ref first = binary_left(ir, condition);
  Line left, right;
  if (!relation.signs || !line_of(ir, loop, first, &left) || !line_of(ir, loop, binary_right(ir, condition), &right))
    return false;
  /* Equality holds under either reading; the type's is the one less likely to wrap. */
  bool is_equality = op == OpIEqual || op == OpINotEqual;
  bool is_signed = is_equality ? number_type_signedness(ir, ir_type(ir, first)) : relation.is_signed;
  *out = (Comparison){.last_exact = UINT32_MAX, .signs = relation.signs};
  add_side(out, left, is_signed, 1);
  add_side(out, right, is_signed, -1);
  return true;
}

bool comparison_holds(const Comparison *comparison, int64_t trip) {
  int64_t value = comparison->difference + comparison->slope * trip;
  return comparison->signs & (value < 0 ? SIGN_LESS : value ? SIGN_GREATER : SIGN_EQUAL);
}

int64_t comparison_steady_until(const Comparison *comparison, int64_t trip) {
  if (trip > comparison->last_exact) return trip;
  /* The sign changes only on reaching the root and on passing it. */
  int64_t root = comparison->slope ? -comparison->difference / comparison->slope : -1;
  for (int64_t at = MAX(root, trip + 1); at <= MIN(root + 1, comparison->last_exact); at++)
    if (comparison_holds(comparison, at) != comparison_holds(comparison, trip)) return at;
  return comparison->last_exact + 1;
}

static int64_t find_last_trip(const Ir *ir, const Loop *loop, const LoopTest *test) {
  Comparison comparison;
  if (!comparison_of(ir, loop, test->condition, &comparison)) return UNKNOWN_TRIP;
  if (comparison_holds(&comparison, 0) == test->leaves_if) return 0;
  int64_t change = comparison_steady_until(&comparison, 0);
  return change <= comparison.last_exact ? change : UNKNOWN_TRIP;
}

bool find_loop_test(const Ir *ir, const Loop *loop, LoopTest *out) {
  const Block *merge = ir_block(ir, loop->merge);
  Ref block = 0;
  for (uint32_t i = 0; i < merge->pred_count; i++) {
    if (!ir_construct_contains(ir, loop->header, merge->preds[i])) continue;
    if (block) return false;
    block = merge->preds[i];
  }
  if (!block || ir_block(ir, block)->loop != loop->header || !ir_dominates(ir, block, loop->latch)) return false;
  Ref branch = ir_terminator(ir, block);
  if (ir_op(ir, branch) != OpBranchConditional || conditional_if_true(ir, branch) == conditional_if_false(ir, branch))
    return false;
  bool leaves_if = conditional_if_true(ir, branch) == loop->merge;
  *out = (LoopTest){block, conditional_condition(ir, branch),
                    ir_arg(ir, branch, leaves_if ? CONDITIONAL_IF_FALSE : CONDITIONAL_IF_TRUE), leaves_if};
  out->last_trip = find_last_trip(ir, loop, out);
  return true;
}
