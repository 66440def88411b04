#include "opt/passes.h"

bool run_pass(Ir *ir, const char *name, ModulePass *pass) {
  ArenaMark mark = arena_mark(ir->scratch);
  bool changed = pass(ir);
  arena_rewind(ir->scratch, mark);
  if (ir->after_pass) ir->after_pass(ir, name);
  return changed;
}

bool run_on(Ir *ir, Function *function, FunctionPass *pass) {
  if (!function->blocks.count) return false;
  ir_analyze(ir, function);
  ArenaMark mark = arena_mark(ir->scratch);
  bool changed = pass(ir, function);
  arena_rewind(ir->scratch, mark);
  return changed;
}

bool run_on_functions(Ir *ir, const char *name, FunctionPass *pass) {
  bool changed = false;
  ir_each (ir, function, ir->functions) changed |= run_on(ir, ir_function(ir, function), pass);
  if (ir->after_pass) ir->after_pass(ir, name);
  return changed;
}
