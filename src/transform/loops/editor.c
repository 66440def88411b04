#include "transform/loops/editor.h"

#include "opt/loops.h"

enum { MAX_GROWTH = 1 << 17 };

static void find_late_uses(LoopEditor *editor, Ref inst) {
  Ir *ir = editor->ir;
  for (uint32_t at = 0; at < ir_arg_count(ir, inst); at++) {
    Ref value = ir_arg(ir, inst, at), home = ir_is_in_block(ir, value) ? ir_block(ir, ir_parent(ir, value))->loop : 0;
    if (!home) continue;
    uint32_t order = ir_block(ir, ir_op(ir, inst) == OpPhi ? ir_arg(ir, inst, at + 1) : ir_parent(ir, inst))->order;
    if (order < ir_block(ir, ir_block(ir, home)->merge)->order) continue;
    vec_push(ir->scratch, editor->late_uses, (LateUse){inst, at, order, map_get(&editor->first_late_use, value)});
    map_put(ir->scratch, &editor->first_late_use, value, editor->late_uses.count);
  }
}

/* One analysis serves a round: edits go forward, and none looks at a block that an earlier one has touched. */
static bool edit_round(LoopEditor *editor, LoopEdit *edit) {
  Ir *ir = editor->ir;
  Function *function = editor->function;
  vec_each (Ref, block, function->blocks)
    ir_each_inst (ir, inst, *block) find_late_uses(editor, inst);
  bool changed = false;
  for (uint32_t at = 0, end = function->blocks.count; at < end; at++) {
    Ref block = function->blocks.items[at];
    if (!ir_is_loop(ir, block) || !describe_loop(ir, function, block, &editor->loop)) continue;
    Ref last = edit(editor);
    if (!last) continue;
    at = ir_is_loop(ir, last) ? ir_block(ir, ir_block(ir, last)->merge)->order - 1 : ir_block(ir, last)->order;
    changed = true;
  }
  return changed;
}

bool edit_loops(Ir *ir, LoopEdit *edit, uint32_t setting, uint32_t rounds) {
  if (!ir_is_structured(ir)) return false;
  bool changed = false;
  ir_each (ir, ref, ir->functions) {
    Function *function = ir_function(ir, ref);
    require_cfg(ir, function);
    if (!function->has_loops) continue;
    run_on(ir, function, tidy_cfg);
    for (uint32_t round = 0, room = MAX_GROWTH; round < rounds; round++) {
      require_cfg(ir, function);
      Scratch scratch = begin_scratch(ir);
      LoopEditor editor = {ir, function, setting, room, ir_new_marks(ir)};
      bool edited = edit_round(&editor, edit);
      end_scratch(ir, scratch);
      if (!edited) break;
      room = editor.room;
      run_on(ir, function, tidy_cfg);
      run_on(ir, function, sweep);
      run_on(ir, function, join_blocks);
      changed = true;
    }
  }
  return changed;
}

uint32_t positive_setting(Ir *ir, const char *flag, const char *text) {
  uint32_t number = 0;
  for (; *text; text++) number = number * 10 + (uint32_t)(*text - '0');
  if (!number) job_fail(ir->job, SPRY_ERROR_ARGUMENT, "%s takes a number above 0", flag);
  return number;
}

/* The first use in a value's list that is past the loop, or NULL. */
static const LateUse *next_use_past(const LoopEditor *editor, uint32_t number, uint32_t end) {
  for (; number; number = editor->late_uses.items[number - 1].next)
    if (editor->late_uses.items[number - 1].order >= end) return &editor->late_uses.items[number - 1];
  return NULL;
}

bool is_used_past_loop(const LoopEditor *editor, Ref inst) {
  return next_use_past(editor, map_get(&editor->first_late_use, inst), ir_block(editor->ir, editor->loop.merge)->order);
}

