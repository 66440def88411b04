/* Folds, rewrites by rule, numbers values, forwards loads and resolves branches, in one walk in block order.
 *
 * Needs: CFG. Keeps: CFG.
 * Each instruction is met after its operands, so they are already as simple as they get. Blocks that only resolved
 * branches lead to are skipped. Two instructions are one value only if they are pure, or depend on nothing else but
 * the invocations that run them and share a block. Those are the same throughout it, unless some are demoted. */
#include "analysis/effects.h"
#include "analysis/poison.h"
#include "opt/fold.h"
#include "opt/forward.h"
#include "opt/numbering.h"

/* Rules never loop; this bounds the work on one instruction all the same. */
enum { MAX_REWRITES = 64 };

typedef struct Simplifier {
  Ir *ir;
  FloatControls controls;
  Forwarder forwarder;
  Numbering numbering;
  bool *is_live; /* by block order */
  Words loops;   /* the live ones */
  /* For each subgroup operation, 1 + how many instructions that may change the subgroup came before it. */
  Map subgroup_eras;
  uint32_t era;
  bool changed, changed_branches;
} Simplifier;

static bool edge_is_live(const Simplifier *simplifier, Ref from, Ref to) {
  const Ir *ir = simplifier->ir;
  const Block *source = ir_block(ir, from);
  if (source->order >= ir_block(ir, to)->order) return source->reachable;
  return simplifier->is_live[source->order] &&
         (ir_op(ir, source->last) != OpBranch || jump_target(ir, source->last) == to);
}

static bool block_is_live(const Simplifier *simplifier, Ref ref) {
  const Block *block = ir_block(simplifier->ir, ref);
  for (uint32_t i = 0; i < block->pred_count; i++)
    if (edge_is_live(simplifier, block->preds[i], ref) && !ir_dominates(simplifier->ir, ref, block->preds[i]))
      return true;
  return !block->order;
}

static Ref fold_phi(const Simplifier *simplifier, Ref phi) {
  const Ir *ir = simplifier->ir;
  const Node *node = ir_node(ir, phi);
  Ref only = 0, undefined = 0;
  for (uint32_t i = 0; i < node->arg_count; i += 2) {
    Ref value = node_arg(ir, node, i);
    if (value == phi || value == only || !edge_is_live(simplifier, node_arg(ir, node, i + 1), node->parent)) continue;
    if (ir_op(ir, value) == OpUndef) {
      undefined = value;
    } else if (only) {
      return 0;
    } else {
      only = value;
    }
  }
  if (!only) return undefined;
  /* In a kernel, a cycle with several ways in may have lost them all. Its values must not come to define themselves. */
  if (ir_is_in_block(ir, only) && ir_block(ir, ir_parent(ir, only))->order >= ir_block(ir, node->parent)->order)
    return 0;
  return !undefined || (may_stand_for_undef(ir, only) && ir_is_available(ir, only, node->parent)) ? only : 0;
}

static Ref number_subgroup_operation(Simplifier *simplifier, Ref inst) {
  Ref earlier = number_value(&simplifier->numbering, inst, true);
  map_put(simplifier->ir->scratch, &simplifier->subgroup_eras, inst, simplifier->era + 1);
  return map_get(&simplifier->subgroup_eras, earlier) == simplifier->era + 1 ? earlier : 0;
}

/* As the functions of fold.h. */
static Ref simplify_inst(Simplifier *simplifier, Ref inst) {
  Ir *ir = simplifier->ir;
  const Node *node = ir_node(ir, inst);
  Ref result;
  switch (node->op) {
    case OpLoad: return forward_load(&simplifier->forwarder, inst);
    case OpStore: simplifier->changed |= forward_store(&simplifier->forwarder, inst); return 0;
    case OpPhi:
      return (result = fold_phi(simplifier, inst)) ? result : number_value(&simplifier->numbering, inst, true);
    case OpVariable: return 0;
    default: break;
  }
  if (op_moves_parts(node->op) && (result = fold_composite(ir, inst))) return result;
  if (ir_is_constant(ir, node_arg(ir, node, UNARY_OPERAND)) &&
      (result = fold_constants(ir, simplifier->controls, inst)))
    return result;
  if ((result = apply_rules(ir, simplifier->controls, inst))) return result;
  Effects effects = effects_of(ir, inst);
  if (!(effects & OP_IMPURE & ~OP_QUAD)) {
    /* An interpolation reads its input through a pointer, and that input never changes. */
    return number_value(&simplifier->numbering, inst, effects & OP_QUAD || node->op == OpSampledImage);
  }
  if ((effects & OP_IMPURE) == OP_SUBGROUP) return number_subgroup_operation(simplifier, inst);
  simplifier->era += (effects & OP_CLOBBERS) != 0;
  if (effects & OP_CHANGES_MEMORY) forward_unknown_write(&simplifier->forwarder);
  if (effects & (OP_READS | OP_MUST_RUN)) forward_unknown_read(&simplifier->forwarder);
  return 0;
}

