/* Removes debug information, or all that is non-semantic.
 *
 * Only a non-semantic instruction may use another, so removing them with their users leaves the code whole; a module
 * that breaks that rule is refused. An extension goes only with the last thing that it provided. */
#include "ir/uses.h"
#include "transform/module/module.h"

typedef bool SetFilter(uint32_t set);

enum { WAS_USED = 1, IS_USED }; /* marks: by what was stripped alone, or by something that stays */

static void mark_args(Ir *ir, Marks uses_of, Ref user, uint32_t mark) {
  for (uint32_t i = 0; i < ir_arg_count(ir, user); i++) set_mark(uses_of, ir_arg(ir, user, i), mark);
}

static void mark_kept_args(Ir *ir, Marks uses_of, Ref user) {
  mark_args(ir, uses_of, user, IS_USED);
  ir_each_attribute (ir, attribute, user) mark_args(ir, uses_of, attribute, IS_USED);
  ir_each_record (ir, record, user)
    if (!ir_is_dead(ir, record)) mark_args(ir, uses_of, record, IS_USED);
}

/* Debug instructions spell each line and column as a constant, and the source as a string; neither is of use alone. */
static void remove_orphans(Ir *ir, Marks uses_of) {
  ir_each (ir, global, ir->globals) mark_kept_args(ir, uses_of, global);
  ir_each (ir, mode, ir->modes) mark_args(ir, uses_of, mode, IS_USED);
  vec_each (Place, place, ir->places) {
    mark_args(ir, uses_of, place->line, IS_USED);
    mark_args(ir, uses_of, place->debug_line, IS_USED);
  }
  ir_each (ir, function, ir->functions) {
    mark_kept_args(ir, uses_of, function);
    vec_each (Ref, parameter, ir_function(ir, function)->parameters) mark_kept_args(ir, uses_of, *parameter);
    ir_each_inst_of (ir, inst, ir_function(ir, function)) mark_kept_args(ir, uses_of, inst);
  }
  ir_each (ir, global, ir->globals) {
    uint32_t op = ir_op(ir, global);
    bool is_plain = op == OpString || op == OpConstant || op == OpConstantTrue || op == OpConstantFalse;
    if (is_plain && mark_of(uses_of, global) == WAS_USED && !ir_node(ir, global)->attributes) ir_remove(ir, global);
  }
}

/* Removes these sets' imports and instructions, and the non-semantic instructions that depend on them. Leaves IS_USED
 * on the operands of what stays. */
static void remove_sets(Ir *ir, Marks uses_of, SetFilter *goes) {
  Uses uses = ir_find_uses(ir, ir->scratch);
  Words pending = {0};
  for (Ref ref = 1; ref < ir->node_count; ref++) {
    if (!goes(ir_op(ir, ref) == OpExtInstImport ? ir_node(ir, ref)->set : ir_set_of(ir, ref))) continue;
    ir_remove(ir, ref);
    vec_push(ir->scratch, pending, ref);
  }
  while (pending.count) {
    Ref gone = vec_pop(pending);
    mark_args(ir, uses_of, gone, WAS_USED);
    Span users = ir_users(&uses, gone);
    for (uint32_t i = 0; i < users.count; i++) {
      if (ir_is_dead(ir, users.items[i])) continue;
      if (!set_is_non_semantic(ir_set_of(ir, users.items[i])))
        job_fail(ir->job, SPRY_ERROR_REFUSED, "%%%u cannot be stripped: an instruction with semantics uses it",
                 ir_node(ir, gone)->id);
      ir_remove(ir, users.items[i]);
      vec_push(ir->scratch, pending, users.items[i]);
    }
  }
  vec_each (Place, place, ir->places) {
    if (ir_is_dead(ir, place->debug_line)) place->debug_line = 0;
    if (ir_is_dead(ir, place->scope)) place->scope = place->inlined_at = 0;
  }
  ir_each (ir, ref, ir->functions) {
    Function *function = ir_function(ir, ref);
    if (ir_is_dead(ir, function->definition)) function->definition = 0;
  }
  remove_orphans(ir, uses_of);
  ir_each (ir, global, ir->globals)
    if (ir_op(ir, global) == OpExtInstImport && set_is_non_semantic(ir_node(ir, global)->set)) return;
  ir_remove_extension(ir, "SPV_KHR_non_semantic_info");
  ir_remove_extension(ir, "SPV_KHR_relaxed_extended_instruction");
}

static bool describes_source(uint32_t set) { return set_is_debug_info(set) || set == SET_GRAPH_DEBUG; }

bool strip_debug(Ir *ir) {
  for (Ref ref = 1; ref < ir->node_count; ref++)
    ir_each_attribute (ir, attribute, ref)
      if (ir_attribute_decoration(ir, attribute) == NO_DECORATION) ir_detach(ir, attribute);
  vec_each (Place, place, ir->places) place->line = 0;
  ir_each (ir, global, ir->globals) {
    uint32_t op = ir_op(ir, global);
    if (op == OpSource || op == OpSourceContinued || op == OpSourceExtension || op == OpModuleProcessed)
      ir_remove(ir, global);
  }
  Marks uses_of = ir_new_marks(ir);
  remove_sets(ir, uses_of, describes_source);
  /* A format for printf, or a name for reflection, stays. */
  ir_each (ir, global, ir->globals)
    if (ir_op(ir, global) == OpString && mark_of(uses_of, global) != IS_USED) ir_remove(ir, global);
  return true;
}

bool strip_non_semantic(Ir *ir) {
  bool has_string_decoration = false, has_id_decoration = false;
  for (Ref ref = 1; ref < ir->node_count; ref++) {
    ir_each_attribute (ir, attribute, ref) {
      int32_t decoration = ir_attribute_decoration(ir, attribute);
      if (decoration == DecorationUserSemantic || decoration == DecorationUserTypeGOOGLE ||
          decoration == DecorationCounterBuffer) {
        ir_detach(ir, attribute);
      } else {
        has_string_decoration |=
            ir_op(ir, attribute) == OpDecorateString || ir_op(ir, attribute) == OpMemberDecorateString;
        has_id_decoration |= ir_op(ir, attribute) == OpDecorateId;
      }
    }
  }
  /* Either of the first two extensions provides OpDecorateString, and the second OpDecorateId. */
  if (has_string_decoration && ir->version < 0x10400) {
    ir_add_extension(ir, "SPV_GOOGLE_decorate_string");
  } else {
    ir_remove_extension(ir, "SPV_GOOGLE_decorate_string");
  }
  if (!has_id_decoration || ir->version >= 0x10200) ir_remove_extension(ir, "SPV_GOOGLE_hlsl_functionality1");
  ir_remove_extension(ir, "SPV_GOOGLE_user_type");
  remove_sets(ir, ir_new_marks(ir), set_is_non_semantic);
  return true;
}
