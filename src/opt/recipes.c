/* -O and -Os. */
#include "analysis/buffers.h"
#include "opt/components.h"
#include "opt/gpu.h"
#include "opt/loops.h"
#include "opt/propagate.h"
#include "opt/specialize.h"

/* Each round can expose more to the next: a constant index frees a variable, whose value resolves a branch. */
enum { MAX_ROUNDS = 12 };

static bool inline_for_speed(Ir *ir) { return inline_calls(ir, INLINE_FOR_SPEED); }
static bool inline_for_size(Ir *ir) { return inline_calls(ir, INLINE_FOR_SIZE); }

static bool promote(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = run_on(ir, function, split_aggregates);
  return run_on(ir, function, promote_variables) || changed;
}

/* After drop_dead_components, only stores to variables and constructs can still be dead. */
static bool sweep_the_rest(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Ref first = ir_block(ir, ir_entry_block(function))->first;
  return (function->blocks.count > 1 || ir_op(ir, first) == OpVariable || ir_op(ir, first) == OpUntypedVariableKHR) &&
         sweep(ir, function);
}

void reduce_to_values(Ir *ir, FunctionPass *unroll) {
  /* Before the split, a copy and its debug record are still in one piece. */
  run_on_functions(ir, "forward copies", forward_copies);
  run_on_functions(ir, "promote", promote);
  for (int round = 0; round < MAX_ROUNDS; round++) {
    run_on_functions(ir, "simplify", simplify);
    bool again = unroll && run_on_functions(ir, "unroll", unroll);
    again |= run_on_functions(ir, "promote", promote);
    if (!again && !run_on_functions(ir, "forward copies", forward_copies)) break;
  }
}

void clean_up(Ir *ir) {
  run_on_functions(ir, "sweep", sweep);
  run_on_functions(ir, "join", join_blocks);
  run_pass(ir, "prune", prune);
}

static bool optimize(Ir *ir, ModulePass *inline_some, FunctionPass *unroll) {
  run_pass(ir, "prune", prune_functions);
  run_pass(ir, "fold constants", fold_spec_constants);
  run_on_functions(ir, "tidy", tidy_cfg);
  if (run_pass(ir, "inline", inline_some)) run_pass(ir, "prune", prune_functions);
  run_on_functions(ir, "join", join_blocks);
  run_pass(ir, "localize", localize_privates);
  bool is_for_size = inline_some == inline_for_size;
  bool has_buffer_facts = run_pass(ir, "buffers", note_buffer_facts);
  reduce_to_values(ir, unroll);
  if (run_on_functions(ir, "arrays", is_for_size ? share_tables : lower_local_arrays))
    run_on_functions(ir, "simplify", simplify);
  run_pass(ir, "drop unread stores", drop_unread_stores);
  run_on_functions(ir, "propagate", propagate_through_loops);
  bool again = run_on_functions(ir, "components", drop_dead_components);
  run_on_functions(ir, "sweep", sweep_the_rest);
  again |= run_on_functions(ir, "hoist", hoist_invariants);
  again |= run_on_functions(ir, "lift", lift_common_code);
  again |= run_on_functions(ir, "offsets", gather_offsets);
  again |= run_on_functions(ir, "select", make_selects);
  again |= run_on_functions(ir, "join", join_blocks);
  bool is_bounded = run_pass(ir, "ranges", is_for_size ? use_ranges_for_size : use_ranges);
  if (((again || is_bounded) && run_on_functions(ir, "simplify", simplify)) || is_bounded) {
    run_on_functions(ir, "sweep", sweep);
    run_on_functions(ir, "select", make_selects);
    run_on_functions(ir, "join", join_blocks);
  }
  if (is_for_size) {
    run_pass(ir, "members", drop_dead_members);
  } else {
    run_on_functions(ir, "narrow loads", narrow_loads);
    run_on_functions(ir, "sink", sink_values);
  }
  if (has_buffer_facts) forget_buffer_facts(ir);
  run_pass(ir, "prune", prune);
  return true;
}

bool optimize_for_speed(Ir *ir) { return optimize(ir, inline_for_speed, unroll_for_speed); }
bool optimize_for_size(Ir *ir) { return optimize(ir, inline_for_size, unroll_for_size); }
