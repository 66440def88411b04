/* Ranges start from constants and built-ins, pass through operations, and are narrowed by the branches on the way to a
 * use. Around loops the solver lets them grow until they hold.
 *
 * A node's fact numbers its entry in `known`. It is 0 while no value has been seen to get there, which a phi passes
 * over. A loop's phi that grows is widened, first as far as the test on its edge allows and then to the end, so that no
 * range changes more than a few times. */
#include "analysis/value_ranges.h"

#include "analysis/memory.h"
#include "analysis/poison.h"
#include "analysis/solver.h"
#include "base/bits.h"
#include "ir/attributes.h"
#include "ir/cfg.h"
#include "ir/edit.h"

enum {
  MAX_RANGE_CHANGES = 10,
  MAX_RANGE_ENTRIES = 8,    /* of a phi or a vector */
  MAX_GUARDS = 8,           /* of one value */
  MAX_CONDITION_DEPTH = 3,  /* of the logical operations that a branch is seen through */
  LARGEST_SUBGROUP = 128,   /* a ballot has a bit for each invocation */
  WHOLE_VECTOR = UINT8_MAX, /* in place of a lane */
};

typedef struct KnownRange {
  Range range;
  uint32_t changes;
} KnownRange;

/* On this edge a value stands in the relation to another. */
typedef struct Guard {
  Ref from, to, other;
  Relation relation;
  uint32_t next, count; /* of the value's guards, from this one on */
} Guard;

struct ValueRanges {
  Solver solver;
  WorkgroupLimits *limits;
  Vec(KnownRange) known; /* from FULL_FACT */
  Vec(Guard) guards;     /* from 1 */
  Marks first_guard;
};

enum { FULL_FACT = 1 };

bool type_has_range(const Ir *ir, Ref type) {
  if (ir_op(ir, type) == OpTypeVector) type = vector_type_component(ir, type);
  return ir_op(ir, type) == OpTypeBool || (ir_op(ir, type) == OpTypeInt && number_type_width(ir, type) == 32);
}

/* ---- What branches show ---- */

static void add_guard(ValueRanges *ranges, Ref value, Guard guard) {
  Ir *ir = ranges->solver.ir;
  guard.next = mark_of(ranges->first_guard, value);
  guard.count = ranges->guards.items[guard.next].count + 1;
  /* A test says nothing of an undefined value's next use. */
  if (guard.count > MAX_GUARDS || ir_is_constant(ir, value) || !type_has_range(ir, ir_type(ir, value)) ||
      ir_has_flag(ir, value, NODE_RELAXED) || !is_never_undefined(ir, value))
    return;
  set_mark(ranges->first_guard, value, ranges->guards.count);
  vec_push(ir->scratch, ranges->guards, guard);
}

static void note_outcome(ValueRanges *ranges, Ref from, Ref to, Ref condition, bool holds, uint32_t depth) {
  Ir *ir = ranges->solver.ir;
  add_guard(ranges, condition, (Guard){from, to, ir_bool(ir, holds), relation_of(OpIEqual)});
  if (depth == MAX_CONDITION_DEPTH || ir_has_flag(ir, condition, NODE_RELAXED)) return;
  uint32_t op = ir_op(ir, condition);
  Ref left = binary_left(ir, condition), right = binary_right(ir, condition);
  Relation relation = relation_of(op);
  uint64_t bits;
  if (relation.signs) {
    if (!holds) relation = relation_negated(relation);
    add_guard(ranges, left, (Guard){from, to, right, relation});
    add_guard(ranges, right, (Guard){from, to, left, relation_mirrored(relation)});
  } else if (op == OpLogicalNot) {
    note_outcome(ranges, from, to, left, !holds, depth + 1);
  } else if (op == (holds ? OpLogicalAnd : OpLogicalOr)) {
    note_outcome(ranges, from, to, left, holds, depth + 1);
    note_outcome(ranges, from, to, right, holds, depth + 1);
  } else if (op == OpSelect) { /* the side that is the other constant was not chosen */
    for (uint32_t side = 0; side < 2; side++) {
      if (!ir_constant_bits(ir, ir_arg(ir, condition, SELECT_IF_TRUE + side), &bits) || (bits != 0) == holds) continue;
      note_outcome(ranges, from, to, select_condition(ir, condition), side, depth + 1);
      note_outcome(ranges, from, to, ir_arg(ir, condition, SELECT_IF_FALSE - side), holds, depth + 1);
    }
  }
}

static void note_branch(ValueRanges *ranges, Ref block) {
  const Ir *ir = ranges->solver.ir;
  Ref branch = ir_terminator(ir, block);
  if (ir_op(ir, branch) != OpBranchConditional || conditional_if_true(ir, branch) == conditional_if_false(ir, branch))
    return;
  for (uint32_t side = 0; side < 2; side++) {
    Ref to = ir_arg(ir, branch, CONDITIONAL_IF_TRUE + side);
    if (ir_block(ir, to)->pred_count == 1 || ir_op(ir, ir_block(ir, to)->first) == OpPhi)
      note_outcome(ranges, block, to, conditional_condition(ir, branch), !side, 0);
  }
}

