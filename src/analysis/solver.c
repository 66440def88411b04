#include "analysis/solver.h"

Solver begin_solving(Ir *ir, Reaction *react) {
  Solver solver = {ir, react, ir_new_marks(ir)};
  vec_push(ir->scratch, solver.cells, (FactCell){0});
  vec_push(ir->scratch, solver.watches, (Watch){0});
  return solver;
}

static uint32_t cell_for(Solver *solver, Ref node) {
  if (!mark_of(solver->cell_of, node)) {
    set_mark(solver->cell_of, node, solver->cells.count);
    vec_push(solver->ir->scratch, solver->cells, (FactCell){node});
  }
  return mark_of(solver->cell_of, node);
}

void set_fact(Solver *solver, Ref node, uint32_t fact) {
  if (fact_of(solver, node) == fact) return;
  uint32_t cell = cell_for(solver, node);
  solver->cells.items[cell].fact = fact;
  if (solver->cells.items[cell].watchers) vec_push(solver->ir->scratch, solver->changed, cell);
}

void watch_fact(Solver *solver, Ref watcher, Ref source) {
  uint32_t cell = cell_for(solver, source);
  vec_push(solver->ir->scratch, solver->watches, (Watch){watcher, solver->cells.items[cell].watchers});
  solver->cells.items[cell].watchers = solver->watches.count - 1;
}

void settle_facts(Solver *solver) {
  for (uint32_t next = 0; next < solver->changed.count; next++) {
    FactCell cell = solver->cells.items[solver->changed.items[next]];
    for (uint32_t at = cell.watchers; at; at = solver->watches.items[at].next)
      solver->react(solver, solver->watches.items[at].watcher, cell.node);
  }
  solver->changed.count = 0;
}
