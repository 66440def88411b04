#include "ir/marks.h"

/* Most of the room for nodes is never used, so the tables are touched only as it fills. */
enum { SLOTS_AT_A_TIME = 64 };

static void clear_stamps(MarkSlot *slots, uint32_t first, uint32_t end) {
  for (; first < end; first += SLOTS_AT_A_TIME)
    memset(slots + first, 0, MIN(end - first, SLOTS_AT_A_TIME) * sizeof *slots);
}

void extend_side_tables(Ir *ir, uint32_t node_count) {
  uint32_t limit = MIN(node_count + SLOTS_AT_A_TIME, ir->node_capacity);
  for (size_t i = 0; i < COUNT_OF(ir->tables) && ir->tables[i]; i++) clear_stamps(ir->tables[i], ir->node_limit, limit);
  ir->node_limit = limit;
}

/* Stamps are never used twice. Every stamp costs some work, so no module within the limits comes near the last. */
void clear_marks(Ir *ir, Marks *marks) {
  if (!++ir->last_stamp) job_fail(ir->job, SPRY_ERROR_LIMIT, "the optimizer would pass its limit of steps");
  marks->stamp = ir->last_stamp;
}

Marks ir_new_marks(Ir *ir) {
  if (ir->tables_taken == COUNT_OF(ir->tables))
    job_fail(ir->job, SPRY_ERROR_INTERNAL, "a pass never gave its side tables back; this is a bug in Spry");
  MarkSlot **slots = &ir->tables[ir->tables_taken++];
  if (!*slots) {
    *slots = arena_array(ir->arena, MarkSlot, ir->node_capacity);
    clear_stamps(*slots, 0, ir->node_limit);
  }
  Marks marks = {*slots};
  clear_marks(ir, &marks);
  return marks;
}
