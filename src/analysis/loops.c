#include "analysis/loops.h"

static bool leaves_switch(const Ir *ir, Ref header, Ref target) {
  const Block *block = ir_block(ir, target);
  for (uint32_t i = 0; i < block->pred_count; i++) {
    if (!ir_construct_contains(ir, header, block->preds[i])) continue;
    for (Ref at = block->preds[i]; at && at != header; at = ir_block(ir, at)->header)
      if (ir_op(ir, ir_terminator(ir, at)) == OpSwitch) return true;
  }
  return false;
}

static bool continues_early(const Ir *ir, const Loop *loop) {
  const Block *target = ir_block(ir, loop->continue_target);
  if (loop->continue_target == loop->header) return false;
  if (target->pred_count != 1) return true;
  Ref pred = target->preds[0];
  if (pred != loop->header && (ir_block(ir, pred)->merge || ir_block(ir, pred)->header != loop->header)) return true;
  Span successors = ir_successors(ir, pred);
  for (uint32_t i = 0; i < successors.count; i++)
    if (successors.items[i] != loop->continue_target && successors.items[i] != loop->merge) return true;
  return false;
}

bool describe_loop(Ir *ir, const Function *function, Ref header, Loop *out) {
  const Block *block = ir_block(ir, header);
  Ref latch = ir_loop_latch(ir, header);
  uint32_t end = ir_block(ir, block->merge)->order;
  if (!latch || !ir_block(ir, latch)->reachable || end <= block->order) return false;
  uint32_t count = end - block->order;
  const Ref *blocks = arena_copy(ir->scratch, function->blocks.items + block->order, count * sizeof(Ref));
  *out = (Loop){header, block->merge, block->continue_target, latch, .blocks = {blocks, count}};
  for (uint32_t i = 0; i < count; i++)
    ir_each_inst (ir, inst, blocks[i]) out->size++;
  out->continues_early = continues_early(ir, out);
  out->continues_from_switch = out->continues_early && leaves_switch(ir, header, out->continue_target);
  out->breaks_from_switch = leaves_switch(ir, header, out->merge);
  return true;
}

Ref entry_value(const Ir *ir, Ref phi, Ref latch) {
  Ref value = 0;
  for (uint32_t i = 0; i < ir_arg_count(ir, phi); i += 2) {
    if (ir_arg(ir, phi, i + 1) == latch) continue;
    if (value && value != ir_arg(ir, phi, i)) return 0;
    value = ir_arg(ir, phi, i);
  }
  return value;
}

Words entry_args(Ir *ir, Ref phi, Ref latch) {
  Words args = {0};
  Span all = ir_args(ir, phi);
  for (uint32_t i = 0; i + 1 < all.count; i += 2)
    if (all.items[i + 1] != latch) words_append(ir->scratch, &args, all.items + i, 2);
  return args;
}
