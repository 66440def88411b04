/* --legalize-hlsl. Most of what a front end leaves illegal goes away once calls are inlined and locals are promoted, so
 * the recipe does that first, and then runs a step for each thing that can be left. */
#include "analysis/memory.h"
#include "ir/uses.h"
#include "legalize/choice.h"
#include "legalize/legalize.h"
#include "opt/loops.h"

/* Each round settles one level of handles that are derived from chosen ones and then chosen among. */
enum { MAX_ROUNDS = 16 };

static bool settle_choices(Ir *ir, Function *function) {
  Candidates candidates = {0};
  if (run_on(ir, function, spill_choices)) {
    run_on(ir, function, simplify);
    run_on(ir, function, narrow_descriptor_loads);
    run_on(ir, function, sweep);
  }
  run_on(ir, function, spill_selects);
  require_cfg(ir, function);
  if (!issue_tickets(ir, function, &candidates)) return false;
  run_on(ir, function, split_aggregates);
  run_on(ir, function, promote_variables);
  require_cfg(ir, function);
  redeem_tickets(ir, function, &candidates);
  run_on(ir, function, fix_pointer_types);
  run_on(ir, function, sweep);
  return true;
}

static bool resolve_choices(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  uint32_t rounds = 0;
  while (rounds < MAX_ROUNDS && run_on(ir, function, has_choices) && run_on(ir, function, settle_choices)) rounds++;
  /* A select of handles that no round has settled ends in a refusal, and is no fault for the verifier to find. */
  if (rounds && run_on(ir, function, has_choices)) ir->had_opaque_choice = true;
  return (run_on(ir, function, restore_texel_pointers) && run_on(ir, function, sweep)) || rounds;
}

static bool holds_for_any_function(Ir *ir, FunctionPass *test) {
  ir_each (ir, function, ir->functions)
    if (run_on(ir, ir_function(ir, function), test)) return true;
  return false;
}

static bool has_private_handles(Ir *ir) {
  Handles handles = begin_handles(ir);
  ir_each (ir, global, ir->globals)
    if (ir_op(ir, global) == OpVariable && ir_storage_class(ir, global) == StorageClassPrivate &&
        holds_handle(&handles, ir_pointee(ir, global)))
      return true;
  return false;
}

static bool is_passed(const Ir *ir, Ref inst, Ref variable) {
  for (uint32_t i = CALL_ARGUMENTS; i < ir_arg_count(ir, inst); i++)
    if (pointer_root(ir, ir_arg(ir, inst, i)) == variable) return true;
  return false;
}

static _Noreturn void refuse_store(Ir *ir, const Function *function, Ref store) {
  Ref variable = pointer_root(ir, store_pointer(ir, store));
  if (!is_local_variable(ir, variable))
    refuse_variable(ir, variable, store, "it holds a resource, but is not local to one function");
  ir_each_inst_of (ir, inst, function)
    if (ir_op(ir, inst) == OpFunctionCall && is_passed(ir, inst, variable))
      refuse_variable(ir, variable, inst, "it is passed to a function that cannot be inlined");
  refuse_variable(ir, variable, store, "the resource that it holds cannot be traced to descriptors");
}

static bool refuse_stored_handles(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Handles handles = begin_handles(ir);
  ir_each_inst_of (ir, inst, function)
    if (ir_op(ir, inst) == OpStore && holds_handle(&handles, ir_type(ir, store_value(ir, inst))))
      refuse_store(ir, function, inst);
  return false;
}

bool fix_derived_types(Ir *ir, Function *function) {
  bool changed = fix_pointer_types(ir, function);
  return fix_image_types(ir, function) || changed;
}

static bool inline_to_legalize(Ir *ir) { return inline_calls(ir, INLINE_TO_LEGALIZE); }

static void resolve_at_compile_time(Ir *ir) {
  run_pass(ir, "inline", inline_to_legalize);
  run_pass(ir, "prune functions", prune_functions);
  run_pass(ir, "localize", localize_privates);
  run_on_functions(ir, "fix pointers", fix_pointer_types);
  run_on_functions(ir, "load interpolants", load_copied_interpolants);
  reduce_to_values(ir, unroll_marked_loops);
  if (run_on_functions(ir, "mark loops", mark_loops_that_feed_offsets)) reduce_to_values(ir, unroll_marked_loops);
  if (run_on_functions(ir, "pick interpolants", pick_indexed_interpolants)) reduce_to_values(ir, unroll_marked_loops);
  run_pass(ir, "drop layouts", drop_private_layouts);
  run_on_functions(ir, "fix pointers", fix_pointer_types);
  run_on_functions(ir, "narrow loads", narrow_descriptor_loads);
  run_on_functions(ir, "sweep", sweep);
}

static bool has_run_time_resources(Ir *ir) {
  return holds_for_any_function(ir, has_choices) || has_private_handles(ir);
}

/* First for the functions that take resources. A Private variable becomes local only once all that use it are inlined,
 * and what else is illegal may have come through any number of calls. */
