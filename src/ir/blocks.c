/* Edits of blocks and edges. */
#include "base/bits.h"
#include "ir/cfg.h"
#include "ir/debug.h"
#include "ir/edit.h"
#include "ir/types.h"

uint64_t ir_case_value(const Ir *ir, Ref branch, uint32_t number) {
  const Node *node = ir_node(ir, branch);
  uint32_t words = node->literal_count / MAX(node->arg_count - 2, 1);
  uint64_t value = map_key(words > 1 ? node_literal(node, number * words + 1) : 0, node_literal(node, number * words));
  return value & low_bits(ir_literal(ir, ir_type(ir, node_arg(ir, node, 0)), 0));
}

Ref ir_target_for_bits(const Ir *ir, Ref branch, uint64_t bits) {
  if (ir_op(ir, branch) == OpBranchConditional)
    return bits ? conditional_if_true(ir, branch) : conditional_if_false(ir, branch);
  Span cases = switch_cases(ir, branch);
  for (uint32_t i = 0; i < cases.count; i++)
    if (ir_case_value(ir, branch, i) == bits) return cases.items[i];
  return switch_default(ir, branch);
}

Ref ir_chosen_target(const Ir *ir, Ref branch, Ref selector) {
  uint64_t bits;
  return op_has(ir_op(ir, branch), OP_CHOOSES) && ir_constant_bits(ir, selector, &bits)
             ? ir_target_for_bits(ir, branch, bits)
             : 0;
}

Ref ir_known_target(const Ir *ir, Ref branch) {
  if (ir_op(ir, branch) == OpBranch) return jump_target(ir, branch);
  Ref chosen = ir_chosen_target(ir, branch, branch_selector(ir, branch));
  if (chosen || !op_has(ir_op(ir, branch), OP_CHOOSES)) return chosen;
  for (uint32_t i = BRANCH_TARGETS + 1; i < ir_arg_count(ir, branch); i++)
    if (ir_arg(ir, branch, i) != ir_arg(ir, branch, BRANCH_TARGETS)) return 0;
  return ir_arg(ir, branch, BRANCH_TARGETS);
}

Ref ir_add_block(Ir *ir, Function *function) {
  Ref ref = ir_make(ir, OpLabel, 0, NONE, NONE);
  Node *node = ir_node(ir, ref);
  node->block = arena_new(ir->arena, Block);
  node->parent = function->ref;
  vec_push(ir->arena, function->blocks, ref);
  forget_analyses(function);
  return ref;
}

Ref ir_add_dead_end(Ir *ir, Function *function) {
  Cursor cursor = ir_at_end(ir, ir_add_block(ir, function));
  ir_emit(&cursor, OpUnreachable, 0, NONE, NONE);
  return cursor.block;
}

void ir_remove_block(Ir *ir, Ref block) {
  for (Ref inst = ir_block(ir, block)->first; inst; inst = ir_node(ir, inst)->next)
    ir_node(ir, inst)->flags |= NODE_DEAD;
  ir_node(ir, block)->flags |= NODE_DEAD;
  forget_analyses(ir_function_of_block(ir, block));
}

void ir_set_branch(Ir *ir, Ref block, Ref target) {
  Ref last = ir_terminator(ir, block);
  if (opcode_is_terminator(ir_op(ir, last))) {
    ir_rewrite(ir, last, OpBranch, LIST(target), NONE);
  } else {
    Cursor cursor = {ir, block, 0, ir_node(ir, last)->place};
    ir_emit(&cursor, OpBranch, 0, LIST(target), NONE);
  }
  forget_analyses(ir_function_of_block(ir, block));
}

void ir_clear_merge(Ir *ir, Ref header) {
  Block *block = ir_block(ir, header);
  block->merge = block->continue_target = 0;
  block->control = NONE;
  forget_analyses(ir_function_of_block(ir, header));
}

void ir_retarget(Ir *ir, Ref block, Ref old_target, Ref new_target) {
  Node *node = ir_node(ir, ir_terminator(ir, block));
  for (uint32_t i = 0; i < node->arg_count; i++)
    if (node_arg(ir, node, i) == old_target) node->words[i] = new_target;
  forget_analyses(ir_function_of_block(ir, block));
}

void ir_rename_phi_pred(Ir *ir, Ref block, Ref old_pred, Ref new_pred) {
  ir_each_phi (ir, phi, block)
    for (uint32_t i = 1; i < ir_arg_count(ir, phi); i += 2)
      if (ir_arg(ir, phi, i) == old_pred) ir_set_arg(ir, phi, i, new_pred);
}

static bool branches_to(const Ir *ir, Ref block, Ref target) {
  Span targets = ir_successors(ir, block);
  for (uint32_t i = 0; i < targets.count; i++)
    if (targets.items[i] == target) return true;
  return false;
}

