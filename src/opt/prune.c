/* Removes the functions and globals that nothing live leads to. */
#include "ir/uses.h"
#include "opt/passes.h"

typedef struct Pruner {
  Ir *ir;
  Words work;
  uint32_t last_place;
  Marks live;
} Pruner;

/* What stays though nothing uses it. */
enum { KEEP_OUTPUTS = 1, KEEP_INTERFACES = 2, KEEP_FUNCTIONS = 4, KEEP_VARIABLES = 8 };

static bool is_exported(const Ir *ir, Ref ref) {
  Ref linkage = ir->has_linkage ? ir_find_decoration(ir, ref, NO_MEMBER, DecorationLinkageAttributes) : 0;
  return linkage && ir_literal(ir, linkage, ir_literals(ir, linkage).count - 1) != LinkageTypeImport;
}

static bool is_variable(uint32_t op) { return op == OpVariable || op == OpUntypedVariableKHR; }

bool prune_functions(Ir *ir) {
  uint32_t count = 0;
  ir_each (ir, function, ir->functions) count++;
  if (count == 1 && ir->entry_points.count) return false;
  Words roots = {0};
  ir_each (ir, entry_point, ir->entry_points) vec_push(ir->scratch, roots, ir_arg(ir, entry_point, 0));
  ir_each (ir, function, ir->functions)
    if (is_exported(ir, function)) vec_push(ir->scratch, roots, function);
  ir_each (ir, global, ir->globals) {
    if (set_is_debug_info(ir_set_of(ir, global))) continue;
    for (uint32_t i = 0; i < ir_arg_count(ir, global); i++)
      if (ir_op(ir, ir_arg(ir, global, i)) == OpFunction && !ir_is_dead(ir, ir_arg(ir, global, i)))
        vec_push(ir->scratch, roots, ir_arg(ir, global, i));
  }
  Words reached = ir_call_order(ir, ir->scratch, span_of(roots));
  Marks live = ir_new_marks(ir);
  vec_each (Ref, function, reached) set_mark(live, *function, true);
  bool changed = false;
  ir_each (ir, function, ir->functions) {
    if (mark_of(live, function)) continue;
    ir_remove(ir, function);
    changed = true;
  }
  return changed;
}

static inline void keep(Pruner *pruner, Ref ref) {
  Ir *ir = pruner->ir;
  Node *node = ir_node(ir, ref);
  /* One test, since which of these holds is hard to predict. The node "none" is marked. */
  if (node->parent | is_marked(pruner->live, ref) | (node->flags & NODE_DEAD)) return;
  set_mark(pruner->live, ref, 1);
  vec_push(ir->scratch, pruner->work, ref);
}

/* Debug information keeps no variable or function alive. */
static ALWAYS_INLINE void keep_operands(Pruner *pruner, const Node *node, bool is_debug) {
  const Ir *ir = pruner->ir;
  keep(pruner, node->type);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    Ref arg = node_arg(ir, node, i);
    if (!is_debug || (!is_variable(ir_op(ir, arg)) && ir_op(ir, arg) != OpFunction)) keep(pruner, arg);
  }
}

static void keep_riders(Pruner *pruner, Ref ref) {
  const Ir *ir = pruner->ir;
  const Node *node = ir_node(ir, ref);
  if (node->flags & NODE_DECORATED && ir->has_attribute_args)
    ir_each_attribute (ir, attribute, ref)
      if (ir_arg_count(ir, attribute)) keep_operands(pruner, ir_node(ir, attribute), false);
  if (node->op == OpExtInstImport || node->place == pruner->last_place) return;
  Place place = ir_place(ir, ref);
  pruner->last_place = node->place;
  keep(pruner, place.line);
  keep(pruner, place.debug_line);
  keep(pruner, place.scope);
  keep(pruner, place.inlined_at);
}

static void keep_record(Pruner *pruner, Ref record) {
  if (!record || ir_is_dead(pruner->ir, record)) return;
  keep_operands(pruner, ir_node(pruner->ir, record), true);
  keep_riders(pruner, record);
}

static void keep_function(Pruner *pruner, const Function *function) {
  const Ir *ir = pruner->ir;
  keep(pruner, function->signature);
  keep_record(pruner, function->definition);
  vec_each (Ref, parameter, function->parameters) keep(pruner, ir_type(ir, *parameter));
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      const Node *node = ir_node(ir, inst);
      keep_operands(pruner, node, false);
      if (node->op >= OP_GLSL) keep(pruner, ir->imports[SET_GLSL]);
      if (node->place || ir->has_attribute_args) keep_riders(pruner, inst);
      ir_each_record (ir, record, inst) keep_record(pruner, record);
    }
  }
}

