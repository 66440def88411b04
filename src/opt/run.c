#include "analysis/uniformity.h"
#include "opt/passes.h"

bool run_pass(Ir *ir, const char *name, ModulePass *pass) {
  Scratch scratch = begin_scratch(ir);
  bool changed = pass(ir);
  end_pass(ir, scratch, name);
  return changed;
}

void end_pass(Ir *ir, Scratch scratch, const char *name) {
  end_scratch(ir, scratch);
  ir_each (ir, function, ir->functions) ir_function(ir, function)->valid_analyses &= ANALYSIS_CFG;
  if (ir->after_pass) ir->after_pass(ir, name);
}

bool run_on(Ir *ir, Function *function, FunctionPass *pass) {
  if (!function->blocks.count) return false;
  require_cfg(ir, function);
  Scratch scratch = begin_scratch(ir);
  uint8_t kept_by_caller = function->kept_analyses;
  function->kept_analyses = 0;
  bool changed = pass(ir, function);
  function->valid_analyses &= function->kept_analyses;
  function->kept_analyses = kept_by_caller;
  end_scratch(ir, scratch);
#ifdef SPRY_CHECKS
  if (!kept_uniformity_holds(ir, function))
    job_fail(ir->job, SPRY_ERROR_INTERNAL, "a pass kept a stale analysis of uniformity; this is a bug in Spry");
#endif
  return changed;
}

bool run_on_functions(Ir *ir, const char *name, FunctionPass *pass) {
  bool changed = false;
  ir_each (ir, function, ir->functions) changed |= run_on(ir, ir_function(ir, function), pass);
  if (ir->after_pass) ir->after_pass(ir, name);
  return changed;
}
