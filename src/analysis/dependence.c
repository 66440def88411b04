#include "analysis/dependence.h"

#include "analysis/effects.h"
#include "analysis/memory.h"
#include "base/bits.h"
#include "ir/edit.h"
#include "ir/types.h"

bool describe_plain_loop(const Ir *ir, const Loop *loop, PlainLoop *out) {
  out->loop = *loop;
  out->access_count = 0;
  if (!find_loop_test(ir, loop, &out->test)) return false;
  for (uint32_t i = 0; i < loop->blocks.count; i++) {
    Ref block = loop->blocks.items[i];
    if (ir_block(ir, block)->reachable && !ir_successors(ir, block).count) return false;
    ir_each_inst (ir, inst, block) {
      uint32_t op = ir_op(ir, inst);
      if (op == OpLoad || op == OpStore) {
        if (!access_is_plain(ir, inst) || out->access_count == MAX_LOOP_ACCESSES) return false;
        out->accesses[out->access_count++] = inst;
      } else if (inst != ir_terminator(ir, block) && has_effects(ir, inst, OP_IMPURE)) {
        return false;
      }
    }
  }
  return true;
}

bool accesses_may_conflict(const Ir *ir, Ref a, Ref b) {
  if (ir_op(ir, a) == OpLoad && ir_op(ir, b) == OpLoad) return false;
  Ref root_a = pointer_root(ir, access_pointer(ir, a)), root_b = pointer_root(ir, access_pointer(ir, b));
  if (root_is_read_only(ir, root_a) || root_is_read_only(ir, root_b)) return false;
  /* A base other than a variable may be another pointer on each trip. */
  if (ir_op(ir, root_a) != OpVariable || ir_op(ir, root_b) != OpVariable) return true;
  return pointers_may_overlap(ir, access_pointer(ir, a), access_pointer(ir, b)) ||
         (root_a == root_b && descriptor_dimensions(ir, root_a));
}

/* Whether the test compares a counter with a fixed bound. Such a loop ends within 2^32 trips, or never. */
static bool counts_to_a_bound(const Ir *ir, const PlainLoop *plain) {
  Ref condition = plain->test.condition;
  if (!op_has(ir_op(ir, condition), OP_COMPARES_INTEGERS)) return false;
  for (uint32_t i = 0; i < 2; i++) {
    Line line;
    Ref side = ir_arg(ir, condition, i);
    if (!is_loop_invariant(ir, &plain->loop, side) && !line_of(ir, &plain->loop, side, &line)) return false;
  }
  return true;
}

/* Whether `ahead`, on a later trip, is sure to differ from `behind`. */
static bool lines_stay_apart(const Ir *ir, const PlainLoop *plain, Line ahead, Line behind) {
  if (ahead.step != behind.step) return false;
  if (!ahead.step) return ahead.start != behind.start;
  int64_t trips = plain->test.last_trip, step = sign_extend(ahead.step, 32);
  int64_t gap = sign_extend(behind.start - ahead.start, 32);
  if (trips == UNKNOWN_TRIP) return !gap && step % 2 && counts_to_a_bound(ir, plain);
  if (trips > INT32_MAX / (step < 0 ? -step : step)) return false; /* they may meet by wrapping around */
  return gap % step || gap / step <= 0 || gap / step > trips;
}

bool conflicts_across_trips(const Ir *ir, const PlainLoop *ahead_loop, Ref ahead, const PlainLoop *behind_loop,
                            Ref behind) {
  if (!accesses_may_conflict(ir, ahead, behind)) return false;
  Ref a = access_pointer(ir, ahead), b = access_pointer(ir, behind), base = chain_base(ir, a);
  if (!op_is_access_chain(ir_op(ir, a)) || !op_is_access_chain(ir_op(ir, b)) || base != chain_base(ir, b) ||
      ir_op(ir, base) != OpVariable || descriptor_dimensions(ir, base))
    return true;
  for (uint32_t i = CHAIN_INDEXES; i < MIN(ir_arg_count(ir, a), ir_arg_count(ir, b)); i++) {
    Line line_a, line_b;
    if (line_of(ir, &ahead_loop->loop, ir_arg(ir, a, i), &line_a) &&
        line_of(ir, &behind_loop->loop, ir_arg(ir, b, i), &line_b) && lines_stay_apart(ir, ahead_loop, line_a, line_b))
      return false;
  }
  return true;
}

/* A value lives from its definition to its last use in the order of the blocks. One that comes from outside, or goes
 * around the back edge, lives to the end. */
uint32_t register_pressure(Ir *ir, const Loop *loop) {
  Words code = {0};
  for (uint32_t i = 0; i < loop->blocks.count; i++)
    ir_each_inst (ir, inst, loop->blocks.items[i]) vec_push(ir->scratch, code, inst);
  uint32_t live = 0, peak = 0, outer = 0;
  Marks is_live = ir_new_marks(ir);
  ir_each_phi (ir, phi, loop->header) {
    Ref carried = ir_phi_value(ir, phi, loop->latch);
    if (is_loop_invariant(ir, loop, carried) || mark_of(is_live, carried)) continue;
    set_mark(is_live, carried, true);
    live++;
  }
  while (code.count) {
    Ref inst = vec_pop(code);
    peak = MAX(peak, live);
    live -= mark_of(is_live, inst) && live;
    if (ir_op(ir, inst) == OpPhi && ir_parent(ir, inst) == loop->header) continue;
    for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
      Ref arg = ir_arg(ir, inst, i);
      if (!ir_parent(ir, arg) || !ir_type(ir, arg) || ir_op(ir, arg) == OpVariable || mark_of(is_live, arg)) continue;
      set_mark(is_live, arg, true);
      ++*(is_loop_invariant(ir, loop, arg) ? &outer : &live);
    }
  }
  release_last_marks(ir);
  return peak + outer;
}
