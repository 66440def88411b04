#include "pipeline/cleanups.h"

#include <stdlib.h>

#include "ir/uses.h"

bool compact_ids(Ir *ir) { return ir->compact_ids = true; }

/* Reading the module has flattened its groups; this flag asks only that it be read and written. */
bool flatten_decorations(Ir *ir) { return ir->node_count; }

static bool inline_with(Ir *ir, InlinePolicy policy) {
  run_on_functions(ir, "tidy", tidy_cfg);
  return inline_calls(ir, policy);
}

bool inline_all(Ir *ir) { return inline_with(ir, INLINE_ALL); }
bool inline_opaque(Ir *ir) { return inline_with(ir, INLINE_OPAQUE); }

bool tidy_and_localize(Ir *ir) {
  run_on_functions(ir, "tidy", tidy_cfg);
  return localize_privates(ir);
}

bool drop_unused_interface(Ir *ir) {
  ir_update_interfaces(ir, LIST_NO_UNUSED);
  return true;
}

bool promote_all(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = run_on(ir, function, promote_variables);
  return run_on(ir, function, simplify) || changed;
}

bool propagate_copies(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = run_on(ir, function, forward_copies);
  /* A copy that is put together by inserts shows only once it is simplified. */
  changed = changed || run_on(ir, function, simplify);
  while (run_on(ir, function, forward_copies)) changed = true;
  return changed;
}

void remove_dead_code(Ir *ir, const char *value) {
  if (value && strcmp(value, "remove-outputs") != 0)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT,
             "--eliminate-dead-code-aggressive takes no value but 'remove-outputs', not '%s'", value);
  run_pass(ir, "prune", prune_functions);
  run_on_functions(ir, "tidy", tidy_cfg);
  run_pass(ir, "localize", localize_privates);
  run_pass(ir, "drop unread stores", drop_unread_stores);
  run_on_functions(ir, "sweep", sweep);
  run_pass(ir, "prune", value ? prune_with_outputs : prune);
}

void replace_aggregates(Ir *ir, const char *limit) {
  enum { DEFAULT_LIMIT = 100 };
  run_on_functions(ir, "tidy", tidy_cfg);
  ir_each (ir, function, ir->functions) {
    require_cfg(ir, ir_function(ir, function));
    Scratch scratch = begin_scratch(ir);
    if (ir_function(ir, function)->blocks.count)
      split_aggregates_up_to(ir, ir_function(ir, function), limit ? (uint32_t)strtoul(limit, NULL, 10) : DEFAULT_LIMIT);
    end_scratch(ir, scratch);
  }
}
