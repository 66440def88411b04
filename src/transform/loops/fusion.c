/* Joins two neighbouring loops with the same trips: the second's trip comes to follow the first's.
 *
 * Needs: CFG.
 * Both loops only compute, load and store, so invocations cannot tell. A trip of the second now runs ahead of later
 * trips of the first, which is right where no store of either may touch what the other then accesses. */
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "opt/loops.h"
#include "transform/loops/editor.h"
#include "transform/loops/loops.h"

enum { MAX_BLOCKS_BETWEEN = 8, MAX_ROUNDS = 6 };

typedef struct Fuser {
  Ir *ir;
  PlainLoop first, second;
  Words between; /* blocks, whose code moves ahead of the first loop */
} Fuser;

static bool uses_first_loop(const Fuser *fuser, Ref inst) {
  for (uint32_t i = 0; i < ir_arg_count(fuser->ir, inst); i++)
    if (!is_loop_invariant(fuser->ir, &fuser->first.loop, ir_arg(fuser->ir, inst, i))) return true;
  return false;
}

static bool can_move_ahead(const Fuser *fuser, Ref inst) {
  const Ir *ir = fuser->ir;
  uint32_t op = ir_op(ir, inst);
  if (op == OpPhi || uses_first_loop(fuser, inst)) return false;
  if (op != OpLoad && op != OpStore) return !has_effects(ir, inst, OP_IMPURE);
  for (uint32_t i = 0; i < fuser->first.access_count; i++)
    if (accesses_may_conflict(ir, inst, fuser->first.accesses[i])) return false;
  return access_is_plain(ir, inst);
}

/* The header of the loop that follows the first in a straight line, or 0. */
static Ref find_neighbour(Fuser *fuser) {
  Ir *ir = fuser->ir;
  for (Ref at = fuser->first.loop.merge; fuser->between.count < MAX_BLOCKS_BETWEEN;) {
    const Block *block = ir_block(ir, at);
    if ((fuser->between.count && block->merge_of) || (block->continue_of && block->continue_of != at)) return 0;
    if (block->continue_target) return block->pred_count == 2 ? at : 0;
    if (block->merge || block->pred_count != 1 || ir_op(ir, block->last) != OpBranch) return 0;
    ir_each_inst (ir, inst, at)
      if (inst != block->last && !can_move_ahead(fuser, inst)) return 0;
    vec_push(ir->scratch, fuser->between, at);
    Ref next = jump_target(ir, block->last);
    if (ir_block(ir, next)->order <= block->order) return 0;
    at = next;
  }
  return 0;
}

static bool have_same_trips(const Fuser *fuser) {
  const Ir *ir = fuser->ir;
  const LoopTest *a = &fuser->first.test, *b = &fuser->second.test;
  if (a->last_trip != UNKNOWN_TRIP || b->last_trip != UNKNOWN_TRIP) return a->last_trip == b->last_trip;
  uint32_t op = ir_op(ir, a->condition);
  if (op != ir_op(ir, b->condition) || !op_has(op, OP_COMPARES_INTEGERS) || a->leaves_if != b->leaves_if) return false;
  for (uint32_t i = 0; i < 2; i++) {
    Ref side_a = ir_arg(ir, a->condition, i), side_b = ir_arg(ir, b->condition, i);
    Line line_a, line_b;
    if (side_a == side_b) continue;
    if (!line_of(ir, &fuser->first.loop, side_a, &line_a) || !line_of(ir, &fuser->second.loop, side_b, &line_b) ||
        line_a.start != line_b.start || line_a.step != line_b.step)
      return false;
  }
  return true;
}

static bool tests_last(const PlainLoop *plain) { return plain->test.block == plain->loop.latch; }

/* Unless both loops test last, the first one's test is the one that stays. The second loop's last trip, which only goes
 * as far as its own test, is then lost, and so must leave no trace. */
static bool can_run_second_along(const Fuser *fuser, const LoopEditor *editor) {
  const Ir *ir = fuser->ir;
  const PlainLoop *second = &fuser->second;
  if (tests_last(&fuser->first) != tests_last(second)) return false;
  for (uint32_t i = 0; i < second->loop.blocks.count; i++) {
    Ref block = second->loop.blocks.items[i];
    bool is_lost = !tests_last(second) && ir_block(ir, block)->order <= ir_block(ir, second->test.block)->order;
    ir_each_inst (ir, inst, block) {
      if (uses_first_loop(fuser, inst)) return false;
      if (!is_lost || (!i && ir_op(ir, inst) == OpPhi)) continue;
      if (ir_op(ir, inst) == OpStore || map_get(&editor->first_late_use, inst)) return false;
    }
  }
  ir_each_phi (ir, phi, second->loop.merge) {
    Ref value = ir_phi_value(ir, phi, second->test.block);
    bool is_carried = ir_op(ir, value) == OpPhi && ir_parent(ir, value) == second->loop.header;
    if (!tests_last(second) && !is_carried && !is_loop_invariant(ir, &second->loop, value)) return false;
  }
  return true;
}