static bool variable_is_root(const Ir *ir, Ref variable) {
  uint32_t storage_class = ir_storage_class(ir, variable);
  /* OpTraceNV and OpExecuteCallableNV find these by their locations. */
  if (storage_class == StorageClassRayPayloadKHR || storage_class == StorageClassCallableDataKHR ||
      storage_class == StorageClassIncomingRayPayloadKHR || storage_class == StorageClassIncomingCallableDataKHR)
    return ir_has_capability(ir, CapabilityRayTracingNV);
  return is_exported(ir, variable) || (job_option(ir->job, SPRY_OPTION_PRESERVE_BINDINGS) &&
                                       (ir_has_decoration(ir, variable, DecorationBinding) ||
                                        ir_has_decoration(ir, variable, DecorationDescriptorSet)));
}

static bool global_is_root(const Ir *ir, Ref ref, bool keeps_variables) {
  const Node *node = ir_node(ir, ref);
  if (node->flags & NODE_TYPE) return false;
  if (is_variable(node->op)) return keeps_variables || variable_is_root(ir, ref);
  if (opcode_is_constant(node->op))
    return node->flags & NODE_DECORATED &&
           (ir_has_decoration(ir, ref, DecorationBuiltIn) ||
            (job_option(ir->job, SPRY_OPTION_PRESERVE_SPEC_CONSTANTS) && ir_has_decoration(ir, ref, DecorationSpecId)));
  if (ir_is_extended(ir, ref)) return node->id || !set_is_debug_info(ir_set_of(ir, ref));
  return node->op != OpUndef && node->op != OpExtInstImport;
}

/* An input that merely is there can turn on shading per sample. */
static bool stays_in_interface(const Ir *ir, Ref variable, uint32_t keeps) {
  uint32_t storage_class = ir_storage_class(ir, variable), built_in;
  if (keeps & KEEP_INTERFACES || job_option(ir->job, SPRY_OPTION_PRESERVE_INTERFACE)) return true;
  if (storage_class != StorageClassInput) return keeps & KEEP_OUTPUTS && storage_class == StorageClassOutput;
  if (ir_decoration_value(ir, variable, DecorationBuiltIn, &built_in))
    return built_in == BuiltInSampleId || built_in == BuiltInSamplePosition;
  return ir_has_decoration(ir, variable, DecorationSample);
}

static bool prune_globals(Ir *ir, uint32_t keeps) {
  Pruner pruner = {ir};
  pruner.live = ir_new_marks(ir);
  set_mark(pruner.live, 0, 1);
  vec_reserve(ir->scratch, pruner.work, 128);
  ir_each (ir, entry_point, ir->entry_points) {
    for (uint32_t i = 0; i < ir_arg_count(ir, entry_point); i++)
      if (!i || stays_in_interface(ir, ir_arg(ir, entry_point, i), keeps)) keep(&pruner, ir_arg(ir, entry_point, i));
  }
  ir_each (ir, mode, ir->modes) keep_operands(&pruner, ir_node(ir, mode), false);
  ir_each (ir, function, ir->functions)
    if (keeps & KEEP_FUNCTIONS || is_exported(ir, function)) keep(&pruner, function);
  ir_each (ir, global, ir->globals)
    if (global_is_root(ir, global, keeps & KEEP_VARIABLES)) keep(&pruner, global);
  while (pruner.work.count) {
    Ref ref = vec_pop(pruner.work);
    const Node *node = ir_node(ir, ref);
    keep_operands(&pruner, node, set_is_debug_info(ir_set_of(ir, ref)));
    if (node->place || ir->has_attribute_args) keep_riders(&pruner, ref);
    if (node->op == OpFunction) keep_function(&pruner, node->function);
  }
  bool changed = false;
  for (int list = 0; list < 2; list++) {
    Words *refs = list ? &ir->functions : &ir->globals;
    uint32_t kept = 0;
    ir_each (ir, ref, *refs) {
      if (mark_of(pruner.live, ref)) {
        refs->items[kept++] = ref;
      } else {
        ir_remove(ir, ref);
        changed = true;
      }
    }
    refs->count = kept;
  }
  return changed;
}

bool prune(Ir *ir) { return prune_globals(ir, KEEP_OUTPUTS); }
bool prune_variables(Ir *ir) { return prune_globals(ir, KEEP_INTERFACES | KEEP_FUNCTIONS); }
bool prune_constants(Ir *ir) { return prune_globals(ir, KEEP_INTERFACES | KEEP_FUNCTIONS | KEEP_VARIABLES); }
bool prune_with_outputs(Ir *ir) { return prune_globals(ir, 0); }
