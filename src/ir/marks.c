#include "ir/marks.h"

/* Stamps are never used twice. Every stamp costs some work, so no module within the limits comes near the last. */
void clear_marks(Ir *ir, Marks *marks) {
  if (!++ir->last_stamp) job_fail(ir->job, SPRY_ERROR_LIMIT, "the optimizer would pass its limit of steps");
  marks->stamp = ir->last_stamp;
}

Marks ir_new_marks(Ir *ir) {
  if (ir->tables_taken == COUNT_OF(ir->tables))
    job_fail(ir->job, SPRY_ERROR_INTERNAL, "a pass never gave its side tables back; this is a bug in Spry");
  MarkSlot **slots = &ir->tables[ir->tables_taken++];
  if (!*slots) *slots = arena_zeroed_array(ir->arena, MarkSlot, ir->node_capacity);
  Marks marks = {*slots};
  clear_marks(ir, &marks);
  return marks;
}
