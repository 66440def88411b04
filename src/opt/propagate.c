/* Wegman and Zadeck's algorithm, without use lists: an instruction watches those operands that are constant so far.
 * A block is first visited after its dominators, so a value is never met before its definition. */
#include "opt/propagate.h"

#include "opt/fold.h"

/* An instruction's mark numbers its cell. One that never had a constant has none. */
typedef struct Cell {
  Ref inst, constant; /* the constant is 0 once it is known to vary */
  uint32_t watchers;
} Cell;

/* On a cell's list, an instruction that read it; on an edge's, a phi with its value for that edge. */
typedef struct Link {
  Ref user, value;
  uint32_t next;
} Link;

enum { EDGE_TAKEN = INT32_MAX, BLOCK_REACHED = 1 };

typedef struct Propagator {
  Ir *ir;
  FloatControls controls;
  Vec(Cell) cells; /* number 0 varies */
  Vec(Link) links; /* number 0 ends a list */
  Map edges;
  Words new_blocks, fallen_cells;
} Propagator;

static Ref constant_for(const Propagator *propagator, Ref value) {
  const Ir *ir = propagator->ir;
  if (ir_is_constant(ir, value)) return value;
  return ir_op(ir, value) == OpLabel ? 0 : propagator->cells.items[ir_mark(ir, value)].constant;
}

static uint32_t add_link(Propagator *propagator, Ref user, Ref value, uint32_t next) {
  vec_push(propagator->ir->scratch, propagator->links, (Link){user, value, next});
  return propagator->links.count - 1;
}

static void watch(Propagator *propagator, Ref user, Ref value) {
  if (ir_is_constant(propagator->ir, value) || !constant_for(propagator, value)) return;
  Cell *cell = &propagator->cells.items[ir_mark(propagator->ir, value)];
  cell->watchers = add_link(propagator, user, value, cell->watchers);
}

static void add_cell(Propagator *propagator, Ref inst, Ref constant) {
  Ir *ir = propagator->ir;
  if (!constant || ir_type(ir, constant) != ir_type(ir, inst)) return;
  ir_set_mark(ir, inst, propagator->cells.count);
  vec_push(ir->scratch, propagator->cells, (Cell){inst, constant});
}

static void meet(Propagator *propagator, Ref inst, Ref constant) {
  uint32_t number = ir_mark(propagator->ir, inst);
  Cell *cell = &propagator->cells.items[number];
  if (!cell->constant || cell->constant == constant) return;
  cell->constant = 0;
  vec_push(propagator->ir->scratch, propagator->fallen_cells, number);
}

/* ---- Values ---- */

/* The operand that settles the result whatever the other is, as zero does in a product. */
static Ref absorbing_operand(const Ir *ir, uint32_t op, const Ref *operands) {
  for (uint32_t i = 0; i < 2; i++) {
    uint64_t bits;
    if (!ir_splat_bits(ir, operands[i], &bits)) continue;
    if (bits ? op == OpLogicalOr : op == OpLogicalAnd || op == OpBitwiseAnd || op == OpIMul) return operands[i];
  }
  return 0;
}

static Ref evaluate(const Propagator *propagator, Ref inst) {
  Ir *ir = propagator->ir;
  const Node *node = ir_node(ir, inst);
  Ref operands[4] = {0};
  uint32_t known = 0;
  uint64_t condition;
  if (node->arg_count > COUNT_OF(operands) || node->flags & NODE_NO_CONTRACTION) return 0;
  for (uint32_t i = 0; i < node->arg_count; i++) {
    operands[i] = constant_for(propagator, node_arg(ir, node, i));
    known += operands[i] != 0;
  }
  if (!known || ir_has_decoration(ir, inst, DecorationFPRoundingMode) ||
      ir_has_decoration(ir, inst, DecorationSaturatedConversion))
    return 0;
  if (node->op == OpSelect && ir_splat_bits(ir, operands[0], &condition)) return operands[condition ? 1 : 2];
  if (node->op == OpSelect && operands[1] == operands[2]) return operands[1];
  if (known < node->arg_count) return absorbing_operand(ir, node->op, operands);
  Span args = {operands, known};
  switch (node->op) {
    case OpCopyObject: return operands[0];
    case OpCompositeExtract:
      for (uint32_t i = 0; i < node->literal_count; i++)
        operands[0] = ir_constant_part(ir, operands[0], node_literal(node, i));
      return ir_is_constant(ir, operands[0]) ? operands[0] : 0;
    case OpCompositeConstruct:
      return known == ir_part_count(ir, node->type) ? ir_intern(ir, OpConstantComposite, node->type, args, NONE) : 0;
    default: return node->literal_count ? 0 : fold_operation(ir, propagator->controls, node->op, node->type, args);
  }
}

/* ---- Edges ---- */