static void inline_against_hints(Ir *ir) {
  if (has_run_time_resources(ir) && allow_inlining(ir, has_private_handles(ir))) resolve_at_compile_time(ir);
  if (holds_for_any_function(ir, is_kept_illegal_by_calls) && allow_inlining(ir, true)) resolve_at_compile_time(ir);
}

static void mark_non_uniform_accesses(Ir *ir) {
  run_on_functions(ir, "mark indexes", mark_derived_indexes);
  run_on_functions(ir, "spread NonUniform", spread_non_uniform);
}

/* DXC lists what a helper function declares, such as a ray's payload, under whichever entry point it emitted last. */
static bool correct_interfaces(Ir *ir) {
  bool preserves =
      job_option(ir->job, SPRY_OPTION_PRESERVE_INTERFACE) || job_option(ir->job, SPRY_OPTION_PRESERVE_BINDINGS);
  ir_update_interfaces(ir, preserves ? LIST_ALL_UNUSED : LIST_UNUSED_OUTPUTS);
  return true;
}

bool legalize(Ir *ir) {
  Map homes = find_homes_of_names(ir);
  run_pass(ir, "prune functions", prune_functions);
  run_on_functions(ir, "tidy", tidy_cfg);
  resolve_at_compile_time(ir);
  if (has_dont_inline(ir)) inline_against_hints(ir);
  if (has_run_time_resources(ir)) {
    mark_non_uniform_accesses(ir); /* a ticket takes the mark from the access chain, and not from its index */
    run_on_functions(ir, "resolve choices", resolve_choices);
    reduce_to_values(ir, unroll_marked_loops);
  }
  run_on_functions(ir, "sweep", sweep);
  run_on_functions(ir, "join ray queries", join_ray_queries);
  run_on_functions(ir, "select", make_selects);
  run_on_functions(ir, "fix interpolants", fix_interpolants);
  run_on_functions(ir, "fix types", fix_derived_types);
  clean_up(ir);
  /* What a library's functions are given is known only once it is linked. */
  if (!ir_has_capability(ir, CapabilityLinkage)) run_on_functions(ir, "check", refuse_stored_handles);
  if (run_pass(ir, "flatten descriptor arrays", flatten_descriptor_arrays)) run_pass(ir, "prune", prune);
  mark_non_uniform_accesses(ir);
  run_pass(ir, "correct interfaces", correct_interfaces);
  run_pass(ir, "place interlocks", place_interlocks);
  run_pass(ir, "fix extended opcodes", fix_extended_opcodes);
  drop_inlined_names(ir, &homes);
  return true;
}

static bool has_variables_for_pointers(Ir *ir) {
  Handles handles = begin_handles(ir);
  ir_each (ir, type, ir->globals) {
    Ref held = ir_op(ir, type) == OpTypePointer ? pointer_type_pointee(ir, type) : 0;
    if (ir_has_flag(ir, held, TYPE_LOGICAL_POINTER) && holds_handle(&handles, held)) return true;
  }
  return false;
}

static bool complete_interfaces(Ir *ir) {
  ir_update_interfaces(ir, LIST_ALL_UNUSED);
  return true;
}

/* None of this changes a valid module. */
static void repair(Ir *ir) {
  const Job *job = ir->job;
  bool may_be_illegal =
      job_option(job, SPRY_OPTION_SKIP_VALIDATION) || job_option(job, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION);
  if (!may_be_illegal || !ir_is_structured(ir) || ir_has_capability(ir, CapabilityLinkage)) return;
  if (has_variables_for_pointers(ir) ||
      (ir_has_capability(ir, CapabilityInterpolationFunction) && holds_for_any_function(ir, has_stray_interpolants)))
    legalize(ir);
  else if (ir->entry_points.count > 1 && ir_has_capability(ir, CapabilityRayTracingKHR))
    run_pass(ir, "complete interfaces", complete_interfaces);
}

bool repair_and_optimize_for_speed(Ir *ir) {
  repair(ir);
  return optimize_for_speed(ir);
}

bool repair_and_optimize_for_size(Ir *ir) {
  repair(ir);
  return optimize_for_size(ir);
}

static bool chooses_resources(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Handles handles = begin_handles(ir);
  ir_each_inst_of (ir, inst, function) {
    uint32_t op = ir_op(ir, inst);
    Ref type = ir_type(ir, op == OpStore ? store_value(ir, inst) : op == OpPhi || op == OpSelect ? inst : 0);
    if (ir_has_flag(ir, type, TYPE_OPAQUE) && (holds_handle(&handles, type) || ir_op(ir, type) == OpTypeRayQueryKHR))
      return true;
  }
  return false;
}

bool finish_legalizing(Ir *ir) {
  return ir_is_structured(ir) && !ir_has_capability(ir, CapabilityLinkage) &&
         holds_for_any_function(ir, chooses_resources) && legalize(ir);
}
