/* The control-flow graph: its analysis, and the edits of blocks and edges. */
#ifndef SPRY_IR_CFG_H
#define SPRY_IR_CFG_H

#include "ir/marks.h"
#include "ir/operations.h"

/* Sorts function->blocks into structured order and fills in each Block, unless that is still valid. In that order a
 * block follows its dominators, and a construct is the run from its header up to its merge block; blocks that no edge
 * or header leads to come last. Whoever changes an edge or a merge calls forget_analyses; the edits below do. */
void ir_analyze_cfg(Ir *ir, Function *function);
static inline void require_cfg(Ir *ir, Function *function) {
  if (!(function->valid_analyses & ANALYSIS_CFG) && function->blocks.count) ir_analyze_cfg(ir, function);
}

/* Kernels need no merge instructions, and may be irreducible. */
static inline bool ir_is_structured(const Ir *ir) { return ir_has_capability(ir, CapabilityShader); }

/* The targets of the block's terminator. One may be repeated. */
static inline Span ir_successors(const Ir *ir, Ref block) {
  const Node *node = ir_node(ir, ir_terminator(ir, block));
  if (node->op == OpBranch) return node_args(ir, node);
  return node->op == OpBranchConditional || node->op == OpSwitch ? span_from(node_args(ir, node), 1) : NONE;
}

/* A block dominates itself. False where either is unreachable. */
static inline bool ir_dominates(const Ir *ir, Ref a, Ref b) {
  const Block *upper = ir_block(ir, a), *lower = ir_block(ir, b);
  return lower->reachable && lower->dominator_rank - upper->dominator_rank < upper->dominated_count;
}

/* Whether the value can be used at the start of the block. */
static inline bool ir_is_available(const Ir *ir, Ref value, Ref block) {
  return !ir_is_in_block(ir, value) || (ir_parent(ir, value) != block && ir_dominates(ir, ir_parent(ir, value), block));
}

/* The header counts as inside, and the merge block does not. */
static inline bool ir_construct_contains(const Ir *ir, Ref header, Ref block) {
  uint32_t order = ir_block(ir, block)->order;
  return order >= ir_block(ir, header)->order && order < ir_block(ir, ir_block(ir, header)->merge)->order;
}

static inline bool ir_is_loop(const Ir *ir, Ref block) { return ir_block(ir, block)->continue_target; }
/* The block with the back edge. */
static inline Ref ir_loop_latch(const Ir *ir, Ref header) {
  const Block *block = ir_block(ir, header);
  for (uint32_t i = 0; i < block->pred_count; i++)
    if (ir_block(ir, block->preds[i])->order >= block->order) return block->preds[i];
  return 0;
}

/* The case value of an OpSwitch's target, from 0; the default is not counted. */
uint64_t ir_case_value(const Ir *ir, Ref branch, uint32_t number);
/* Where an OpBranchConditional or an OpSwitch goes if its selector has these bits. */
Ref ir_target_for_bits(const Ir *ir, Ref branch, uint64_t bits);
/* The same for any terminator and value; 0 if it has no selector, or the value is no known constant. */
Ref ir_chosen_target(const Ir *ir, Ref branch, Ref selector);
/* Where a terminator must go, if that is known; else 0. */
Ref ir_known_target(const Ir *ir, Ref branch);

/* Empty: it still needs a terminator. */
Ref ir_add_block(Ir *ir, Function *function);
/* A block that holds only OpUnreachable. */
Ref ir_add_dead_end(Ir *ir, Function *function);
/* Kills the block with its instructions. */
void ir_remove_block(Ir *ir, Ref block);
/* Ends the block with an OpBranch, in place of any terminator. Phis and the merge are left as they are. */
void ir_set_branch(Ir *ir, Ref block, Ref target);
void ir_clear_merge(Ir *ir, Ref header);
/* Redirects the block's edges; phis are left as they are. */
void ir_retarget(Ir *ir, Ref block, Ref old_target, Ref new_target);
void ir_rename_phi_pred(Ir *ir, Ref block, Ref old_pred, Ref new_pred);

/* Moves this instruction and all after it to a new block, which it returns, and branches there. A selection's merge
 * moves along. A loop's stays, so the first half of a split loop header can take no other merge or branch. */
Ref ir_split_block(Ir *ir, Ref inst);
/* For many splits at once, since each renames a predecessor in phis that may be long. Unless the block is a loop's
 * header, its successors' phis are left for ir_finish_splits; the second half must not be split again before that. */
Ref ir_begin_split(Ir *ir, Ref inst, Arena *arena, Map *splits);
void ir_finish_splits(Ir *ir, const Function *function, const Map *splits);

/* Copies blocks to the end of a function. In the copies a node stands for its mark, if it has one, and each original
 * ends up marked with its copy. An instruction that is marked beforehand is not copied. */
void ir_copy_blocks(Ir *ir, Marks stand_ins, Function *function, Span blocks);

#endif
