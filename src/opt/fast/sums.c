/* Regroups a tree of sums and differences: its constants become one, and terms with a common factor share it.
 *
 * A device fuses a product into the sum that follows, so a * b + a * c + d costs the same as a * (b + c) + d, and keeps
 * fewer values waiting. In a longer sum a factor is therefore shared only where what remains is cheaper to add:
 * scalars beside a vector, or constants. */
#include "opt/fast/fast.h"

enum { MAX_SUMMANDS = 8 };

typedef struct Summand {
  Ref value;
  bool is_negative;
} Summand;

typedef struct SumTree {
  const Rearranger *rearranger;
  Ref root, nodes[2 * MAX_SUMMANDS];
  uint32_t node_count, count;
  Summand summands[MAX_SUMMANDS];
} SumTree;

static bool is_plain_sum(const Ir *ir, Ref value) { return ir_op(ir, value) == OpFAdd || ir_op(ir, value) == OpFSub; }

static void gather_summands(SumTree *tree, Ref value, bool is_negative) {
  const Ir *ir = tree->rearranger->ir;
  bool opens = value == tree->root || (is_plain_sum(ir, value) && tree->node_count + 1 < MAX_SUMMANDS &&
                                       may_absorb(tree->rearranger, value, tree->root));
  if (!opens) {
    tree->summands[tree->count++] = (Summand){value, is_negative};
    return;
  }
  tree->nodes[tree->node_count++] = value;
  gather_summands(tree, binary_left(ir, value), is_negative);
  gather_summands(tree, binary_right(ir, value), is_negative != (ir_op(ir, value) == OpFSub));
}

/* The sum of two values, which may be a constant; 0 if it would be one that is not finite. */
static Ref add_pair(const SumTree *tree, Ref first, Ref second, bool subtracts) {
  Ir *ir = tree->rearranger->ir;
  uint32_t op = subtracts ? OpFSub : OpFAdd;
  Ref type = ir_type(ir, first);
  if (!ir_is_constant(ir, first) || !ir_is_constant(ir, second))
    return emit_step(ir, tree->root, op, type, LIST(first, second));
  Ref folded = fold_operation(ir, tree->rearranger->controls, op, type, LIST(first, second));
  return is_written_as_extreme(ir, folded) ? 0 : folded;
}

static Ref share_factor(SumTree *tree, Ref first, Ref second, bool subtracts) {
  Ir *ir = tree->rearranger->ir;
  uint32_t op = ir_op(ir, first);
  if ((op != OpFMul && op != OpVectorTimesScalar) || ir_op(ir, second) != op ||
      !may_absorb(tree->rearranger, first, tree->root) || !may_absorb(tree->rearranger, second, tree->root))
    return 0;
  for (uint32_t sides = 0; sides < 4; sides++) {
    uint32_t mine = sides & 1, theirs = sides >> 1;
    Ref factor = ir_arg(ir, first, mine), rests[2] = {ir_arg(ir, first, !mine), ir_arg(ir, second, !theirs)}, args[2];
    if (factor != ir_arg(ir, second, theirs)) continue;
    bool pays = tree->count == 2 || ir_type(ir, rests[0]) != ir_type(ir, first) ||
                (ir_is_constant(ir, rests[0]) && ir_is_constant(ir, rests[1]));
    args[mine] = factor;
    if (!pays || !(args[!mine] = add_pair(tree, rests[0], rests[1], subtracts))) continue;
    tree->nodes[tree->node_count++] = first;
    tree->nodes[tree->node_count++] = second;
    return emit_step(ir, tree->root, op, ir_type(ir, first), (Span){args, 2});
  }
  return 0;
}

static bool merge_summands(SumTree *tree) {
  const Ir *ir = tree->rearranger->ir;
  bool merged_any = false;
  for (Summand *first = tree->summands, *end = first + tree->count; first < end; first++) {
    for (Summand *second = first + 1; second < end && first->value; second++) {
      bool subtracts = first->is_negative != second->is_negative;
      Ref merged = ir_is_constant(ir, first->value) && ir_is_constant(ir, second->value)
                       ? add_pair(tree, first->value, second->value, subtracts)
                       : share_factor(tree, first->value, second->value, subtracts);
      if (!merged) continue;
      first->value = merged;
      second->value = 0;
      merged_any = true;
    }
  }
  return merged_any;
}

bool regroup_sum(const Rearranger *rearranger, Ref root) {
  Ir *ir = rearranger->ir;
  if (!is_plain_sum(ir, root) || !may_rearrange(rearranger, root)) return false;
  SumTree tree = {rearranger, root};
  gather_summands(&tree, root, false);
  if (!merge_summands(&tree)) return false;
  /* The leftmost is never subtracted, and never merged away. */
  Ref result = tree.summands[0].value;
  for (const Summand *next = tree.summands + 1; next < tree.summands + tree.count; next++)
    if (next->value)
      result = emit_step(ir, root, next->is_negative ? OpFSub : OpFAdd, ir_type(ir, root), LIST(result, next->value));
  ir_replace(ir, root, result);
  for (uint32_t i = 1; i < tree.node_count; i++) ir_remove(ir, tree.nodes[i]);
  return true;
}