/* ---- The range of an operand ---- */

static Range range_of_constant(const Ir *ir, Ref constant) {
  uint64_t bits;
  if (ir_splat_bits(ir, constant, &bits)) return single_range((uint32_t)bits);
  if (ir_op(ir, constant) != OpConstantComposite) return FULL_RANGE;
  Range range = EMPTY_RANGE;
  for (uint32_t i = 0; i < ir_arg_count(ir, constant); i++) {
    if (!ir_constant_bits(ir, ir_arg(ir, constant, i), &bits)) return FULL_RANGE;
    range = range_union(range, single_range((uint32_t)bits));
  }
  return range;
}

/* A watcher is told of each later change. */
static Range range_anywhere(ValueRanges *ranges, Ref value, Ref watcher) {
  const Ir *ir = ranges->solver.ir;
  uint32_t fact = fact_of(&ranges->solver, value);
  if (!fact && !type_has_range(ir, ir_type(ir, value))) return FULL_RANGE;
  if (!fact && !ir_is_in_block(ir, value)) return range_of_constant(ir, value);
  if (watcher && fact != FULL_FACT) watch_fact(&ranges->solver, watcher, value);
  return ranges->known.items[fact].range;
}

/* Where a value is used: in a block, or on its edge to another. */
typedef struct UseSite {
  Ref block, onward;
} UseSite;

static Range guarded_range(ValueRanges *ranges, Range range, Ref value, UseSite site, Ref watcher) {
  const Ir *ir = ranges->solver.ir;
  for (uint32_t at = mark_of(ranges->first_guard, value); at; at = ranges->guards.items[at].next) {
    const Guard *guard = &ranges->guards.items[at];
    if ((guard->from == site.block && guard->to == site.onward) ||
        (ir_block(ir, guard->to)->pred_count == 1 && ir_dominates(ir, guard->to, site.block)))
      range = range_where(range, guard->relation, range_anywhere(ranges, guard->other, watcher));
  }
  return range;
}

static Range range_at_use(ValueRanges *ranges, Ref value, UseSite site, Ref watcher) {
  return guarded_range(ranges, range_anywhere(ranges, value, watcher), value, site, watcher);
}

Range range_in_block(ValueRanges *ranges, Ref value, Ref block) {
  Range range = range_at_use(ranges, value, (UseSite){block}, 0);
  return range_is_empty(range) ? FULL_RANGE : range;
}

/* ---- The range of a result ---- */

static Range range_of_built_in(ValueRanges *ranges, Ref load, uint64_t lane) {
  Ir *ir = ranges->solver.ir;
  Ref variable = load_pointer(ir, load);
  if (op_is_access_chain(ir_op(ir, variable))) {
    if (!ir_constant_bits(ir, ir_arg(ir, variable, CHAIN_INDEXES), &lane) || lane >= WORKGROUP_AXES) return FULL_RANGE;
    variable = chain_base(ir, variable);
  }
  uint32_t built_in;
  if (!ir_has_flag(ir, variable, NODE_BUILT_IN) || ir_storage_class(ir, variable) != StorageClassInput ||
      !ir_decoration_value(ir, variable, DecorationBuiltIn, &built_in))
    return FULL_RANGE;
  if (built_in == BuiltInSubgroupSize) return range_between(1, LARGEST_SUBGROUP);
  if (built_in == BuiltInSubgroupLocalInvocationId) return range_between(0, LARGEST_SUBGROUP - 1);
  if (built_in != BuiltInLocalInvocationId && built_in != BuiltInLocalInvocationIndex) return FULL_RANGE;
  uint64_t count = 1;
  for (uint32_t axis = 0; axis < WORKGROUP_AXES; axis++) {
    uint64_t size = largest_workgroup_size(ir, ranges->limits, axis);
    if (built_in == BuiltInLocalInvocationIndex) {
      count = MIN(count * size, UINT32_MAX);
    } else if (lane == axis || lane >= WORKGROUP_AXES) {
      count = MAX(count, size);
    }
  }
  return count == UINT32_MAX ? FULL_RANGE : range_between(0, (int64_t)count - 1);
}

/* Of all the args that are values, where each may be the result or a lane of it. */
static Range range_of_any_arg(ValueRanges *ranges, Ref inst, Ref watcher) {
  const Ir *ir = ranges->solver.ir;
  bool is_phi = ir_op(ir, inst) == OpPhi;
  uint32_t count = is_phi ? phi_count(ir, inst) : ir_arg_count(ir, inst);
  if (count > MAX_RANGE_ENTRIES) return FULL_RANGE;
  Range range = EMPTY_RANGE;
  for (uint32_t i = 0; i < count; i++) {
    UseSite site = is_phi ? (UseSite){phi_pred_at(ir, inst, i), ir_parent(ir, inst)} : (UseSite){ir_parent(ir, inst)};
    if (!ir_block(ir, site.block)->reachable) continue;
    range = range_union(range,
                        range_at_use(ranges, is_phi ? phi_value_at(ir, inst, i) : ir_arg(ir, inst, i), site, watcher));
  }
  return range;
}

