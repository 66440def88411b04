/* Makes Private variables local, so that promotion can take them.
 *
 * Only an entry point that nothing calls runs exactly once, so only there does a local variable live as long as a
 * Private one. Every pointer into the variable changes its storage class, so none may be passed on. A physical
 * pointer can also be compared with one that stays Private, so only logical ones are taken. */
#include "ir/implications.h"
#include "opt/locals.h"

typedef struct Private {
  Ref variable, debug_variable;
  Ref local, local_function; /* the latest */
  bool stays;
} Private;

typedef struct Localizer {
  Ir *ir;
  Vec(Private) privates; /* from 1; a pointer's mark is its variable */
  Map runs_once;         /* to RUNS_ONCE or CALLED */
  Words users;           /* of the variables and of pointers into them, in order */
  Marks private_of;
} Localizer;

enum { RUNS_ONCE = 1, CALLED };

static void survey(Localizer *localizer, Ref inst, bool in_entry_point) {
  Ir *ir = localizer->ir;
  const Node *node = ir_node(ir, inst);
  if (node->op == OpFunctionCall) map_put(ir->scratch, &localizer->runs_once, node_arg(ir, node, CALL_CALLEE), CALLED);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    uint32_t number = pointer_arg_mark(ir, localizer->private_of, node, i);
    if (!number) continue;
    if (!localizer->users.count || vec_last(localizer->users) != inst) vec_push(ir->scratch, localizer->users, inst);
    bool derives = op_extends_pointer(node->op) && ir_op(ir, node->type) == OpTypePointer;
    /* Anything that passes the pointer on would need its own type changed. */
    bool passes_on = node->op == OpFunctionCall || node->op == OpReturnValue || node->op == OpExtInst ||
                     (node->op == OpStore && i) ||
                     (node->op != OpLoad && node->op != OpImageTexelPointer &&
                      (ir_is_pointer_type(ir, node->type) || ir_has_flag(ir, node->type, TYPE_LOGICAL_POINTER)));
    if (derives) set_mark(localizer->private_of, inst, number);
    localizer->privates.items[number].stays |= !in_entry_point || (passes_on && !derives);
  }
}

/* Args of DebugFunctionDefinition and of DebugGlobalVariable. */
enum { DEFINED_FUNCTION = 1, GLOBAL_FLAGS = 9 };

static void declare_local(Ir *ir, const Function *function, Ref local, Ref global) {
  Cursor cursor = ir_at_start(ir, ir_entry_block(function));
  Ref scope =
      function->definition ? ir_arg(ir, function->definition, DEFINED_FUNCTION) : ir_place(ir, cursor.before).scope;
  if (!scope) return;
  bool has_literals = ir_set_of(ir, global) != SET_SHADER_DEBUG;
  /* Both begin with a name, a type, a source and a position. */
  uint32_t shared = has_literals ? 3 : 5, args[7];
  for (uint32_t i = 0; i < shared; i++) args[i] = ir_arg(ir, global, 1 + i);
  args[shared] = scope;
  args[shared + 1] = ir_arg(ir, global, GLOBAL_FLAGS);
  Ref variable = ir_debug_global(ir, global, ShaderDebugLocalVariable, (Span){args, shared + 2 - has_literals},
                                 span_from(ir_literals(ir, global), 1));
  Ref expression = ir_debug_global(ir, global, ShaderDebugExpression, NONE, NONE);
  Ref record = ir_make(ir, OpExtInst, ir_void_type(ir), LIST(extended_import(ir, global), variable, local, expression),
                       LIST(ShaderDebugDeclare));
  ir_node(ir, record)->place = ir_add_place(ir, (Place){.scope = scope});
  ir_add_record(ir, cursor.before, record);
}

static Ref local_for(Ir *ir, Function *function, Private *candidate) {
  if (candidate->local_function == function->ref) return candidate->local;
  Node *global = ir_node(ir, candidate->variable);
  Ref local = ir_add_local(ir, function, ir_pointee(ir, candidate->variable));
  ir_rewrite(ir, local, OpVariable, node_args(ir, global), LIST(StorageClassFunction));
  if (global->flags & NODE_DECORATED) ir_undecorate(ir, local, DecorationAliasedPointer);
  ir_copy_attributes(ir, local, candidate->variable);
  ir_node(ir, local)->id = global->id;
  global->id = 0;
  if (candidate->debug_variable) declare_local(ir, function, local, candidate->debug_variable);
  candidate->local_function = function->ref;
  return candidate->local = local;
}

static void rewrite(Localizer *localizer, Ref inst) {
  Ir *ir = localizer->ir;
  Node *node = ir_node(ir, inst);
  Function *function = ir_function_of_block(ir, node->parent);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    Private *candidate = &localizer->privates.items[mark_of(localizer->private_of, node_arg(ir, node, i))];
    if (candidate->stays) continue;
    if (op_extends_pointer(node->op)) node->type = ir_pointer_type(ir, StorageClassFunction, ir_pointee(ir, inst));
    if (node->words[i] == candidate->variable) node->words[i] = local_for(ir, function, candidate);
  }
}

static void find_privates(Localizer *localizer) {
  Ir *ir = localizer->ir;
  localizer->private_of = ir_new_marks(ir);
  vec_push(ir->scratch, localizer->privates, (Private){.stays = true});
  ir_each (ir, ref, ir->globals) {
    if (ir_op(ir, ref) != OpVariable || variable_storage_class(ir, ref) != StorageClassPrivate ||
        !ir_pointee(ir, ref) || !ir_has_flag(ir, ir_type(ir, ref), TYPE_LOGICAL_POINTER) || ir_must_stay_whole(ir, ref))
      continue;
    set_mark(localizer->private_of, ref, localizer->privates.count);
    vec_push(ir->scratch, localizer->privates, (Private){.variable = ref});
  }
}

bool localize_privates(Ir *ir) {
  Localizer localizer = {ir};
  find_privates(&localizer);
  if (localizer.privates.count == 1) return false;
  ir_each (ir, ref, ir->globals) {
    for (uint32_t i = 0; i < ir_arg_count(ir, ref); i++) {
      Private *candidate = &localizer.privates.items[mark_of(localizer.private_of, ir_arg(ir, ref, i))];
      if (ir_is_debug(ir, ref, ShaderDebugGlobalVariable)) candidate->debug_variable = ref;
      candidate->stays |= !set_is_debug_info(ir_set_of(ir, ref));
    }
  }
  ir_each (ir, entry_point, ir->entry_points)
    map_put(ir->scratch, &localizer.runs_once, entry_point_function(ir, entry_point), RUNS_ONCE);
  ir_each (ir, function, ir->functions) {
    bool runs_once = map_get(&localizer.runs_once, function) == RUNS_ONCE;
    ir_each (ir, block, ir_function(ir, function)->blocks)
      ir_each_inst (ir, inst, block) survey(&localizer, inst, runs_once);
  }
  ir_each (ir, entry_point, ir->entry_points)
    if (map_get(&localizer.runs_once, entry_point_function(ir, entry_point)) == CALLED) return false;
  vec_each (Ref, user, localizer.users) rewrite(&localizer, *user);
  bool changed = false;
  vec_each (Private, candidate, localizer.privates) {
    if (candidate->stays || !candidate->local) continue;
    ir_remove(ir, candidate->variable);
    changed = true;
  }
  return changed;
}
