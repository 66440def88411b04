/* The invariants of the IR, which hold between passes:
 *
 *  1. Nothing live uses a dead node, apart from interface lists, attributes and debug information.
 *  2. No two types or constants are equal, unless they keep their identity.
 *  3. A block's list is well linked: phis or the entry's variables first, and one terminator, last.
 *  4. An operand is a global, or belongs to the same function; labels appear only as targets, and functions only
 *     where op_may_name_function allows.
 *  5. Definitions dominate their uses. A non-semantic instruction holds labels, functions and, if it may refer forward,
 *     all its operands weakly: 1, 4 and 5 do not apply to those.
 *  6. A phi has one entry, of its own type, for each predecessor.
 *  7. A header ends in a branch of its kind, and no block is the merge block of two.
 *  8. Constructs nest: an edge leaves one only for a merge block or a continue target around it, enters one only at its
 *     header, and goes back only to a loop's header.
 *  9. There is no phi or select of an opaque type, unless the input had one.
 * 10. A call matches its function's parameters in number.
 * 11. What is kept of the analysis of control flow is what a fresh one finds.
 */
#include "ir/cfg.h"
#include "ir/module.h"
#include "ir/types.h"

typedef struct Verifier {
  Ir *ir;
  Function *function;
  bool is_structured;
  const char *problem;
  Marks seen;
} Verifier;

static bool object(Verifier *verifier, Ref ref, const char *problem) {
  const Node *node = ir_node(verifier->ir, ref);
  const char *name = opcode_name(node->op >= OP_GLSL ? OpExtInst : node->op);
  Arena *arena = &verifier->ir->job->arena;
  if (!verifier->problem)
    verifier->problem = node->id ? arena_printf(arena, "%s %%%u %s", name, node->id, problem)
                                 : arena_printf(arena, "an %s %s", name, problem);
  return false;
}

static void verify_global(Verifier *verifier, Ref ref) {
  Ir *ir = verifier->ir;
  const Node *node = ir_node(ir, ref);
  if (ir_is_dead(ir, node->type)) object(verifier, ref, "has a deleted type");
  bool holds_weakly = node->op == OpEntryPoint || node->op == OpExtInstWithForwardRefsKHR ||
                      set_is_debug_info(ir_set_of(ir, ref)) || node->flags & NODE_TRAILING;
  for (uint32_t i = 0; i < (holds_weakly ? MIN(node->arg_count, 1) : node->arg_count); i++)
    if (!node_arg(ir, node, i) || ir_is_dead(ir, node_arg(ir, node, i))) object(verifier, ref, "uses a deleted thing");

  if (op_is_interned(node->op) && !node_keeps_identity(node) && ir_intern_node(ir, ref) != ref)
    object(verifier, ref, "is equal to another");
}

static bool belongs_here(const Verifier *verifier, Ref label) {
  const Node *node = ir_node(verifier->ir, label);
  return node->op == OpLabel && node->parent == verifier->function->ref && !(node->flags & NODE_DEAD);
}

/* What the analysis relies on. */
static bool verify_shape(Verifier *verifier, Ref label) {
  Ir *ir = verifier->ir;
  const Block *block = ir_block(ir, label);
  uint32_t op = ir_op(ir, block->last);
  if (!opcode_is_terminator(op)) return object(verifier, label, "has no terminator");
  Span successors = ir_successors(ir, label);
  for (uint32_t i = 0; i < successors.count; i++) {
    if (!belongs_here(verifier, successors.items[i]))
      return object(verifier, label, "branches to a deleted or foreign block");
    if (successors.items[i] == ir_entry_block(verifier->function))
      return object(verifier, label, "branches to the entry block");
  }
  if (!block->merge) return true;
  if (!belongs_here(verifier, ir_resolve(ir, block->merge)) ||
      (block->continue_target && !belongs_here(verifier, ir_resolve(ir, block->continue_target))))
    return object(verifier, label, "merges or continues at a deleted or foreign block");
  return op == OpBranchConditional || op == (block->continue_target ? OpBranch : OpSwitch) ||
         object(verifier, label, "is a header that ends in the wrong kind of branch");
}

/* The instructions of the block so far are marked, unless the use is at the block's end. */
static void verify_use(Verifier *verifier, Ref inst, Ref value, Ref block, bool at_end) {
  const Ir *ir = verifier->ir;
  const Node *node = ir_node(ir, value);
  if (UNLIKELY(node->op == OpLabel || node->op == OpFunction) && set_is_non_semantic(ir_set_of(ir, inst))) return;
  if (!value || node->flags & NODE_DEAD) {
    object(verifier, inst, "uses a deleted thing");
  } else if (node->op == OpLabel) {
    object(verifier, inst, "uses a block as a value");
  } else if (node->op == OpFunction && !op_may_name_function(ir_op(ir, inst))) {
    object(verifier, inst, "uses a function as a value");
  } else if (node->parent) {
    bool is_parameter = node->op == OpFunctionParameter;
    if (is_parameter ? node->parent != verifier->function->ref : !belongs_here(verifier, node->parent)) {
      object(verifier, inst, "uses a value of another function");
    } else if (!is_parameter && ir_block(ir, block)->reachable &&
               (node->parent == block ? !at_end && !mark_of(verifier->seen, value)
                                      : !ir_dominates(ir, node->parent, block))) {
      object(verifier, inst, "uses a value whose definition does not dominate it");
    }
  }
}

