/* Runs several trips in each turn of a loop.
 *
 * Needs: CFG.
 * Copies of a trip go between a new header and the old blocks, which make the last trip of each turn. Every copy keeps
 * its breaks, so no loop is needed for a remainder; but if the number of trips is known, only the copy that will leave
 * keeps the test. */
#include "transform/loops/editor.h"
#include "transform/loops/loops.h"

enum { MAX_ROUNDS = 20 }; /* each at least doubles a nested loop, so the room runs out first */

typedef struct Turn {
  LoopEditor *editor;
  LoopTest test;
  Trips trips;
  Words exit_phis;
  Words *exit_entries; /* for each of those */

} Turn;

static bool can_leave_from(const Turn *turn, uint32_t copy) {
  return turn->test.last_trip == UNKNOWN_TRIP || turn->test.last_trip % turn->editor->setting == copy;
}

static void copy_exit_entries(Turn *turn) {
  Ir *ir = turn->editor->ir;
  for (uint32_t i = 0; i < turn->exit_phis.count; i++) {
    Span entries = ir_args(ir, turn->exit_phis.items[i]);
    for (uint32_t at = 0; at < entries.count; at++)
      vec_push(ir->scratch, turn->exit_entries[i], mark_or_self(turn->trips.now, entries.items[at]));
  }
}

static void copy_trip(Turn *turn, uint32_t number) {
  Trips *trips = &turn->trips;
  begin_trip(trips);
  ir_copy_blocks(trips->ir, trips->now, trips->function, trips->loop->blocks);
  if (can_leave_from(turn, number)) {
    copy_exit_entries(turn);
  } else {
    ir_set_branch(trips->ir, mark_of(trips->now, turn->test.block), mark_of(trips->now, turn->test.onward));
  }
  append_trip(trips, trips->loop->merge);
}

/* Returns the new header, whose phis are what the first copy starts from. */
static Ref begin_turn(Turn *turn) {
  LoopEditor *editor = turn->editor;
  Ir *ir = editor->ir;
  Cursor cursor = ir_at_end(ir, ir_add_block(ir, editor->function));
  ir_each_phi (ir, phi, editor->loop.header) {
    Ref copy = ir_clone(ir, phi);
    ir_insert(&cursor, copy);
    vec_push(ir->scratch, turn->trips.phis, phi);
    vec_push(ir->scratch, turn->trips.carried, copy);
  }
  ir_each_phi (ir, phi, editor->loop.merge) vec_push(ir->scratch, turn->exit_phis, phi);
  turn->exit_entries = arena_zeroed_array(ir->scratch, Words, turn->exit_phis.count);
  turn->trips.tail = ir_add_block(ir, editor->function);
  ir_set_branch(ir, cursor.block, turn->trips.tail);
  ir_set_branch(ir, editor->preheader, cursor.block);
  return cursor.block;
}

static void end_turn(Turn *turn, Ref header) {
  LoopEditor *editor = turn->editor;
  Ir *ir = editor->ir;
  const Loop *loop = &editor->loop;
  clear_marks(ir, &turn->trips.now);
  if (can_leave_from(turn, editor->setting - 1)) {
    copy_exit_entries(turn);
  } else {
    ir_set_branch(ir, turn->test.block, turn->test.onward);
  }
  for (uint32_t i = 0; i < turn->exit_phis.count; i++)
    ir_rewrite(ir, turn->exit_phis.items[i], OpPhi, span_of(turn->exit_entries[i]), NONE);
  for (uint32_t i = 0; i < turn->trips.phis.count; i++)
    ir_rewrite(ir, turn->trips.phis.items[i], OpPhi, LIST(turn->trips.carried.items[i], turn->trips.tail), NONE);
  ir_set_branch(ir, turn->trips.tail, loop->header);
  demote_header(ir, loop->header, loop->merge, loop->continue_target);
  ir_retarget(ir, loop->latch, loop->header, header);
  ir_block(ir, header)->merge = loop->merge;
  ir_block(ir, header)->continue_target = loop->continue_target;
}

static Ref unroll_loop(LoopEditor *editor) {
  Ir *ir = editor->ir;
  const Loop *loop = &editor->loop;
  Span control = ir_block(ir, loop->header)->control;
  if (!control.count || !(control.items[0] & LoopControlUnroll) || loop->continues_from_switch) return 0;
  Turn turn = {editor, .trips = {ir, editor->function, loop, editor->copies}};
  if (!find_loop_test(ir, loop, &turn.test)) turn.test.last_trip = UNKNOWN_TRIP;
  Ref merge = loop->merge;
  if (!isolate_loop(editor, editor->setting - 1)) return 0;
  Ref header = begin_turn(&turn);
  for (uint32_t number = 0; number + 1 < editor->setting; number++) copy_trip(&turn, number);
  end_turn(&turn, header);
  return merge;
}

void unroll_partially(Ir *ir, const char *factor) {
  uint32_t number = positive_setting(ir, "--loop-unroll-partial", factor);
  if (number > 1) edit_loops(ir, unroll_loop, number, MAX_ROUNDS);
}
