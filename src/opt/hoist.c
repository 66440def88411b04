/* Moves a computation out of a loop when its operands do not change in it.
 *
 * Needs: CFG. Keeps: CFG.
 * It then runs even if its branch is never taken, which is harmless where it has no effects: poison that nothing uses
 * does nothing. One that may have undefined behaviour, or is convergent, moves only if every invocation that enters the
 * loop is sure to run it. */
#include "analysis/effects.h"
#include "analysis/loops.h"
#include "analysis/memory.h"
#include "opt/loops.h"

/* The block whose end can take the loop's invariants, or 0. */
static Ref landing_of(const Ir *ir, Ref header) {
  Ref block = ir_block(ir, header)->idom;
  return block && ir_block(ir, block)->loop == outer_loop(ir, header) ? block : 0;
}

static bool is_invariant(const Ir *ir, Ref inst, Ref header) {
  Span args = ir_args(ir, inst);
  for (uint32_t i = 0; i < args.count; i++)
    if (ir_is_in_block(ir, args.items[i]) && ir_construct_contains(ir, header, ir_parent(ir, args.items[i])))
      return false;
  return true;
}

/* Whether it gives the same result wherever it runs, though perhaps it may not run just anywhere. */
static bool is_repeatable(const Ir *ir, Ref inst, Effects effects) {
  if (ir_op(ir, inst) == OpLoad)
    return effects == OP_READS && access_is_plain(ir, inst) &&
           root_is_read_only(ir, pointer_root(ir, load_pointer(ir, inst)));
  return !(effects & OP_IMPURE) && ir_op(ir, inst) != OpPhi && ir_op(ir, inst) != OpSampledImage;
}

static bool falls_into(const Ir *ir, Ref block, Ref next) {
  Ref branch = ir_terminator(ir, block);
  return ir_op(ir, branch) == OpBranch && jump_target(ir, branch) == next;
}

/* Takes whether the block is sure to start once its loop's landing has run, and returns whether it is sure to end. */
static bool hoist_from_block(Ir *ir, Ref block, bool is_certain, bool *changed) {
  Ref loop = ir_block(ir, block)->loop;
  for (Ref inst = ir_block(ir, block)->first, next; inst; inst = next) {
    next = ir_next(ir, inst);
    Effects effects = effects_of(ir, inst);
    bool is_free = !effects && !is_convergent(ir, inst);
    is_certain &= !(effects & OP_CLOBBERS);
    if ((!is_free && !is_certain) || !is_repeatable(ir, inst, effects)) continue;
    Ref landing = 0;
    for (Ref at = loop; at && landing_of(ir, at) && is_invariant(ir, inst, at); at = outer_loop(ir, at)) {
      landing = landing_of(ir, at);
      if (!is_free) break;
    }
    if (!landing) continue;
    Cursor cursor = ir_before(ir, ir_terminator(ir, landing));
    ir_move(&cursor, inst);
    *changed = true;
  }
  return is_certain;
}

bool hoist_invariants(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!function->has_loops || !ir_is_structured(ir)) return false;
  bool changed = false;
  Ref certain = 0; /* the block before, if it was sure to end */
  vec_each (Ref, ref, function->blocks) {
    const Block *block = ir_block(ir, *ref);
    if (!block->loop || !block->reachable) continue;
    Ref before = block->loop == *ref ? landing_of(ir, *ref) : certain;
    bool is_certain = before && falls_into(ir, before, *ref) && (block->loop == *ref || !block->merge_of);
    certain = hoist_from_block(ir, *ref, is_certain, &changed) ? *ref : 0;
  }
  return changed;
}

Ref add_preheader(Ir *ir, Function *function, Ref ref, Ref latch) {
  const Block *header = ir_block(ir, ref);
  Ref preheader = ir_add_block(ir, function);
  ir_set_branch(ir, preheader, ref);
  for (uint32_t i = 0; i < header->pred_count; i++)
    if (header->preds[i] != latch) ir_retarget(ir, header->preds[i], ref, preheader);
  if (header->merge_of) ir_block(ir, header->merge_of)->merge = preheader;
  if (header->continue_of && header->continue_of != ref) ir_block(ir, header->continue_of)->continue_target = preheader;
  ir_each_phi (ir, phi, ref) {
    Ref value = entry_value(ir, phi, latch);
    if (!value) value = add_phi_like(ir, preheader, phi, span_of(entry_args(ir, phi, latch)));
    ir_rewrite(ir, phi, OpPhi, LIST(value, preheader, ir_phi_value(ir, phi, latch), latch), NONE);
  }
  return preheader;
}

bool hoist_into_preheaders(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!ir_is_structured(ir)) return false;
  bool changed = false;
  for (uint32_t at = 0, end = function->blocks.count; at < end; at++) {
    Ref block = function->blocks.items[at], latch = ir_is_loop(ir, block) ? ir_loop_latch(ir, block) : 0;
    if (!latch || (landing_of(ir, block) && falls_into(ir, landing_of(ir, block), block))) continue;
    add_preheader(ir, function, block, latch);
    changed = true;
  }
  require_cfg(ir, function);
  return hoist_invariants(ir, function) || changed;
}