static void drop_negation(Simplifier *simplifier, Ref branch) {
  Ir *ir = simplifier->ir;
  if (ir_op(ir, branch) != OpBranchConditional || ir_op(ir, conditional_condition(ir, branch)) != OpLogicalNot ||
      ir_literals(ir, branch).count)
    return;
  Ref negated = unary_operand(ir, conditional_condition(ir, branch));
  ir_rewrite(ir, branch, OpBranchConditional,
             LIST(negated, conditional_if_false(ir, branch), conditional_if_true(ir, branch)), NONE);
  simplifier->changed = true;
}

static void simplify_branch(Simplifier *simplifier, Ref ref) {
  Ir *ir = simplifier->ir;
  const Block *block = ir_block(ir, ref);
  Node *branch = ir_node(ir, block->last);
  if (branch->op != OpBranchConditional && branch->op != OpSwitch) return;
  drop_negation(simplifier, block->last);
  Ref selector = node_arg(ir, branch, BRANCH_SELECTOR);
  Ref target = ir_known_target(ir, block->last);
  if (!target) return;
  bool is_wrapper = branch->op == OpSwitch && branch->arg_count == 2 && ir_is_constant(ir, selector);
  /* A loop must keep its back edge for as long as it is one. tidy_cfg sees the constant, and may dissolve the loop. */
  Ref loop = block->loop;
  bool drops_back_edge =
      loop && target != loop && branch->op == OpBranchConditional &&
      (node_arg(ir, branch, CONDITIONAL_IF_TRUE) == loop || node_arg(ir, branch, CONDITIONAL_IF_FALSE) == loop);
  simplifier->changed_branches = true;
  if (is_wrapper || drops_back_edge) return;
  ir_set_branch(ir, ref, target);
  simplifier->changed = true;
}

static void simplify_block(Simplifier *simplifier, Ref ref) {
  Ir *ir = simplifier->ir;
  const Block *block = ir_block(ir, ref);
  forward_enter_block(&simplifier->forwarder, ref);
  /* First too, or a rule would make a second comparison of the negation in "a || b". */
  drop_negation(simplifier, block->last);
  Ref frontier = 0; /* the instruction after the furthest one that was reached */
  uint32_t rewrites = 0;
  for (Ref inst = block->first; inst != block->last;) {
    const Node *node = ir_node(ir, inst);
    Ref previous = node->prev, next = node->next;
    if (inst == frontier || !frontier) {
      frontier = next;
      rewrites = 0;
    }
    Ref result =
        rewrites < MAX_REWRITES || has_effects(ir, inst, OP_READS | OP_MUST_RUN) ? simplify_inst(simplifier, inst) : 0;
    if (result) {
      ir_replace(ir, inst, result);
      simplifier->changed = true;
      rewrites++;
      next = previous ? ir_node(ir, previous)->next : block->first;
    }
    inst = next;
  }
  simplify_branch(simplifier, ref);
}

bool simplify(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Simplifier simplifier = {ir, float_controls(ir), {ir, function}, begin_numbering(ir)};
  simplifier.is_live = arena_zeroed_array(ir->scratch, bool, function->blocks.count);
  vec_each (Ref, block, function->blocks) {
    if (!block_is_live(&simplifier, *block)) continue;
    simplifier.is_live[ir_block(ir, *block)->order] = true;
    if (ir_is_loop(ir, *block)) vec_push(ir->scratch, simplifier.loops, *block);
    simplify_block(&simplifier, *block);
  }
  /* A loop's phis were seen before the values that come round to them. */
  vec_each (Ref, block, simplifier.loops) {
    ir_each_phi (ir, phi, *block) {
      Ref value = fold_phi(&simplifier, phi);
      ir_replace(ir, phi, value);
      simplifier.changed |= value != 0;
    }
  }
  if (simplifier.changed_branches) simplifier.changed |= tidy_cfg(ir, function);
  if (simplifier.changed) spread_non_uniform(ir, function);
  return simplifier.changed;
}
