/* Removes the functions and globals that nothing live leads to.
 *
 * What is live starts from the entry points, their outputs and modes, and all that is used though no instruction shows
 * it: see ir/implications.h. Names, decorations and debug information keep nothing alive that has any effect. */
#include "ir/implications.h"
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

bool prune_functions(Ir *ir) {
  uint32_t count = 0;
  ir_each (ir, function, ir->functions) count++;
  if (count == 1 && ir->entry_points.count) return false;
  Words roots = {0};
  ir_each (ir, entry_point, ir->entry_points) vec_push(ir->scratch, roots, entry_point_function(ir, entry_point));
  ir_each (ir, function, ir->functions)
    if (ir_has_hidden_use(ir, function)) vec_push(ir->scratch, roots, function);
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
    if (!is_debug || (!op_has(ir_op(ir, arg), OP_DECLARES) && ir_op(ir, arg) != OpFunction)) keep(pruner, arg);
  }
}

static void keep_riders(Pruner *pruner, Ref ref) {
  const Ir *ir = pruner->ir;
  const Node *node = ir_node(ir, ref);
  if (node->flags & NODE_DECORATED && ir->has_attribute_args)
    ir_each_attribute (ir, attribute, ref)
      if (ir_arg_count(ir, attribute) &&
          !(decoration_implies((uint32_t)ir_attribute_decoration(ir, attribute)) & IMPLIES_WEAK_OPERANDS))
        keep_operands(pruner, ir_node(ir, attribute), false);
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
  vec_each (Ref, parameter, function->parameters) {
    keep(pruner, ir_type(ir, *parameter));
    if (ir->has_attribute_args) keep_riders(pruner, *parameter);
  }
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

static bool meets_a_stage(const Ir *ir, Ref variable) {
  return ir_storage_class(ir, variable) == StorageClassInput || ir_storage_class(ir, variable) == StorageClassOutput;
}

static bool variable_is_root(const Ir *ir, Ref variable) {
  if (meets_a_stage(ir, variable) && !ir->has_linkage) return false; /* only as far as an entry point lists it */
  return ir_has_hidden_use(ir, variable) || (job_option(ir->job, SPRY_OPTION_PRESERVE_BINDINGS) &&
                                             (ir_has_decoration(ir, variable, DecorationBinding) ||
                                              ir_has_decoration(ir, variable, DecorationDescriptorSet)));
}

static bool global_is_root(const Ir *ir, Ref ref, bool keeps_variables) {
  const Node *node = ir_node(ir, ref);
  if (node->flags & NODE_TYPE) return false;
  if (op_has(node->op, OP_DECLARES)) return keeps_variables || variable_is_root(ir, ref);
  if (opcode_is_constant(node->op))
    return node->flags & NODE_DECORATED &&
           (ir_has_decoration(ir, ref, DecorationBuiltIn) ||
            (job_option(ir->job, SPRY_OPTION_PRESERVE_SPEC_CONSTANTS) && ir_has_decoration(ir, ref, DecorationSpecId)));
  if (ir_is_extended(ir, ref)) return node->id || !set_is_debug_info(ir_set_of(ir, ref));
  return node->op != OpUndef && node->op != OpExtInstImport;
}

static bool stays_in_interface(const Ir *ir, Ref variable, uint32_t keeps) {
  return keeps & KEEP_INTERFACES || (keeps & KEEP_OUTPUTS && ir_storage_class(ir, variable) == StorageClassOutput) ||
         ir_has_hidden_use(ir, variable);
}

static void keep_needed(Pruner *pruner) {
  const Ir *ir = pruner->ir;
  while (pruner->work.count) {
    Ref ref = vec_pop(pruner->work);
    const Node *node = ir_node(ir, ref);
    keep_operands(pruner, node, set_is_debug_info(ir_set_of(ir, ref)));
    if (node->place || ir->has_attribute_args) keep_riders(pruner, ref);
    if (node->op == OpFunction) keep_function(pruner, node->function);
  }
}

/* The code goes first, which leaves few variables whose decorations have to be looked at. */
static void keep_roots(Pruner *pruner, uint32_t keeps) {
  const Ir *ir = pruner->ir;
  ir_each (ir, entry_point, ir->entry_points) keep(pruner, entry_point_function(ir, entry_point));
  ir_each (ir, global, ir->pinned) keep(pruner, global);
  ir_each (ir, mode, ir->modes) keep_operands(pruner, ir_node(ir, mode), false);
  ir_each (ir, function, ir->functions)
    if (keeps & KEEP_FUNCTIONS || ir_has_hidden_use(ir, function)) keep(pruner, function);
  keep_needed(pruner);
  if (job_option(ir->job, SPRY_OPTION_PRESERVE_INTERFACE) || ir_modes_use_interfaces(ir)) keeps |= KEEP_INTERFACES;
  ir_each (ir, entry_point, ir->entry_points) {
    Span listed = entry_point_variables(ir, entry_point);
    for (uint32_t i = 0; i < listed.count; i++)
      if (!is_marked(pruner->live, listed.items[i]) && stays_in_interface(ir, listed.items[i], keeps))
        keep(pruner, listed.items[i]);
  }
  ir_each (ir, global, ir->globals)
    if (!is_marked(pruner->live, global) && global_is_root(ir, global, keeps & KEEP_VARIABLES)) keep(pruner, global);
  keep_needed(pruner);
}

static bool prune_globals(Ir *ir, uint32_t keeps) {
  Pruner pruner = {ir};
  pruner.live = ir_new_marks(ir);
  set_mark(pruner.live, 0, 1);
  vec_reserve(ir->scratch, pruner.work, 128);
  keep_roots(&pruner, keeps);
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
