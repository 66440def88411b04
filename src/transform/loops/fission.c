/* Splits a loop in two, each of which keeps fewer values live.
 *
 * Needs: CFG.
 * A loop's products are its stores and the values that are used after it. The first few, with all that they are
 * computed from, go to a copy that runs ahead; the rest stay. Both loops keep every branch. That is right where the
 * loop only computes, loads and stores, and no access that moves ahead may touch the memory of one that it passes. */
#include "analysis/dependence.h"
#include "transform/loops/editor.h"
#include "transform/loops/loops.h"

enum { MAX_SIZE = 1000, MAX_PRODUCTS = 64, MAX_ROUNDS = 6 };

/* An instruction is marked with the loops that need it. */
enum { FIRST = 1, SECOND = 2, STEERS = 4 };

typedef struct Splitter {
  Ir *ir;
  PlainLoop plain;
  Words code, products, pending;
  Marks needs;
} Splitter;

static void need(Splitter *splitter, Ref product, uint32_t loops) {
  Ir *ir = splitter->ir;
  vec_push(ir->scratch, splitter->pending, product);
  while (splitter->pending.count) {
    Ref inst = vec_pop(splitter->pending);
    if (is_loop_invariant(ir, &splitter->plain.loop, inst) || (mark_of(splitter->needs, inst) & loops) == loops)
      continue;
    set_mark(splitter->needs, inst, mark_of(splitter->needs, inst) | loops);
    words_append(ir->scratch, &splitter->pending, ir_args(ir, inst).items, ir_arg_count(ir, inst));
  }
}

/* Marks the code for a split after so many products, and returns whether that keeps the results and repeats no load
 * that the branches do not need. */
static bool try_split(Splitter *splitter, uint32_t count) {
  Ir *ir = splitter->ir;
  const PlainLoop *plain = &splitter->plain;
  clear_marks(ir, &splitter->needs);
  for (uint32_t i = 0; i < plain->loop.blocks.count; i++)
    need(splitter, ir_terminator(ir, plain->loop.blocks.items[i]), FIRST | SECOND | STEERS);
  uint32_t working = 0;
  for (uint32_t i = 0; i < splitter->products.count; i++) {
    if (!(mark_of(splitter->needs, splitter->products.items[i]) & STEERS)) working |= i < count ? FIRST : SECOND;
    need(splitter, splitter->products.items[i], i < count ? FIRST : SECOND);
  }
  if (working != (FIRST | SECOND)) return false;
  for (uint32_t i = 0; i < plain->access_count; i++) {
    Ref ahead = plain->accesses[i];
    if (mark_of(splitter->needs, ahead) == (FIRST | SECOND)) return false;
    for (uint32_t j = 0; j < plain->access_count && mark_of(splitter->needs, ahead) & FIRST; j++) {
      Ref behind = plain->accesses[j];
      if (!(mark_of(splitter->needs, behind) & SECOND)) continue;
      if (j < i ? accesses_may_conflict(ir, ahead, behind) : conflicts_across_trips(ir, plain, ahead, plain, behind))
        return false;
    }
  }
  return true;
}

/* Tries the most even splits first. */
static bool find_split(Splitter *splitter) {
  uint32_t total = splitter->products.count;
  for (uint32_t i = 0; i + 1 < total; i++)
    if (try_split(splitter, i % 2 ? total / 2 + (i + 1) / 2 : total / 2 - i / 2)) return true;
  return false;
}

static void split(LoopEditor *editor, const Splitter *splitter) {
  Ir *ir = editor->ir;
  Words needs = {0}, early_results = {0}, late_results = {0};
  vec_each (Ref, inst, splitter->code) vec_push(ir->scratch, needs, mark_of(splitter->needs, *inst));
  ir_each_phi (ir, phi, editor->loop.merge) {
    Words *results = mark_of(splitter->needs, phi_value_at(ir, phi, 0)) == FIRST ? &early_results : &late_results;
    vec_push(ir->scratch, *results, phi);
  }
  copy_region_ahead(editor);
  for (uint32_t i = 0; i < editor->loop.blocks.count; i++)
    ir_hide_values(ir, copy_of(editor, editor->loop.blocks.items[i]));
  vec_each (Ref, phi, late_results) ir_remove(ir, copy_of(editor, *phi));
  vec_each (Ref, phi, early_results) ir_replace(ir, *phi, copy_of(editor, *phi));
  for (uint32_t i = 0; i < needs.count; i++) {
    if (!(needs.items[i] & FIRST)) ir_remove(ir, copy_of(editor, splitter->code.items[i]));
    if (!(needs.items[i] & SECOND)) ir_remove(ir, splitter->code.items[i]);
  }
}

static Ref split_loop(LoopEditor *editor) {
  Ir *ir = editor->ir;
  const Loop *loop = &editor->loop;
  Splitter splitter = {ir};
  if (loop->size > MAX_SIZE || !describe_plain_loop(ir, loop, &splitter.plain)) return 0;
  for (uint32_t i = 1; i < loop->blocks.count; i++)
    if (ir_is_loop(ir, loop->blocks.items[i])) return 0;
  if (register_pressure(ir, loop) <= editor->setting) return 0;
  splitter.needs = ir_new_marks(ir);
  ir_each_phi (ir, phi, loop->merge) set_mark(splitter.needs, ir_phi_value(ir, phi, splitter.plain.test.block), true);
  for (uint32_t i = 0; i < loop->blocks.count; i++) {
    ir_each_inst (ir, inst, loop->blocks.items[i]) {
      vec_push(ir->scratch, splitter.code, inst);
      if (ir_op(ir, inst) == OpStore || mark_of(splitter.needs, inst) || is_used_past_loop(editor, inst))
        vec_push(ir->scratch, splitter.products, inst);
    }
  }
  Ref merge = loop->merge;
  bool splits = splitter.products.count <= MAX_PRODUCTS && find_split(&splitter) && isolate_loop(editor, 1);
  if (splits) split(editor, &splitter);
  release_last_marks(ir);
  return splits ? merge : 0;
}

void split_loops(Ir *ir, const char *pressure) {
  edit_loops(ir, split_loop, positive_setting(ir, "--loop-fission", pressure), MAX_ROUNDS);
}
