/* Finds an earlier instruction that computes the same value as this one.
 *
 * Needs: CFG. The caller asks only about functions of their operands, and ties to their block those that also depend on
 * the quad or on the edge taken.
 * The earlier one must dominate and have the same decorations, so that it is as exact and promises no more. NonUniform
 * alone may differ, since it passes to whatever replaces a value.
 *
 * An instruction is listed on the mark of its newest operand, which is near in memory and has few users as a rule. The
 * hash table, where each look-up of a large function misses the cache, takes only what does not fit there. */
#include "opt/numbering.h"

#include "analysis/memory.h"

enum { MAX_LISTED = 4 };

Numbering begin_numbering(Ir *ir) {
  Numbering numbering = {ir};
  numbering.first_listed = ir_new_marks(ir);
  vec_reserve(ir->scratch, numbering.lists, 128);
  numbering.lists.count = 1;
  return numbering;
}

/* A small constant index picks the same part whatever its type. Any other index is told by its Ref. */
static uint32_t index_identity(const Ir *ir, Ref index) {
  const Node *node = ir_node(ir, index);
  bool is_small = node->op == OpConstant && node->literal_count == 1 && node_literal(node, 0) <= INT8_MAX;
  return is_small ? IR_MAX_NODES + node_literal(node, 0) : index;
}

static bool index_alike(const Ir *ir, Span first, Span second) {
  for (uint32_t i = 0; i < first.count && first.count == second.count; i++)
    if (index_identity(ir, first.items[i]) != index_identity(ir, second.items[i])) return false;
  return first.count == second.count;
}

static bool compute_alike(const Ir *ir, Ref a, Ref b) {
  const Node *first = ir_node(ir, a), *second = ir_node(ir, b);
  if (first->op != second->op || first->type != second->type || first->flags & NODE_DEAD ||
      (first->flags ^ second->flags) & (NODE_RELAXED | NODE_NO_CONTRACTION) ||
      !span_equal(node_literals(first), node_literals(second)))
    return false;
  if ((first->flags | second->flags) & NODE_DECORATED && !ir_same_decorations(ir, a, b)) return false;
  Span args = node_args(ir, second);
  if (op_is_access_chain(first->op)) return index_alike(ir, node_args(ir, first), args);
  return span_equal(node_args(ir, first), args) ||
         (args.count == 2 && op_has(first->op, OP_COMMUTES) &&
          span_equal(node_args(ir, first), LIST(args.items[BINARY_RIGHT], args.items[BINARY_LEFT])));
}

static bool can_stand_for(const Ir *ir, Ref earlier, Ref inst, bool is_tied) {
  if (earlier == inst || !compute_alike(ir, earlier, inst)) return false;
  return is_tied ? ir_parent(ir, earlier) == ir_parent(ir, inst)
                 : ir_dominates(ir, ir_parent(ir, earlier), ir_parent(ir, inst));
}

static Ref look_up(Numbering *numbering, Ref inst, uint64_t key, bool is_tied) {
  Ir *ir = numbering->ir;
  Ref earlier = map_get(&numbering->table, key);
  if (earlier && can_stand_for(ir, earlier, inst, is_tied)) return earlier;
  map_reserve(ir->scratch, &numbering->table, 32);
  map_put(ir->scratch, &numbering->table, key, inst);
  return 0;
}

static uint64_t key_of(const Ir *ir, const Node *node, bool is_tied) {
  uint64_t key = map_key(node->op | (node->flags & NODE_RELAXED) << 16, is_tied ? node->parent : node->type);
  if (op_is_access_chain(node->op)) {
    for (uint32_t i = 0; i < node->arg_count; i++) key = hash_mix(key + 1, index_identity(ir, node->words[i]));
    return key;
  }
  if (node->arg_count == 2 && !node->literal_count && op_has(node->op, OP_COMMUTES))
    return hash_mix(key, map_key(MIN(node->words[BINARY_LEFT], node->words[BINARY_RIGHT]),
                                 MAX(node->words[BINARY_LEFT], node->words[BINARY_RIGHT])) *
                             3);
  return hash_words(key, node->words, node->arg_count + node->literal_count);
}

Ref number_value(Numbering *numbering, Ref inst, bool is_tied) {
  Ir *ir = numbering->ir;
  const Node *node = ir_node(ir, inst);
  /* The newest operand that is not a global; else the first. */
  Ref anchor = 0;
  for (uint32_t i = 0; i < node->arg_count; i++) {
    Ref arg = node_arg(ir, node, i), local = ir_parent(ir, arg) ? arg : 0;
    anchor = MAX(anchor, local);
  }
  if (!anchor && node->arg_count)
    anchor = node->arg_count == 2 && op_has(node->op, OP_COMMUTES)
                 ? MAX(node->words[BINARY_LEFT], node->words[BINARY_RIGHT])
                 : node->words[0];
  uint64_t key = key_of(ir, node, is_tied);
  uint32_t first = mark_of(numbering->first_listed, anchor), listed = 0;
  for (uint32_t at = first; at; listed++) {
    Numbered earlier = numbering->lists.items[at];
    if (earlier.key == (uint32_t)key && can_stand_for(ir, earlier.inst, inst, is_tied)) return earlier.inst;
    at = earlier.next;
  }
  if (!anchor || listed == MAX_LISTED) return look_up(numbering, inst, key, is_tied);
  set_mark(numbering->first_listed, anchor, numbering->lists.count);
  vec_push(ir->scratch, numbering->lists, (Numbered){inst, first, (uint32_t)key});
  return 0;
}
