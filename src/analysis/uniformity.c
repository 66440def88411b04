/* Divergence spreads from what reads an invocation's own data to all that follows from it. A node's fact is a
 * Uniformity, and is about:
 *
 *   a value          itself
 *   a variable       its contents, at any time
 *   a label          who reaches the block
 *   a terminator     who leaves by which edge
 *   a function       its result, and whom it kills
 *   a function's `callers`, a node made here: who calls it */
#include "analysis/uniformity.h"

#include "analysis/loops.h"
#include "analysis/memory.h"
#include "analysis/reconvergence.h"
#include "ir/attributes.h"
#include "ir/edit.h"
#include "ir/uses.h"

struct Divergence {
  Solver solver;
  bool is_whole_module;
  Marks may_kill; /* functions, and blocks that call one */
  /* For an instruction, what decides who gets there: its label, or a later call that may kill. For a function, its
   * callers' node. For a label, the number of its function's Reconvergence. */
  Marks guards;
  Marks roots; /* only for a whole module, whose chains no pass has joined */
  Vec(Reconvergence) functions;
  Map origins, branches; /* of what diverges within a quad */
};

/* ---- Where divergence starts ---- */

static Uniformity built_in_uniformity(uint32_t built_in) {
  switch (built_in) {
    case BuiltInDrawIndex:
    case BuiltInBaseVertex:
    case BuiltInBaseInstance:
    case BuiltInDeviceIndex:
    case BuiltInNumWorkgroups:
    case BuiltInWorkgroupSize:
    case BuiltInWorkgroupId:
    case BuiltInNumSubgroups: return UNIFORM_IN_DRAW;
    case BuiltInSubgroupId:
    case BuiltInSubgroupSize: return UNIFORM_IN_SUBGROUP;
    case BuiltInFrontFacing:
    case BuiltInPrimitiveId:
    case BuiltInLayer:
    case BuiltInViewportIndex:
    case BuiltInViewIndex: return UNIFORM_IN_QUAD;
    default: return DIVERGENT;
  }
}

/* A quad lies within one primitive, but a subgroup need not. */
static Uniformity input_uniformity(const Ir *ir, Ref input) {
  uint32_t built_in;
  Uniformity uniformity =
      ir_decoration_value(ir, input, DecorationBuiltIn, &built_in) ? built_in_uniformity(built_in) : DIVERGENT;
  bool is_flat =
      ir_has_decoration(ir, input, DecorationFlat) || ir_has_decoration(ir, input, DecorationPerPrimitiveEXT);
  return is_flat && !ir_has_flag(ir, input, NODE_BUILT_IN) ? UNIFORM_IN_QUAD : uniformity;
}

static Uniformity global_uniformity(const Divergence *divergence, Ref variable) {
  const Ir *ir = divergence->solver.ir;
  if (ir_storage_class(ir, variable) == StorageClassInput) return input_uniformity(ir, variable);
  /* Rays that run one shader together may have come to it by different records. */
  if (ir_storage_class(ir, variable) == StorageClassShaderRecordBufferKHR) return DIVERGENT;
  return divergence->is_whole_module || root_is_read_only(ir, variable) ? UNIFORM_IN_DRAW : DIVERGENT;
}

/* ---- Spreading it ---- */

static void widen(Divergence *divergence, Ref node, Uniformity uniformity, DivergenceCause cause);

static DivergenceCause cause_of(const Divergence *divergence, Ref node) {
  return (DivergenceCause){map_get(&divergence->origins, node), map_get(&divergence->branches, node)};
}

static void widen_dependents(Divergence *divergence, Ref branch, Uniformity uniformity, DivergenceCause cause) {
  Ir *ir = divergence->solver.ir;
  Ref block = ir_parent(ir, branch);
  Words dependents = {0};
  take_dependents(ir, &divergence->functions.items[mark_of(divergence->guards, block)], block, uniformity - 1,
                  &dependents);
  vec_each (Ref, label, dependents) widen(divergence, *label, uniformity, cause);
}

/* It recurses once, from a terminator to labels. */
static void widen(Divergence *divergence, Ref node, Uniformity uniformity, DivergenceCause cause) {
  Ir *ir = divergence->solver.ir;
  if (fact_of(&divergence->solver, node) >= uniformity) return;
  set_fact(&divergence->solver, node, uniformity);
  if (uniformity == DIVERGENT) {
    map_put(ir->scratch, &divergence->origins, node, cause.origin);
    if (cause.branch) map_put(ir->scratch, &divergence->branches, node, cause.branch);
  }
  if (ir_is_in_block(ir, node) && !ir_node(ir, node)->next) widen_dependents(divergence, node, uniformity, cause);
}

static void react_to_divergence(Solver *solver, Ref watcher, Ref source) {
  Divergence *divergence = (Divergence *)solver;
  const Ir *ir = solver->ir;
  DivergenceCause cause = cause_of(divergence, source);
  if (op_has(ir_op(ir, watcher), OP_CHOOSES) && branch_selector(ir, watcher) == source) cause.branch = watcher;
  widen(divergence, watcher, (Uniformity)fact_of(solver, source), cause);
}