/* A loop's header may branch two ways without a selection of its own, and a loop of one block is its own continue
 * target. The second half of a split one may do neither. A longer loop that continues at its header is a kernel's, in
 * which that is only a hint. */
static void mend_split_loop(Ir *ir, Function *function, Ref header, Ref rest) {
  Block *loop = ir_block(ir, header);
  if (ir_resolve(ir, loop->continue_target) == header && branches_to(ir, rest, header)) {
    Ref latch = ir_add_block(ir, function);
    ir_retarget(ir, rest, header, latch);
    ir_rename_phi_pred(ir, header, rest, latch);
    ir_set_branch(ir, latch, header);
    loop->continue_target = latch;
  }
  Span targets = ir_successors(ir, rest);
  if (targets.count != 2 || targets.items[0] == targets.items[1]) return;
  for (uint32_t i = 0; i < 2; i++)
    if (targets.items[i] == ir_resolve(ir, loop->merge) || targets.items[i] == ir_resolve(ir, loop->continue_target))
      return;
  ir_block(ir, rest)->merge = ir_add_dead_end(ir, function);
}

Ref ir_begin_split(Ir *ir, Ref inst, Arena *arena, Map *splits) {
  Node *node = ir_node(ir, inst);
  Ref head = node->parent;
  Function *function = ir_function_of_block(ir, head);
  Ref rest = ir_add_block(ir, function);
  Block *first_half = ir_block(ir, head), *second_half = ir_block(ir, rest);
  second_half->first = inst;
  second_half->last = first_half->last;
  first_half->last = node->prev;
  *(node->prev ? &ir_node(ir, node->prev)->next : &first_half->first) = 0;
  node->prev = 0;
  ir_each_inst (ir, moved, rest) ir_node(ir, moved)->parent = rest;
  if (!splits || first_half->continue_target) {
    Span successors = ir_successors(ir, rest);
    for (uint32_t i = 0; i < successors.count; i++) ir_rename_phi_pred(ir, successors.items[i], head, rest);
  } else if (!map_get(splits, head)) {
    map_put(arena, splits, head, rest);
  }
  Cursor cursor = {ir, head, 0, node->place};
  ir_emit(&cursor, OpBranch, 0, LIST(rest), NONE);
  if (first_half->continue_target) {
    mend_split_loop(ir, function, head, rest);
  } else {
    second_half->merge = first_half->merge;
    second_half->control = first_half->control;
    ir_clear_merge(ir, head);
  }
  return rest;
}

Ref ir_split_block(Ir *ir, Ref inst) { return ir_begin_split(ir, inst, NULL, NULL); }

void ir_finish_splits(Ir *ir, const Function *function, const Map *splits) {
  ir_each (ir, block, function->blocks) {
    ir_each_phi (ir, phi, block) {
      for (uint32_t i = 1; i < ir_arg_count(ir, phi); i += 2) {
        Ref rest = map_get(splits, ir_arg(ir, phi, i));
        if (rest) ir_set_arg(ir, phi, i, rest);
      }
    }
  }
}

static Ref mapped(const Ir *ir, Marks stand_ins, Ref ref) { return mark_or_self(stand_ins, ir_resolve(ir, ref)); }

static void map_args(Ir *ir, Marks stand_ins, Ref copy) {
  Node *node = ir_node(ir, copy);
  for (uint32_t i = 0; i < node->arg_count; i++) node->words[i] = mapped(ir, stand_ins, node->words[i]);
}

void ir_copy_blocks(Ir *ir, Marks stand_ins, Function *function, Span blocks) {
  for (uint32_t i = 0; i < blocks.count; i++) {
    Cursor cursor = ir_at_end(ir, ir_add_block(ir, function));
    set_mark(stand_ins, blocks.items[i], cursor.block);
    ir_each_inst (ir, inst, blocks.items[i]) {
      ir_each_record (ir, record, inst)
        if (!ir_is_dead(ir, record)) ir_add_record(ir, cursor.block, ir_clone(ir, record));
      if (mark_of(stand_ins, inst)) {
        ir_pass_non_uniform(ir, ir_node(ir, inst), ir_resolve(ir, mark_of(stand_ins, inst)));
        continue;
      }
      Ref copy = ir_clone(ir, inst);
      ir_insert(&cursor, copy);
      set_mark(stand_ins, inst, copy);
    }
  }
  for (uint32_t i = 0; i < blocks.count; i++) {
    Ref ref = mark_of(stand_ins, blocks.items[i]);
    const Block *original = ir_block(ir, blocks.items[i]);
    Block *copy = ir_block(ir, ref);
    copy->merge = mapped(ir, stand_ins, original->merge);
    copy->continue_target = mapped(ir, stand_ins, original->continue_target);
    copy->control = original->control;
    ir_each_inst (ir, inst, ref) {
      map_args(ir, stand_ins, inst);
      ir_each_record (ir, record, inst) map_args(ir, stand_ins, record);
    }
  }
}