static bool keeps_dependences(const Fuser *fuser) {
  const PlainLoop *first = &fuser->first, *second = &fuser->second;
  for (uint32_t i = 0; i < first->access_count; i++)
    for (uint32_t j = 0; j < second->access_count; j++)
      if (conflicts_across_trips(fuser->ir, first, first->accesses[i], second, second->accesses[j])) return false;
  return true;
}

static void share_counters(Ir *ir, const Loop *first, const Loop *second) {
  Map counters = {0};
  Line line;
  ir_each_phi (ir, phi, first->header)
    if (line_of(ir, first, phi, &line) && !ir_has_flag(ir, phi, NODE_RELAXED))
      map_put(ir->scratch, &counters, map_key(line.start, line.step), phi);
  ir_each_phi (ir, phi, second->header) {
    Ref twin = line_of(ir, second, phi, &line) ? map_get(&counters, map_key(line.start, line.step)) : 0;
    if (ir_type(ir, twin) == ir_type(ir, phi)) ir_replace(ir, phi, twin);
  }
}

static void fuse(LoopEditor *editor, const Fuser *fuser) {
  Ir *ir = editor->ir;
  const Loop *first = &fuser->first.loop, *second = &fuser->second.loop;
  share_counters(ir, first, second);
  for (uint32_t i = 0; i < second->blocks.count; i++) ir_hide_values(ir, second->blocks.items[i]);
  Ref preheader = add_preheader(ir, editor->function, first->header, first->latch);
  Cursor ahead = ir_before(ir, ir_terminator(ir, preheader));
  vec_each (Ref, block, fuser->between) {
    while (ir_block(ir, *block)->first != ir_terminator(ir, *block)) ir_move(&ahead, ir_block(ir, *block)->first);
    ir_remove_block(ir, *block);
  }
  ir_rename_phi_pred(ir, first->header, first->latch, second->latch);
  for (Ref phi; ir_op(ir, phi = ir_block(ir, second->header)->first) == OpPhi;) {
    Ref start = entry_value(ir, phi, second->latch), carried = ir_phi_value(ir, phi, second->latch);
    ir_rewrite(ir, phi, OpPhi, LIST(start, preheader, carried, second->latch), NONE);
    Cursor cursor = ir_before(ir, ir_block(ir, first->header)->first);
    ir_move(&cursor, phi);
  }
  if (!tests_last(&fuser->first)) {
    ir_retarget(ir, fuser->first.test.block, first->merge, second->merge);
    ir_rename_phi_pred(ir, second->merge, fuser->second.test.block, fuser->first.test.block);
    ir_set_branch(ir, fuser->second.test.block, fuser->second.test.onward);
  }
  ir_set_branch(ir, first->latch, second->header);
  demote_header(ir, second->header, second->merge, second->continue_target);
  ir_retarget(ir, second->latch, second->header, first->header);
  ir_block(ir, first->header)->merge = second->merge;
  ir_block(ir, first->header)->continue_target = second->continue_target;
  keep_unroll_hints(ir, first->header);
}

static Ref fuse_with_next(LoopEditor *editor) {
  Ir *ir = editor->ir;
  Fuser fuser = {ir};
  Loop next;
  if (editor->loop.continues_early || !describe_plain_loop(ir, &editor->loop, &fuser.first)) return 0;
  Ref header = find_neighbour(&fuser);
  if (!header || !describe_loop(ir, editor->function, header, &next) || !describe_plain_loop(ir, &next, &fuser.second))
    return 0;
  if (!have_same_trips(&fuser) || !can_run_second_along(&fuser, editor) || !keeps_dependences(&fuser)) return 0;
  if (register_pressure(ir, &editor->loop) + register_pressure(ir, &next) > editor->setting) return 0;
  fuse(editor, &fuser);
  return next.merge;
}

void fuse_loops(Ir *ir, const char *pressure) {
  edit_loops(ir, fuse_with_next, positive_setting(ir, "--loop-fusion", pressure), MAX_ROUNDS);
}