static void start_at(Divergence *divergence, Ref node, Uniformity uniformity) {
  widen(divergence, node, uniformity, (DivergenceCause){node});
}

/* ---- What follows from what ---- */

static void follow(Divergence *divergence, Ref watcher, Ref source) {
  Solver *solver = &divergence->solver;
  const Ir *ir = solver->ir;
  if (!watcher || !source) return;
  bool is_global_variable = !ir_parent(ir, source) && op_has(ir_op(ir, source), OP_DECLARES);
  if (is_global_variable && !is_marked(solver->cell_of, source))
    start_at(divergence, source, global_uniformity(divergence, source));
  watch_fact(solver, watcher, source);
  if (fact_of(solver, source)) react_to_divergence(solver, watcher, source);
}

/* Invocations that leave a loop on different trips bring different values, though they agreed on each trip. */
static void follow_value(Divergence *divergence, Ref user, Ref value) {
  const Ir *ir = divergence->solver.ir;
  follow(divergence, user, value);
  if (!ir_is_in_block(ir, value)) return;
  for (Ref loop = ir_block(ir, ir_parent(ir, value))->loop;
       loop && !ir_construct_contains(ir, loop, ir_parent(ir, user)); loop = outer_loop(ir, loop))
    follow(divergence, user, loop);
}

static Ref callers_of(const Divergence *divergence, Ref inst) {
  const Ir *ir = divergence->solver.ir;
  return mark_of(divergence->guards, ir_parent(ir, ir_parent(ir, inst)));
}

static Ref root_of_pointer(const Divergence *divergence, Ref pointer) {
  const Ir *ir = divergence->solver.ir;
  return divergence->is_whole_module ? remembered_root(ir, divergence->roots, pointer) : pointer_root(ir, pointer);
}

/* A write that only some invocations make leaves them with different contents. */
static void link_write(Divergence *divergence, Ref inst, Ref pointer) {
  const Ir *ir = divergence->solver.ir;
  Ref root = root_of_pointer(divergence, pointer);
  if (root_is_read_only(ir, root)) return;
  follow(divergence, inst, mark_of(divergence->guards, inst));
  if (!is_local_variable(ir, root)) follow(divergence, inst, callers_of(divergence, inst));
  if (!ir_parent(ir, root)) follow(divergence, inst, root);
  follow(divergence, root, inst);
}

static void link_call(Divergence *divergence, Ref call) {
  const Ir *ir = divergence->solver.ir;
  Ref callee = call_callee(ir, call), callers = mark_of(divergence->guards, callee);
  follow(divergence, call, callee);
  follow(divergence, callers, mark_of(divergence->guards, call));
  follow(divergence, callers, callers_of(divergence, call));
  Span arguments = call_arguments(ir, call);
  for (uint32_t i = 0; i < arguments.count; i++) {
    Ref parameter = ir_function(ir, callee)->parameters.items[i];
    follow(divergence, parameter, arguments.items[i]);
    Ref root = root_of_pointer(divergence, arguments.items[i]);
    if (ir_pointee(ir, parameter) && !root_is_read_only(ir, root)) follow(divergence, root, parameter);
  }
  if (!mark_of(divergence->may_kill, callee)) return;
  follow(divergence, call, mark_of(divergence->guards, call));
  follow(divergence, ir_parent(ir, ir_parent(ir, call)), call);
}

static bool is_kill(uint32_t op) { return op == OpKill || op == OpTerminateInvocation; }

static void link_operands(Divergence *divergence, Ref inst, uint32_t traits) {
  const Ir *ir = divergence->solver.ir;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (ir_op(ir, arg) != OpLabel) {
      follow_value(divergence, inst, arg);
    } else if (ir_op(ir, inst) == OpPhi) {
      follow(divergence, inst, ir_terminator(ir, arg));
    }
    if (!ir_is_pointer_type(ir, ir_type(ir, arg))) continue;
    if (traits & OP_CLOBBERS || (traits & OP_WRITES && !i)) {
      link_write(divergence, inst, arg);
    } else if (!(traits & (OP_READS | OP_QUAD)) && !op_extends_pointer(ir_op(ir, inst)) &&
               is_local_variable(ir, root_of_pointer(divergence, arg))) {
      /* Its address is passed on, so there may be writes that do not show. */
      start_at(divergence, root_of_pointer(divergence, arg), DIVERGENT);
    }
  }
}