static void verify_phi(Verifier *verifier, Ref phi) {
  Ir *ir = verifier->ir;
  const Block *block = ir_block(ir, ir_parent(ir, phi));
  if (ir_arg_count(ir, phi) != 2 * block->pred_count) object(verifier, phi, "does not match its block's predecessors");
  for (uint32_t i = 0; i < block->pred_count; i++) set_mark(verifier->seen, block->preds[i], phi);
  for (uint32_t i = 0; i < ir_arg_count(ir, phi) && !verifier->problem; i += 2) {
    Ref value = ir_arg(ir, phi, i), pred = ir_arg(ir, phi, i + 1);
    if (ir_op(ir, pred) != OpLabel || mark_of(verifier->seen, pred) != phi) {
      object(verifier, phi, "does not match its block's predecessors");
      return;
    }
    set_mark(verifier->seen, pred, 0);
    verify_use(verifier, phi, value, pred, true);
    /* Before legalization, pointers may carry the wrong storage class and pointee. */
    Ref type = ir_type(ir, phi);
    if (ir_type(ir, value) != type && !ir_has_flag(ir, type, TYPE_LOGICAL_POINTER) && !ir_is_pointer_type(ir, type))
      object(verifier, phi, "has a value of another type");
  }
}

/* Returns how many of the args are left to be checked as ordinary uses. */
static uint32_t verify_special(Verifier *verifier, Ref inst) {
  Ir *ir = verifier->ir;
  const Node *node = ir_node(ir, inst);
  if ((node->op == OpPhi || node->op == OpSelect) && ir_has_flag(ir, node->type, TYPE_OPAQUE) && !ir->had_opaque_choice)
    object(verifier, inst, "chooses among values of an opaque type");
  if (node->op == OpPhi) {
    if (node->prev && ir_op(ir, node->prev) != OpPhi) object(verifier, inst, "follows other code");
    verify_phi(verifier, inst);
    return 0;
  }
  if (node->op == OpVariable && node->parent != ir_entry_block(verifier->function))
    object(verifier, inst, "is not in the entry block");
  if (node->op == OpFunctionCall) {
    Ref callee = node_arg(ir, node, 0);
    if (ir_op(ir, callee) != OpFunction || ir_function(ir, callee)->parameters.count + 1 != node->arg_count)
      object(verifier, inst, "does not match a function");
  }
  if (node->op == OpExtInstWithForwardRefsKHR && set_is_non_semantic(ir_set_of(ir, inst))) return 0;
  if (node->type || !opcode_is_terminator(node->op)) return node->arg_count;
  if (node->next) return object(verifier, inst, "is not last in its block");
  return node->arg_count - ir_successors(ir, node->parent).count;
}

static void verify_block(Verifier *verifier, Ref label) {
  Ir *ir = verifier->ir;
  Ref previous = 0;
  for (Ref inst = ir_block(ir, label)->first; inst;) {
    Node *node = ir_node(ir, inst);
    if (node->parent != label || node->prev != previous || node->flags & NODE_DEAD) break;
    if (ir_is_dead(ir, node->type)) object(verifier, inst, "has a deleted type");
    bool is_ordinary =
        !op_has(node->op, OP_CLOBBERS | OP_STAYS | OP_DECLARES) && node->op != OpPhi && node->op != OpSelect;
    for (uint32_t i = 0, count = is_ordinary ? node->arg_count : verify_special(verifier, inst); i < count; i++) {
      Ref value = node_arg(ir, node, i);
      const Node *used = ir_node(ir, value);
      bool is_at_hand = (!used->parent) | ((used->parent == label) & is_marked(verifier->seen, value));
      if (!is_at_hand || !value || used->flags & NODE_DEAD || used->op == OpFunction)
        verify_use(verifier, inst, value, label, false);
    }
    set_mark(verifier->seen, inst, 1);
    previous = inst;
    inst = node->next;
  }
  if (previous != ir_terminator(ir, label) || ir_node(ir, previous)->next) object(verifier, label, "is badly linked");
}

static void verify_edge(Verifier *verifier, Ref from, Ref to) {
  const Ir *ir = verifier->ir;
  const Block *source = ir_block(ir, from), *target = ir_block(ir, to);
  Ref left = target->merge_of ? target->merge_of : target->continue_of != to ? target->continue_of : 0;
  if (target->order <= source->order) {
    if (!target->continue_target || source->loop != to || ir_loop_latch(ir, to) != from)
      object(verifier, from, "has a stray back edge");
  } else if (left && ir_construct_contains(ir, left, from)) {
    if (source->loop != ir_block(ir, left)->loop) object(verifier, from, "leaves more than its own loop");
  } else if (left || target->header != (source->merge ? from : source->header)) {
    object(verifier, from, "has an edge that breaks the nesting of constructs");
  }
}

