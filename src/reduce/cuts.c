#include "reduce/cuts.h"

#include "opt/components.h"
#include "transform/module/module.h"

static void add_site(Cutter *cutter, uint32_t site) { vec_push(cutter->ir->scratch, cutter->sites, site); }
static void remove_node(Cutter *cutter, Ref ref) { ir_remove(cutter->ir, ref); }

/* ---- The module ---- */

static void find_entry_points(Cutter *cutter) {
  ir_each (cutter->ir, entry_point, cutter->ir->entry_points) add_site(cutter, entry_point);
}

static void find_modes(Cutter *cutter) {
  ir_each (cutter->ir, mode, cutter->ir->modes) add_site(cutter, mode);
}

static void remove_entry_point(Cutter *cutter, Ref entry_point) {
  Ir *ir = cutter->ir;
  ir_remove(ir, entry_point);
  ir_each (ir, other, ir->entry_points)
    if (entry_point_function(ir, other) == entry_point_function(ir, entry_point)) return;
  ir_each (ir, mode, ir->modes)
    if (mode_function(ir, mode) == entry_point_function(ir, entry_point)) ir_remove(ir, mode);
}

static void find_unused_functions(Cutter *cutter) {
  ir_each (cutter->ir, function, cutter->ir->functions)
    if (!cutter->is_used[function]) add_site(cutter, function);
}

static void find_unused_globals(Cutter *cutter) {
  ir_each (cutter->ir, global, cutter->ir->globals)
    if (!cutter->is_used[global]) add_site(cutter, global);
}

static void find_attributes(Cutter *cutter) {
  Ir *ir = cutter->ir;
  for (Ref ref = 1; ref < ir->node_count; ref++) {
    if (ir_is_dead(ir, ref)) continue;
    if (ir_has_flag(ir, ref, NODE_DECORATION_FLAGS)) add_site(cutter, ref);
    ir_each_attribute (ir, attribute, ref) add_site(cutter, attribute);
  }
}

static void remove_attribute(Cutter *cutter, Ref site) {
  if (ir_has_flag(cutter->ir, site, NODE_DECORATION_FLAGS)) {
    ir_node(cutter->ir, site)->flags &= ~NODE_DECORATION_FLAGS;
  } else {
    ir_detach(cutter->ir, site);
  }
}

static void find_capabilities(Cutter *cutter) {
  for (uint32_t i = 0; i < cutter->ir->capabilities.count; i++) add_site(cutter, i);
}

static void find_extensions(Cutter *cutter) {
  for (uint32_t i = 0; i < cutter->ir->extensions.count; i++) add_site(cutter, i);
}

/* Sites are applied from the last to the first, so the item that fills the gap has had its turn. */
static void remove_capability(Cutter *cutter, uint32_t at) {
  uint32_t last = vec_pop(cutter->ir->capabilities);
  cutter->ir->capabilities.items[at] = last;
}
static void remove_extension(Cutter *cutter, uint32_t at) {
  const char *last = vec_pop(cutter->ir->extensions);
  cutter->ir->extensions.items[at] = last;
}

/* ---- Control flow ---- */

static void find_bodies(Cutter *cutter) {
  ir_each (cutter->ir, function, cutter->functions) add_site(cutter, function);
}

static void empty_body(Cutter *cutter, Ref ref) {
  Ir *ir = cutter->ir;
  Function *function = ir_function(ir, ref);
  ir_each (ir, block, function->blocks) ir_remove_block(ir, block);
  function->blocks.count = 0;
  Cursor cursor = ir_at_end(ir, ir_add_block(ir, function));
  if (ir_op(ir, ir_type(ir, ref)) == OpTypeVoid) {
    ir_emit(&cursor, OpReturn, 0, NONE, NONE);
  } else if (ir_type_allows_constant(ir, ir_type(ir, ref))) {
    ir_emit(&cursor, OpReturnValue, 0, LIST(ir_null(ir, ir_type(ir, ref))), NONE);
  } else {
    ir_emit(&cursor, OpUnreachable, 0, NONE, NONE);
  }
}

static void clean_body(Ir *ir, Ref function, FunctionPass *pass) {
  run_on(ir, ir_function(ir, function), tidy_cfg);
  run_on(ir, ir_function(ir, function), pass);
}

static void join_body(Cutter *cutter, Ref function) { clean_body(cutter->ir, function, join_blocks); }
static void sweep_body(Cutter *cutter, Ref function) { clean_body(cutter->ir, function, sweep); }

static void find_blocks(Cutter *cutter, bool (*suits)(const Ir *ir, Ref block)) {
  Ir *ir = cutter->ir;
  ir_each (ir, function, cutter->functions) {
    require_cfg(ir, ir_function(ir, function));
    ir_each (ir, block, ir_function(ir, function)->blocks)
      if (ir_block(ir, block)->reachable && suits(ir, block)) add_site(cutter, block);
  }
}

/* A structured loop cannot simply lose its back edge. */
static bool is_choice(const Ir *ir, Ref block) {
  Span targets = ir_successors(ir, block);
  for (uint32_t i = 0; i < targets.count && ir_is_structured(ir); i++)
    if (ir_block(ir, targets.items[i])->order <= ir_block(ir, block)->order) return false;
  return targets.count > 1;
}

static bool is_repeating_loop(const Ir *ir, Ref block) {
  return ir_is_loop(ir, block) && ir_loop_latch(ir, block) && ir_block(ir, ir_loop_latch(ir, block))->reachable;
}

