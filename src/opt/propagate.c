/* Replaces the values that are constant on every path that can run: Wegman and Zadeck's algorithm.
 *
 * Needs: CFG. Keeps: CFG.
 * A value's fact is its constant, and falls to 0 once the value is seen to vary. A block is visited only when an edge
 * to it can be taken, and so after its dominators: no value is met before its definition. What is still a constant when
 * nothing changes any more was the same on every edge that can be taken. */
#include "opt/propagate.h"

#include "analysis/floats.h"
#include "analysis/solver.h"
#include "opt/fold.h"

/* What a phi takes from one edge, on that edge's list. */
typedef struct EdgeValue {
  Ref phi, value;
  uint32_t next;
} EdgeValue;

enum { EDGE_TAKEN = INT32_MAX };

typedef struct Propagator {
  Solver solver;
  FloatControls controls;
  Marks is_reached;
  Map edges;                  /* to a list, or to EDGE_TAKEN */
  Vec(EdgeValue) edge_values; /* from 1 */
  Words new_blocks;
} Propagator;

static Ref constant_for(const Solver *solver, Ref value) {
  return ir_is_constant(solver->ir, value) ? value : fact_of(solver, value);
}

/* Only what is constant so far can change. */
static void watch_constant(Solver *solver, Ref watcher, Ref value) {
  if (fact_of(solver, value)) watch_fact(solver, watcher, value);
}

static void assume_constant(Solver *solver, Ref inst, Ref constant) {
  if (ir_type(solver->ir, constant) == ir_type(solver->ir, inst)) set_fact(solver, inst, constant);
}

static void meet_constant(Solver *solver, Ref inst, Ref constant) {
  if (fact_of(solver, inst) != constant) set_fact(solver, inst, 0);
}

static Ref evaluate(const Propagator *propagator, Ref inst) {
  Ir *ir = propagator->solver.ir;
  Span args = ir_args(ir, inst);
  Ref constants[MAX_FOLDED_OPERANDS];
  if (args.count > MAX_FOLDED_OPERANDS) return 0;
  for (uint32_t i = 0; i < args.count; i++) constants[i] = constant_for(&propagator->solver, args.items[i]);
  return fold_with(ir, propagator->controls, inst, (Span){constants, args.count});
}

static void list_edge_values(Propagator *propagator, Ref block) {
  Ir *ir = propagator->solver.ir;
  ir_each_phi (ir, phi, block) {
    for (uint32_t i = 0; i < phi_count(ir, phi); i++) {
      uint64_t edge = map_key(phi_pred_at(ir, phi, i), block);
      vec_push(ir->scratch, propagator->edge_values,
               (EdgeValue){phi, phi_value_at(ir, phi, i), map_get(&propagator->edges, edge)});
      map_put(ir->scratch, &propagator->edges, edge, propagator->edge_values.count - 1);
    }
  }
}

static void take_edge(Propagator *propagator, Ref from, Ref to) {
  Solver *solver = &propagator->solver;
  bool is_first = !add_mark(propagator->is_reached, to, true);
  if (is_first) {
    vec_push(solver->ir->scratch, propagator->new_blocks, to);
    list_edge_values(propagator, to);
  }
  uint32_t at = map_get(&propagator->edges, map_key(from, to));
  if (!at || at == EDGE_TAKEN) return;
  map_put(solver->ir->scratch, &propagator->edges, map_key(from, to), EDGE_TAKEN);
  for (; at; at = propagator->edge_values.items[at].next) {
    EdgeValue entry = propagator->edge_values.items[at];
    (is_first ? assume_constant : meet_constant)(solver, entry.phi, constant_for(solver, entry.value));
    watch_constant(solver, entry.phi, entry.value);
  }
}

static void visit_terminator(Propagator *propagator, Ref block) {
  Solver *solver = &propagator->solver;
  const Ir *ir = solver->ir;
  Ref branch = ir_terminator(ir, block), selector = branch_selector(ir, branch);
  Ref chosen = ir_chosen_target(ir, branch, constant_for(solver, selector));
  if (chosen) watch_constant(solver, branch, selector);
  Span targets = chosen ? (Span){&chosen, 1} : ir_successors(ir, block);
  for (uint32_t i = 0; i < targets.count; i++) take_edge(propagator, block, targets.items[i]);
}

static void visit_block(Propagator *propagator, Ref block) {
  Solver *solver = &propagator->solver;
  const Ir *ir = solver->ir;
  ir_each_inst (ir, inst, block) {
    if (!ir_type(ir, inst) || ir_op(ir, inst) == OpPhi) continue;
    assume_constant(solver, inst, evaluate(propagator, inst));
    for (uint32_t i = 0; fact_of(solver, inst) && i < ir_arg_count(ir, inst); i++)
      watch_constant(solver, inst, ir_arg(ir, inst, i));
  }
  visit_terminator(propagator, block);
}

static void react_to_variation(Solver *solver, Ref watcher, Ref source) {
  Propagator *propagator = (Propagator *)solver;
  const Ir *ir = solver->ir;
  if (!ir_type(ir, watcher)) {
    visit_terminator(propagator, ir_parent(ir, watcher));
  } else if (fact_of(solver, watcher)) {
    meet_constant(solver, watcher,
                  ir_op(ir, watcher) == OpPhi ? fact_of(solver, source) : evaluate(propagator, watcher));
  }
}

static bool replace_constant_values(Ir *ir, Function *function) {
  Propagator propagator = {begin_solving(ir, react_to_variation), float_controls(ir), ir_new_marks(ir)};
  vec_push(ir->scratch, propagator.edge_values, (EdgeValue){0});
  take_edge(&propagator, 0, ir_entry_block(function));
  for (uint32_t visited = 0; visited < propagator.new_blocks.count;) {
    visit_block(&propagator, propagator.new_blocks.items[visited++]);
    settle_facts(&propagator.solver);
  }
  bool changed = false;
  vec_each (FactCell, cell, propagator.solver.cells) {
    ir_replace(ir, cell->node, cell->fact);
    changed |= cell->fact != 0;
  }
  return changed;
}

bool propagate_constants(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = replace_constant_values(ir, function);
  return run_on(ir, function, simplify) || changed;
}

/* A phi that starts as a constant, and comes round as a choice or a logical result: not as a count or a sum. */
static bool may_stay_constant(const Ir *ir, Ref phi) {
  bool starts_constant = false, is_chosen = false;
  for (uint32_t i = 0; i < phi_count(ir, phi); i++) {
    uint32_t op = ir_op(ir, phi_value_at(ir, phi, i));
    starts_constant |= ir_is_constant(ir, phi_value_at(ir, phi, i));
    is_chosen |= op == OpPhi || op == OpSelect || op == OpLogicalAnd || op == OpLogicalOr || op == OpBitwiseAnd;
  }
  return starts_constant && is_chosen;
}

bool propagate_through_loops(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!function->has_back_edges) return false;
  vec_each (Ref, block, function->blocks) {
    if (!ir_loop_latch(ir, *block)) continue;
    ir_each_phi (ir, phi, *block) {
      if (!may_stay_constant(ir, phi)) continue;
      if (!replace_constant_values(ir, function)) return false;
      run_on(ir, function, simplify);
      return true;
    }
  }
  return false;
}
