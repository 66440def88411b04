/* Without its back edges the graph is in topological order, so one walk backwards finds the post-dominators. A branch
 * that decides whether a back edge is taken also decides on the loop's blocks, from its header on. */
#include "analysis/reconvergence.h"

#include "base/bits.h"

static uint32_t meeting_place(const uint32_t *meets_at, uint32_t a, uint32_t b) {
  while (a != b) *(a < b ? &a : &b) = meets_at[MIN(a, b)];
  return a;
}

/* Where invocations that take this back edge meet the others. */
static uint32_t end_of_loop(const Ir *ir, const Function *function, Ref header) {
  Ref merge = ir_is_loop(ir, header) && ir_is_structured(ir) ? ir_block(ir, header)->merge : 0;
  return merge && ir_block(ir, merge)->reachable ? ir_block(ir, merge)->order : function->blocks.count;
}

Reconvergence find_reconvergence(Ir *ir, const Function *function, Marks may_exit, uint32_t rounds) {
  uint32_t exit = function->blocks.count, *meets_at = arena_array(ir->scratch, uint32_t, exit + 1);
  /* No invocation leaves by OpUnreachable, so such a way must not keep the others from meeting again. */
  uint64_t *is_dead_end = bits_new(ir->scratch, exit + 1);
  for (uint32_t order = exit; order--;) {
    Ref block = function->blocks.items[order];
    Span targets = ir_successors(ir, block);
    bool exits = mark_of(may_exit, block) || (!targets.count && ir_op(ir, ir_terminator(ir, block)) != OpUnreachable);
    uint32_t place = exits ? exit : 0, dead_end = exit;
    for (uint32_t i = 0; i < targets.count; i++) {
      uint32_t target = ir_block(ir, targets.items[i])->order;
      if (target <= order) target = end_of_loop(ir, function, targets.items[i]);
      if (target <= order) target = exit;
      if (bits_has(is_dead_end, target)) {
        dead_end = target;
      } else {
        place = place ? meeting_place(meets_at, place, target) : target;
      }
    }
    if (!place) bits_add(is_dead_end, order);
    meets_at[order] = place ? place : targets.count == 1 ? dead_end : exit;
  }
  uint32_t *untaken = arena_array(ir->scratch, uint32_t, (uint64_t)rounds * (exit + 1));
  for (uint32_t i = 0; i < rounds * (exit + 1); i++) untaken[i] = i % (exit + 1);
  return (Reconvergence){function, meets_at, untaken};
}

static uint32_t first_untaken(uint32_t *untaken, uint32_t order) {
  for (; untaken[order] != order; order = untaken[order]) untaken[order] = untaken[untaken[order]];
  return order;
}

void take_dependents(Ir *ir, Reconvergence *reconvergence, Ref block, uint32_t round, Words *labels) {
  const Function *function = reconvergence->function;
  uint32_t *untaken = reconvergence->untaken + (size_t)round * (function->blocks.count + 1);
  uint32_t order = ir_block(ir, block)->order;
  Span targets = ir_successors(ir, block);
  for (uint32_t i = 0; i < targets.count; i++) {
    uint32_t at = ir_block(ir, targets.items[i])->order;
    uint32_t end = at > order ? reconvergence->meets_at[order] : end_of_loop(ir, function, targets.items[i]);
    for (at = first_untaken(untaken, at); at < end; at = first_untaken(untaken, at)) {
      vec_push(ir->scratch, *labels, function->blocks.items[at]);
      untaken[at] = reconvergence->meets_at[at];
    }
  }
}