static void find_choices(Cutter *cutter) { find_blocks(cutter, is_choice); }
static void find_loops(Cutter *cutter) { find_blocks(cutter, is_repeating_loop); }

/* A loop keeps its only break: a candidate that never ends wastes the caller's time. */
static void take_way(Ir *ir, Ref block, Ref target) {
  Ref loop = ir_block(ir, block)->loop, merge = loop ? ir_block(ir, loop)->merge : 0;
  bool is_only_break = merge && ir_block(ir, merge)->pred_count == 1 && ir_block(ir, merge)->preds[0] == block;
  if (!is_only_break || target == merge) ir_set_branch(ir, block, target);
}

static void take_first_way(Cutter *cutter, Ref block) {
  take_way(cutter->ir, block, ir_successors(cutter->ir, block).items[0]);
}

static void take_last_way(Cutter *cutter, Ref block) {
  Span targets = ir_successors(cutter->ir, block);
  take_way(cutter->ir, block, targets.items[targets.count - 1]);
}

/* Cases go from the end, so that in time each is the last way. */
static void drop_last_case(Cutter *cutter, Ref block) {
  Ir *ir = cutter->ir;
  Ref branch = ir_terminator(ir, block);
  Span args = ir_args(ir, branch), values = ir_literals(ir, branch);
  values.count -= values.count / switch_cases(ir, branch).count;
  args.count--;
  ir_rewrite(ir, branch, OpSwitch, args, values);
}

static bool has_cases(const Ir *ir, Ref block) {
  return ir_op(ir, ir_terminator(ir, block)) == OpSwitch && ir_successors(ir, block).count > 1;
}
static void find_switches(Cutter *cutter) { find_blocks(cutter, has_cases); }

static void run_loop_once(Cutter *cutter, Ref header) {
  Ir *ir = cutter->ir;
  Ref latch = ir_loop_latch(ir, header), merge = ir_block(ir, header)->merge;
  ir_each_phi (ir, phi, merge)
    if (!ir_phi_value(ir, phi, latch)) ir_phi_append(ir, phi, ir_undef(ir, ir_type(ir, phi)), latch);
  ir_rewrite(ir, ir_terminator(ir, latch), OpBranchConditional, LIST(ir_bool(ir, false), header, merge), NONE);
  forget_analyses(ir_function_of_block(ir, header));
}

/* ---- Instructions ---- */

static void find_code(Cutter *cutter, bool (*suits)(const Cutter *cutter, Ref inst)) {
  Ir *ir = cutter->ir;
  ir_each (ir, function, cutter->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      if (inst != ir_terminator(ir, ir_parent(ir, inst)) && suits(cutter, inst)) add_site(cutter, inst);
}

static bool is_unused(const Cutter *cutter, Ref inst) { return !cutter->is_used[inst]; }

static bool can_go(const Cutter *cutter, Ref inst) {
  return is_unused(cutter, inst) || ir_type_allows_constant(cutter->ir, ir_type(cutter->ir, inst));
}

/* An operand that can stand for the instruction, or 0. */
static Ref stand_in(const Ir *ir, Ref inst) {
  for (uint32_t i = 0; i < ir_arg_count(ir, inst) && ir_op(ir, inst) != OpPhi; i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (ir_type(ir, arg) == ir_type(ir, inst) && ir_op(ir, arg) != OpFunction && ir_parent(ir, arg)) return arg;
  }
  return 0;
}

static bool has_stand_in(const Cutter *cutter, Ref inst) {
  return !is_unused(cutter, inst) && stand_in(cutter->ir, inst);
}

static void find_removable_code(Cutter *cutter) { find_code(cutter, can_go); }
static void find_bypassable_code(Cutter *cutter) { find_code(cutter, has_stand_in); }

static void remove_code(Cutter *cutter, Ref inst) {
  if (is_unused(cutter, inst)) {
    ir_remove(cutter->ir, inst);
  } else {
    ir_replace(cutter->ir, inst, ir_null(cutter->ir, ir_type(cutter->ir, inst)));
  }
}

static void bypass_code(Cutter *cutter, Ref inst) { ir_replace(cutter->ir, inst, stand_in(cutter->ir, inst)); }

static const Cut cuts[] = {
    {.pass = strip_debug, .is_sure = true},
    {find_entry_points, remove_entry_point},
    {find_bodies, empty_body, .is_local = true},
    {.pass = prune, .is_sure = true},
    {find_unused_functions, remove_node},
    {find_loops, run_loop_once, .is_local = true},
    {find_choices, take_last_way, .is_local = true, .is_sure = true},
    {find_choices, take_first_way, .is_local = true, .is_sure = true},
    {find_switches, drop_last_case, .is_local = true},
    {find_bodies, sweep_body, .is_local = true, .is_sure = true},
    {find_removable_code, remove_code, .is_local = true},
    {find_bypassable_code, bypass_code, .is_local = true},
    {find_bodies, join_body, .is_local = true, .is_sure = true},
    {.pass = prune, .is_sure = true},
    {.pass = drop_dead_members, .is_sure = true},
    {find_unused_globals, remove_node},
    {find_attributes, remove_attribute},
    {find_modes, remove_node},
    {find_capabilities, remove_capability},
    {find_extensions, remove_extension},
};

const Cut *cut_at(uint64_t number) { return number < COUNT_OF(cuts) ? &cuts[number] : NULL; }
