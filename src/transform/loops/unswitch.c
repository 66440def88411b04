/* Makes a choice that is the same on every trip once, between copies of the loop.
 *
 * Needs: CFG.
 * Invocations may then run different copies, so the loop must have no convergent code. And the choice is now made where
 * it might never have been reached: to branch on poison or on an undefined value is undefined behaviour, so it must be
 * known to be neither, or be sure to be reached. */
#include "analysis/effects.h"
#include "analysis/poison.h"
#include "transform/loops/editor.h"
#include "transform/loops/loops.h"

enum { MAX_ADDED_SIZE = 1000, MAX_ROUNDS = 4 };

/* The choice may differ between invocations, which would then no longer run the loop together. */
static bool has_convergent_code(const Ir *ir, const Loop *loop) {
  for (uint32_t i = 0; i < loop->blocks.count; i++)
    ir_each_inst (ir, inst, loop->blocks.items[i])
      if (is_convergent(ir, inst)) return true;
  return false;
}

static bool is_selection(const Ir *ir, Ref block) { return ir_block(ir, block)->merge && !ir_is_loop(ir, block); }

/* Takes a loop with no convergent code, in which so nothing but a branch can keep an invocation from going on. */
static bool is_reached_on_first_trip(const Ir *ir, const Loop *loop, Ref target) {
  LoopTest test;
  bool passes_test = find_loop_test(ir, loop, &test) && test.last_trip > 0;
  for (Ref at = loop->header, next; at != target; at = next) {
    next = passes_test && at == test.block ? test.onward : ir_known_target(ir, ir_terminator(ir, at));
    if (!next || ir_block(ir, next)->order <= ir_block(ir, at)->order) return false;
  }
  return true;
}

static Ref find_invariant_choice(const Ir *ir, const Loop *loop) {
  for (uint32_t i = 0; i < loop->blocks.count; i++) {
    Ref branch = ir_terminator(ir, loop->blocks.items[i]), selector = branch_selector(ir, branch);
    if (is_selection(ir, loop->blocks.items[i]) && !ir_known_target(ir, branch) &&
        is_loop_invariant(ir, loop, selector) &&
        (is_stable(ir, selector) || is_reached_on_first_trip(ir, loop, loop->blocks.items[i])))
      return branch;
  }
  return 0;
}

/* Sends the choice, in the marked copy of the loop, to this target. Other tests of the same condition follow suit. */
static void resolve_choice(const LoopEditor *editor, Ref choice, uint32_t target) {
  Ir *ir = editor->ir;
  Ref selector = branch_selector(ir, choice);
  bool is_switch = ir_op(ir, choice) == OpSwitch;
  for (uint32_t i = 0; i < editor->loop.blocks.count; i++) {
    Ref block = editor->loop.blocks.items[i], branch = ir_terminator(ir, block);
    if (is_switch ? branch == choice : is_selection(ir, block) && branch_selector(ir, branch) == selector)
      ir_set_branch(ir, copy_of(editor, block), copy_of(editor, ir_arg(ir, branch, target)));
  }
}

/* The exit of each copy leads to the old one, which becomes the merge block of the choice. */
static void unswitch(LoopEditor *editor, Ref choice) {
  Ir *ir = editor->ir;
  const Loop *loop = &editor->loop;
  Ref branch = ir_terminator(ir, editor->preheader);
  ir_rewrite(ir, branch, ir_op(ir, choice), ir_args(ir, choice), ir_literals(ir, choice));
  ir_block(ir, editor->preheader)->merge = loop->merge;
  Words phis = {0};
  ir_each_phi (ir, phi, loop->merge) vec_push(ir->scratch, phis, phi);
  Words *entries = arena_zeroed_array(ir->scratch, Words, phis.count);
  Map header_for_target = {0};
  for (uint32_t at = 1; at < ir_arg_count(ir, choice); at++) {
    Ref target = ir_arg(ir, choice, at);
    if (!map_get(&header_for_target, target)) {
      copy_region(editor);
      resolve_choice(editor, choice, at);
      ir_set_branch(ir, copy_of(editor, loop->merge), loop->merge);
      for (uint32_t i = 0; i < phis.count; i++)
        words_append(ir->scratch, &entries[i], (Ref[]){copy_of(editor, phis.items[i]), copy_of(editor, loop->merge)},
                     2);
      map_put(ir->scratch, &header_for_target, target, copy_of(editor, loop->header));
    }
    ir_set_arg(ir, branch, at, map_get(&header_for_target, target));
  }
  for (uint32_t i = 0; i < phis.count; i++) ir_rewrite(ir, phis.items[i], OpPhi, span_of(entries[i]), NONE);
  for (uint32_t i = 0; i < loop->blocks.count; i++) ir_remove_block(ir, loop->blocks.items[i]);
}

static Ref unswitch_loop(LoopEditor *editor) {
  Ir *ir = editor->ir;
  const Loop *loop = &editor->loop;
  Ref merge = loop->merge, choice = loop->size <= MAX_ADDED_SIZE ? find_invariant_choice(ir, loop) : 0;
  if (!choice || has_convergent_code(ir, loop)) return 0;
  uint32_t added = ir_arg_count(ir, choice) - 2;
  if (added * loop->size > MAX_ADDED_SIZE || !isolate_loop(editor, added)) return 0;
  unswitch(editor, choice);
  return merge;
}

bool unswitch_loops(Ir *ir) { return edit_loops(ir, unswitch_loop, 0, MAX_ROUNDS); }