static void verify_structure(Verifier *verifier, Ref label) {
  const Ir *ir = verifier->ir;
  const Block *block = ir_block(ir, label);
  if (!block->reachable) return;
  if (block->merge && (ir_block(ir, block->merge)->merge_of != label || block->merge == block->continue_target))
    object(verifier, label, "shares its merge block");
  if (block->merge &&
      (ir_block(ir, block->merge)->order <= block->order || ir_block(ir, block->merge)->header != block->header))
    object(verifier, label, "has a merge block that breaks the nesting of constructs");
  if (block->continue_target &&
      (!ir_construct_contains(ir, label, block->continue_target) || !ir_loop_latch(ir, label)))
    object(verifier, label, "is a loop without a continue construct and a back edge");
  Span successors = ir_successors(ir, label);
  for (uint32_t i = 0; i < successors.count && !verifier->problem; i++)
    verify_edge(verifier, label, successors.items[i]);
}

static void verify_function(Verifier *verifier, Function *function) {
  Ir *ir = verifier->ir;
  verifier->function = function;
  ir_each (ir, block, function->blocks)
    if (!verify_shape(verifier, block)) return;
  require_cfg(ir, function);
  ir_each (ir, block, function->blocks) {
    verify_block(verifier, block);
    if (verifier->is_structured) verify_structure(verifier, block);
  }
}

const char *ir_verify_code(Ir *ir) {
  Verifier verifier = {.ir = ir, .is_structured = ir_is_structured(ir)};
  verifier.seen = ir_new_marks(ir);
  ir_each (ir, function, ir->functions)
    if (!verifier.problem) verify_function(&verifier, ir_function(ir, function));
  release_last_marks(ir);
  return verifier.problem;
}

/* Blocks may come in another order, so long as each edge still leads forward or back as it did. */
static bool same_analysis(const Ir *ir, const Block *kept, const Block *all_kept, const Map *places, Ref label) {
  const Block *fresh = ir_block(ir, label);
  if (kept->pred_count != fresh->pred_count || kept->idom != fresh->idom || kept->reachable != fresh->reachable ||
      kept->dominated_count != fresh->dominated_count)
    return false;
  uint64_t difference = 0;
  for (uint32_t i = 0; i < fresh->pred_count; i++) {
    Ref pred = fresh->preds[i];
    difference += hash_mix(1, pred) - hash_mix(1, kept->preds[i]);
    bool came_before = all_kept[map_get(places, pred) - 1].order < kept->order;
    if (ir_is_structured(ir) && ir_block(ir, pred)->reachable &&
        came_before != (ir_block(ir, pred)->order < fresh->order))
      return false;
  }
  return !difference &&
         (!fresh->reachable || !ir_is_structured(ir) ||
          (kept->header == fresh->header && kept->loop == fresh->loop && kept->merge_of == fresh->merge_of &&
           kept->continue_of == fresh->continue_of && kept->in_continue == fresh->in_continue));
}

/* The kept analysis is put back afterwards, so that a test build goes on as a release does. */
static void verify_kept_cfg(Verifier *verifier, Function *function) {
  Ir *ir = verifier->ir;
  if (!(function->valid_analyses & ANALYSIS_CFG) || !function->blocks.count) return;
  verifier->function = function;
  vec_each (Ref, block, function->blocks)
    if (ir_is_dead(ir, *block) ? !object(verifier, *block, "is gone, but still analyzed")
                               : !verify_shape(verifier, *block))
      return;
  Scratch scratch = begin_scratch(ir);
  Function before = *function;
  Block *kept = arena_array(ir->scratch, Block, before.blocks.count);
  Map places = {0};
  function->pred_storage = (Words){0};
  uint64_t edges = 1;
  for (uint32_t i = 0; i < before.blocks.count; i++) {
    kept[i] = *ir_block(ir, before.blocks.items[i]);
    map_put(ir->scratch, &places, before.blocks.items[i], i + 1);
    edges += ir_successors(ir, before.blocks.items[i]).count + 2;
  }
  function->blocks.items = arena_copy(ir->scratch, before.blocks.items, before.blocks.count * sizeof(Ref));
  vec_reserve(ir->scratch, function->pred_storage, edges);
  ir_analyze_cfg(ir, function);
  for (uint32_t i = 0; i < before.blocks.count; i++)
    if (!same_analysis(ir, &kept[i], kept, &places, before.blocks.items[i]))
      object(verifier, before.blocks.items[i], "has a stale analysis");

  for (uint32_t i = 0; i < before.blocks.count; i++) *ir_block(ir, before.blocks.items[i]) = kept[i];
  *function = before;
  end_scratch(ir, scratch);
}

const char *ir_verify(Ir *ir) {
  Verifier verifier = {.ir = ir};
  ir_each (ir, ref, ir->globals) verify_global(&verifier, ref);
  ir_each (ir, ref, ir->entry_points) verify_global(&verifier, ref);
  ir_each (ir, ref, ir->modes) verify_global(&verifier, ref);
  ir_each (ir, function, ir->functions) verify_kept_cfg(&verifier, ir_function(ir, function));
  return verifier.problem ? verifier.problem : ir_verify_code(ir);
}