static Range range_of_result(ValueRanges *ranges, Ref inst, Ref watcher) {
  const Ir *ir = ranges->solver.ir;
  uint32_t op = ir_op(ir, inst), count = range_operand_count(op);
  Ref first = unary_operand(ir, inst);
  /* It may be computed in 16 bits. */
  if (ir_has_flag(ir, inst, NODE_RELAXED)) return FULL_RANGE;
  switch (op) {
    case OpLoad: return range_of_built_in(ranges, inst, WHOLE_VECTOR);
    case OpCompositeExtract:
      if (ir_op(ir, first) == OpLoad && ir_op(ir, ir_type(ir, first)) == OpTypeVector)
        return range_of_built_in(ranges, first, ir_literal(ir, inst, EXTRACT_PATH));
      return range_of_any_arg(ranges, inst, watcher);
    case OpVectorShuffle:
      for (uint32_t i = 0; i < shuffle_lanes(ir, inst).count; i++)
        if (shuffle_lanes(ir, inst).items[i] == UINT32_MAX) return FULL_RANGE;
      return range_of_any_arg(ranges, inst, watcher);
    case OpPhi:
    case OpCompositeConstruct: return range_of_any_arg(ranges, inst, watcher);
    case OpUConvert: {
      Ref source = ir_scalar_type(ir, ir_type(ir, first));
      uint32_t width = number_type_width(ir, source);
      return ir_op(ir, source) == OpTypeInt && width < 32 ? range_between(0, (int64_t)low_bits(width)) : FULL_RANGE;
    }
    default: break;
  }
  if (!count) return FULL_RANGE;
  Range operands[MAX_RANGE_OPERANDS];
  bool has_values = true;
  for (uint32_t i = 0; i < count; i++) {
    operands[i] = range_at_use(ranges, ir_arg(ir, inst, i), (UseSite){ir_parent(ir, inst)}, watcher);
    has_values &= !range_is_empty(operands[i]);
  }
  return has_values ? range_of_operation(op, operands) : EMPTY_RANGE;
}

/* What the tests on its way round let through. */
static Range limit_of_counter(ValueRanges *ranges, Ref phi) {
  const Ir *ir = ranges->solver.ir;
  Ref header = ir_parent(ir, phi), latch = ir_loop_latch(ir, header);
  return guarded_range(ranges, FULL_RANGE, ir_phi_value(ir, phi, latch), (UseSite){latch, header}, 0);
}

static bool same_range(Range a, Range b) { return !memcmp(&a, &b, sizeof a); }

static void grow_range(ValueRanges *ranges, Ref inst, Range found) {
  Ir *ir = ranges->solver.ir;
  KnownRange before = ranges->known.items[fact_of(&ranges->solver, inst)];
  Range range = range_union(before.range, found);
  if (same_range(range, before.range)) return;
  if (before.changes && ir_op(ir, inst) == OpPhi && ir_is_loop(ir, ir_parent(ir, inst)))
    range = range_widened(before.range, range, before.changes == 1 ? limit_of_counter(ranges, inst) : FULL_RANGE);
  if (before.changes == MAX_RANGE_CHANGES || same_range(range, FULL_RANGE)) {
    set_fact(&ranges->solver, inst, FULL_FACT);
    return;
  }
  vec_push(ir->scratch, ranges->known, (KnownRange){range, before.changes + 1});
  set_fact(&ranges->solver, inst, ranges->known.count - 1);
}

static void react_to_growth(Solver *solver, Ref watcher, Ref source) {
  (void)source;
  ValueRanges *ranges = (ValueRanges *)solver;
  if (fact_of(solver, watcher) != FULL_FACT) grow_range(ranges, watcher, range_of_result(ranges, watcher, 0));
}

ValueRanges *find_value_ranges(Ir *ir, const Function *function, WorkgroupLimits *limits) {
  ValueRanges *ranges = arena_new(ir->scratch, ValueRanges);
  ranges->solver = begin_solving(ir, react_to_growth);
  ranges->limits = limits;
  ranges->first_guard = ir_new_marks(ir);
  vec_push(ir->scratch, ranges->known, (KnownRange){EMPTY_RANGE});
  vec_push(ir->scratch, ranges->known, (KnownRange){FULL_RANGE});
  vec_push(ir->scratch, ranges->guards, (Guard){0});
  vec_each (Ref, block, function->blocks)
    if (ir_block(ir, *block)->reachable) note_branch(ranges, *block);
  vec_each (Ref, block, function->blocks) {
    if (!ir_block(ir, *block)->reachable) continue;
    /* Outside a loop all that came before is settled, and cannot change again. */
    bool may_change = ir_block(ir, *block)->loop;
    if (!may_change) settle_facts(&ranges->solver);
    ir_each_inst (ir, inst, *block)
      if (type_has_range(ir, ir_type(ir, inst)))
        grow_range(ranges, inst, range_of_result(ranges, inst, may_change ? inst : 0));
  }
  settle_facts(&ranges->solver);
  return ranges;
}