static void link_inst(Divergence *divergence, Ref inst) {
  const Ir *ir = divergence->solver.ir;
  uint32_t op = ir_op(ir, inst), traits = row_traits(ir_row(ir, inst));
  if (op == OpFunctionCall && divergence->is_whole_module) {
    link_call(divergence, inst);
    return;
  }
  if (traits & OP_UNITES || (traits & OP_REDUCES && group_operation(ir, inst) == GroupOperationReduce)) {
    start_at(divergence, inst, UNIFORM_IN_SUBGROUP);
    return;
  }
  if (traits & OP_UNITES_QUAD) {
    start_at(divergence, inst, UNIFORM_IN_QUAD);
    return;
  }
  /* What is behind a pointer that was loaded or computed may be written at any time. */
  bool reads_unseen =
      traits & OP_READS && !(traits & OP_DECLARES) && !divergence->is_whole_module &&
      (op != OpLoad || !op_has(ir_op(ir, root_of_pointer(divergence, load_pointer(ir, inst))), OP_DECLARES));
  if (traits & OP_VARIES || op == OpFunctionCall || reads_unseen) start_at(divergence, inst, DIVERGENT);
  link_operands(divergence, inst, traits);
  if (!ir_node(ir, inst)->next) follow(divergence, inst, mark_of(divergence->guards, inst));
  if (op == OpReturnValue || is_kill(op)) follow(divergence, ir_parent(ir, ir_parent(ir, inst)), inst);
}

/* Takes callees before their callers. */
static void prepare_function(Divergence *divergence, Function *function) {
  Ir *ir = divergence->solver.ir;
  require_cfg(ir, function);
  if (divergence->is_whole_module) set_mark(divergence->guards, function->ref, ir_make(ir, OpNop, 0, NONE, NONE));
  vec_each (Ref, block, function->blocks) {
    Ref guard = *block;
    set_mark(divergence->guards, *block, divergence->functions.count);
    ir_each_inst (ir, inst, *block) {
      set_mark(divergence->guards, inst, guard);
      bool calls_kill = ir_op(ir, inst) == OpFunctionCall && mark_of(divergence->may_kill, call_callee(ir, inst));
      if (calls_kill) guard = inst;
      if (!calls_kill && !is_kill(ir_op(ir, inst))) continue;
      set_mark(divergence->may_kill, *block, true);
      set_mark(divergence->may_kill, function->ref, true);
    }
  }
  Reconvergence reconvergence = find_reconvergence(ir, function, divergence->may_kill, DIVERGENT);
  vec_push(ir->scratch, divergence->functions, reconvergence);
}

static Divergence *analyze_functions(Ir *ir, Span functions, bool is_whole_module) {
  Divergence *divergence = arena_new(ir->scratch, Divergence);
  divergence->solver = begin_solving(ir, react_to_divergence);
  divergence->is_whole_module = is_whole_module;
  divergence->may_kill = ir_new_marks(ir);
  divergence->guards = ir_new_marks(ir);
  if (is_whole_module) divergence->roots = ir_new_marks(ir);
  for (uint32_t i = 0; i < functions.count; i++) prepare_function(divergence, ir_function(ir, functions.items[i]));
  for (uint32_t i = 0; i < functions.count; i++) {
    const Function *function = ir_function(ir, functions.items[i]);
    for (uint32_t at = 0; !is_whole_module && at < function->parameters.count; at++)
      start_at(divergence, function->parameters.items[at], DIVERGENT);
    ir_each_inst_of (ir, inst, function) link_inst(divergence, inst);
  }
  settle_facts(&divergence->solver);
  return divergence;
}

const Divergence *find_divergence(Ir *ir) {
  return analyze_functions(ir, span_of(ir_call_order(ir, ir->scratch, span_of(ir->functions))), true);
}

DivergenceCause control_divergence(const Divergence *divergence, Ref inst) {
  DivergenceCause cause = cause_of(divergence, mark_of(divergence->guards, inst));
  return cause.origin ? cause : cause_of(divergence, callers_of(divergence, inst));
}

/* ---- One function ---- */

/* The map holds how far each value is from DIVERGENT, so that one which it lacks diverges. */
static void require_uniformity(Ir *ir, Function *function) {
  if (function->valid_analyses & ANALYSIS_UNIFORMITY) return;
  Scratch scratch = begin_scratch(ir);
  const Solver *solver = &analyze_functions(ir, LIST(function->ref), false)->solver;
  Map *map = &function->uniformity;
  if (map->count) memset(map->slots, 0, map->capacity * sizeof *map->slots);
  map->count = 0;
  ir_each_inst_of (ir, inst, function)
    if (fact_of(solver, inst) != DIVERGENT) map_put(ir->arena, map, inst, DIVERGENT - fact_of(solver, inst));
  end_scratch(ir, scratch);
  function->valid_analyses |= ANALYSIS_UNIFORMITY;
}

Uniformity uniformity_of(Ir *ir, Function *function, Ref value) {
  if (!ir_parent(ir, value)) return UNIFORM_IN_DRAW;
  require_uniformity(ir, function);
  return (Uniformity)(DIVERGENT - map_get(&function->uniformity, value));
}

bool kept_uniformity_holds(Ir *ir, Function *function) {
  if (!(function->valid_analyses & ANALYSIS_UNIFORMITY)) return true;
  Scratch scratch = begin_scratch(ir);
  const Solver *fresh = &analyze_functions(ir, LIST(function->ref), false)->solver;
  bool holds = true;
  ir_each_inst_of (ir, inst, function) holds &= uniformity_of(ir, function, inst) >= fact_of(fresh, inst);
  end_scratch(ir, scratch);
  return holds;
}
