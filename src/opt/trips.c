#include "opt/trips.h"

void begin_trip(Trips *trips) {
  clear_marks(trips->ir, &trips->now);
  for (uint32_t i = 0; i < trips->phis.count; i++) set_mark(trips->now, trips->phis.items[i], trips->carried.items[i]);
}

void carry_over(Trips *trips) {
  for (uint32_t i = 0; i < trips->phis.count; i++)
    trips->carried.items[i] =
        mark_or_self(trips->now, ir_phi_value(trips->ir, trips->phis.items[i], trips->loop->latch));
}

/* A loop's header may branch two ways with no selection of its own. Any other block may do so only to leave. */
void demote_header(Ir *ir, Ref header, Ref merge, Ref continue_target) {
  ir_clear_merge(ir, header);
  Span targets = ir_successors(ir, header);
  if (targets.count != 2 || targets.items[0] == targets.items[1]) return;
  for (uint32_t i = 0; i < 2; i++)
    if (targets.items[i] == merge || targets.items[i] == continue_target) return;
  ir_block(ir, header)->merge = ir_add_dead_end(ir, ir_function_of_block(ir, header));
}

void append_trip(Trips *trips, Ref exit) {
  Ir *ir = trips->ir;
  const Loop *loop = trips->loop;
  Ref header = mark_of(trips->now, loop->header), continue_target = mark_of(trips->now, loop->continue_target);
  demote_header(ir, header, exit, continue_target);
  /* The back edge goes on to the next trip, or to nowhere. */
  Ref tail = ir_add_dead_end(ir, trips->function), start = header;
  ir_retarget(ir, mark_of(trips->now, loop->latch), header, tail);
  if (loop->continues_early) { /* a continue becomes a break out of this selection */
    start = ir_add_block(ir, trips->function);
    ir_set_branch(ir, start, header);
    ir_block(ir, start)->merge = continue_target;
  }
  ir_set_branch(ir, trips->tail, start);
  trips->tail = tail;
  carry_over(trips);
}