static void route_through_exit(LoopEditor *editor, Ref value, Ref exit, Words breaks) {
  Ir *ir = editor->ir;
  Words entries = {0};
  vec_each (Ref, block, breaks) words_append(ir->scratch, &entries, (Ref[]){value, *block}, 2);
  Ref phi = add_phi_like(ir, exit, value, span_of(entries));
  uint32_t end = ir_block(ir, editor->loop.merge)->order;
  for (const LateUse *use = next_use_past(editor, map_get(&editor->first_late_use, value), end); use;
       use = next_use_past(editor, use->next, end))
    ir_set_arg(ir, use->user, use->at, phi);
}

/* The merge block may head a loop, whose back edge stays with it. */
static void move_break_entries(const LoopEditor *editor, Ref phi, Ref exit) {
  Ir *ir = editor->ir;
  Words moved = {0}, kept = {0};
  Span args = ir_args(ir, phi);
  for (uint32_t i = 0; i + 1 < args.count; i += 2) {
    bool is_break = ir_construct_contains(ir, editor->loop.header, args.items[i + 1]);
    words_append(ir->scratch, is_break ? &moved : &kept, args.items + i, 2);
  }
  Ref entry[] = {add_phi_like(ir, exit, phi, span_of(moved)), exit};
  words_append(ir->scratch, &kept, entry, 2);
  ir_rewrite(ir, phi, OpPhi, span_of(kept), NONE);
}

bool isolate_loop(LoopEditor *editor, uint32_t copies) {
  Ir *ir = editor->ir;
  Loop *loop = &editor->loop;
  const Block *merge = ir_block(ir, loop->merge);
  if (!merge->reachable || (uint64_t)copies * loop->size > editor->room) return false;
  Words results = {0}, breaks = {0}, region = {0};
  for (uint32_t i = 0; i < loop->blocks.count; i++) {
    ir_each_inst (ir, inst, loop->blocks.items[i]) {
      if (!is_used_past_loop(editor, inst)) continue;
      if (!ir_value_may_pass(ir, inst, THROUGH_PHI)) return false;
      vec_push(ir->scratch, results, inst);
    }
  }
  for (uint32_t i = 0; i < merge->pred_count; i++)
    if (ir_construct_contains(ir, loop->header, merge->preds[i])) vec_push(ir->scratch, breaks, merge->preds[i]);
  uint64_t growth = copies * (loop->size + (uint64_t)results.count * breaks.count);
  if (growth > editor->room) return false;
  editor->room -= (uint32_t)growth;
  Ref exit = ir_add_block(ir, editor->function);
  ir_set_branch(ir, exit, loop->merge);
  vec_each (Ref, value, results) route_through_exit(editor, *value, exit, breaks);
  ir_each_phi (ir, phi, loop->merge) move_break_entries(editor, phi, exit);
  vec_each (Ref, block, breaks) ir_retarget(ir, *block, loop->merge, exit);
  loop->merge = ir_block(ir, loop->header)->merge = exit;
  editor->preheader = add_preheader(ir, editor->function, loop->header, loop->latch);
  words_append(ir->scratch, &region, loop->blocks.items, loop->blocks.count);
  vec_push(ir->scratch, region, exit);
  editor->region = span_of(region);
  return true;
}

void copy_region(LoopEditor *editor) {
  clear_marks(editor->ir, &editor->copies);
  ir_copy_blocks(editor->ir, editor->copies, editor->function, editor->region);
}

void copy_region_ahead(LoopEditor *editor) {
  Ir *ir = editor->ir;
  Ref header = editor->loop.header;
  copy_region(editor);
  ir_set_branch(ir, editor->preheader, copy_of(editor, header));
  ir_set_branch(ir, copy_of(editor, editor->loop.merge), header);
  ir_rename_phi_pred(ir, header, editor->preheader, copy_of(editor, editor->loop.merge));
}

void keep_unroll_hints(Ir *ir, Ref header) {
  Span *control = &ir_block(ir, header)->control;
  if (!control->count) return;
  uint32_t hints = control->items[0] & (LoopControlUnroll | LoopControlDontUnroll);
  *control = (Span){arena_copy(ir->arena, &hints, sizeof hints), 1};
}