static void list_phi_entries(Propagator *propagator, Ref block) {
  Ir *ir = propagator->ir;
  ir_each_phi (ir, phi, block) {
    for (uint32_t i = 0; i + 1 < ir_arg_count(ir, phi); i += 2) {
      uint64_t edge = map_key(ir_arg(ir, phi, i + 1), block);
      map_put(ir->scratch, &propagator->edges, edge,
              add_link(propagator, phi, ir_arg(ir, phi, i), map_get(&propagator->edges, edge)));
    }
  }
}

static void take_edge(Propagator *propagator, Ref from, Ref to) {
  Ir *ir = propagator->ir;
  bool is_first = !ir_mark(ir, to);
  if (is_first) {
    ir_set_mark(ir, to, BLOCK_REACHED);
    vec_push(ir->scratch, propagator->new_blocks, to);
    list_phi_entries(propagator, to);
  }
  uint32_t entries = map_get(&propagator->edges, map_key(from, to));
  if (!entries || entries == EDGE_TAKEN) return;
  map_put(ir->scratch, &propagator->edges, map_key(from, to), EDGE_TAKEN);
  for (; entries; entries = propagator->links.items[entries].next) {
    Link entry = propagator->links.items[entries];
    (is_first ? add_cell : meet)(propagator, entry.user, constant_for(propagator, entry.value));
    watch(propagator, entry.user, entry.value);
  }
}

static void visit_terminator(Propagator *propagator, Ref block) {
  Ir *ir = propagator->ir;
  Ref branch = ir_terminator(ir, block), selector = ir_arg(ir, branch, 0);
  Span targets = ir_successors(ir, block);
  uint64_t bits;
  if (targets.count > 1 && ir_constant_bits(ir, constant_for(propagator, selector), &bits)) {
    uint32_t chosen = ir_op(ir, branch) == OpBranchConditional && !bits;
    for (uint32_t i = 1; ir_op(ir, branch) == OpSwitch && i < targets.count && !chosen; i++)
      if (ir_case_value(ir, branch, i - 1) == bits) chosen = i;
    watch(propagator, branch, selector);
    targets = (Span){targets.items + chosen, 1};
  }
  for (uint32_t i = 0; i < targets.count; i++) take_edge(propagator, block, targets.items[i]);
}

static void visit_block(Propagator *propagator, Ref block) {
  Ir *ir = propagator->ir;
  ir_each_inst (ir, inst, block) {
    if (!ir_type(ir, inst) || ir_op(ir, inst) == OpPhi) continue;
    add_cell(propagator, inst, evaluate(propagator, inst));
    for (uint32_t i = 0; ir_mark(ir, inst) && i < ir_arg_count(ir, inst); i++)
      watch(propagator, inst, ir_arg(ir, inst, i));
  }
  visit_terminator(propagator, block);
}

static void tell_watchers(Propagator *propagator, uint32_t cell) {
  Ir *ir = propagator->ir;
  for (uint32_t at = propagator->cells.items[cell].watchers; at; at = propagator->links.items[at].next) {
    Ref user = propagator->links.items[at].user;
    if (!ir_type(ir, user)) {
      visit_terminator(propagator, ir_parent(ir, user));
    } else if (constant_for(propagator, user)) {
      meet(propagator, user, ir_op(ir, user) == OpPhi ? 0 : evaluate(propagator, user));
    }
  }
}

static bool replace_constant_values(Ir *ir, Function *function) {
  Propagator propagator = {ir, float_controls(ir)};
  vec_push(ir->scratch, propagator.cells, (Cell){0});
  add_link(&propagator, 0, 0, 0);
  ir_begin_marks(ir);
  take_edge(&propagator, 0, ir_entry_block(function));
  for (uint32_t visited = 0; visited < propagator.new_blocks.count;) {
    visit_block(&propagator, propagator.new_blocks.items[visited++]);
    while (propagator.fallen_cells.count) tell_watchers(&propagator, vec_pop(propagator.fallen_cells));
  }
  bool changed = false;
  vec_each (Cell, cell, propagator.cells) {
    ir_replace(ir, cell->inst, cell->constant);
    changed |= cell->constant != 0;
  }
  return changed;
}

bool propagate_constants(Ir *ir, Function *function) {
  bool changed = replace_constant_values(ir, function);
  return run_on(ir, function, simplify) || changed;
}

/* A phi that starts as a constant, and comes round as a choice or a logical result: not as a count or a sum. */
static bool may_stay_constant(const Ir *ir, Ref phi) {
  bool starts_constant = false, is_chosen = false;
  for (uint32_t i = 0; i < ir_arg_count(ir, phi); i += 2) {
    uint32_t op = ir_op(ir, ir_arg(ir, phi, i));
    starts_constant |= ir_is_constant(ir, ir_arg(ir, phi, i));
    is_chosen |= op == OpPhi || op == OpSelect || op == OpLogicalAnd || op == OpLogicalOr || op == OpBitwiseAnd;
  }
  return starts_constant && is_chosen;
}

bool propagate_through_loops(Ir *ir, Function *function) {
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
