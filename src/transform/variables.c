#include "transform/variables.h"

bool read_descriptor_slot(const Ir *ir, Ref variable, DescriptorSlot *slot) {
  return ir_is(ir, variable, OP_DECLARES) && ir_decoration_value(ir, variable, DecorationDescriptorSet, &slot->set) &&
         ir_decoration_value(ir, variable, DecorationBinding, &slot->binding);
}

void warn_of_stale_reflection(Ir *ir) {
  if (ir->imports[SET_CLSPV] && !ir_is_dead(ir, ir->imports[SET_CLSPV]))
    job_report(ir->job, SPRY_SEVERITY_WARNING, "clspv's reflection still gives the old sets and bindings");
}

void check_resource_depth(Ir *ir, uint32_t depth) {
  if (depth >= MAX_RESOURCE_DEPTH)
    job_fail(ir->job, SPRY_ERROR_LIMIT, "the type of a resource is more than %u levels deep", MAX_RESOURCE_DEPTH);
}

Ref with_element(Ir *ir, Ref type, Ref element) {
  Ref wrappers[MAX_RESOURCE_DEPTH];
  uint32_t depth = 0;
  while (ir_is_array_type(ir, type) || (!depth && ir_op(ir, type) == OpTypePointer)) {
    check_resource_depth(ir, depth);
    wrappers[depth++] = type;
    type = ir_is_array_type(ir, type) ? array_type_element(ir, type) : pointer_type_pointee(ir, type);
  }
  while (depth--) {
    Ref wrapper = wrappers[depth], length = array_type_length(ir, wrapper);
    element =
        ir_intern(ir, ir_op(ir, wrapper), 0, length ? LIST(element, length) : LIST(element), ir_literals(ir, wrapper));
  }
  return element;
}

Words instructions_in_order(Ir *ir) {
  Words insts = {0};
  ir_each (ir, ref, ir->functions) {
    require_cfg(ir, ir_function(ir, ref));
    ir_each_inst_of (ir, inst, ir_function(ir, ref)) vec_push(ir->scratch, insts, inst);
  }
  return insts;
}

Ref store_second_result(Ir *ir, Ref inst) {
  Ref pointer = binary_right(ir, inst), second = ir_pointee(ir, pointer);
  Cursor cursor = ir_before(ir, inst);
  Ref type = ir_add_global(ir, OpTypeStruct, 0, LIST(ir_type(ir, inst), second), NONE);
  uint32_t op = OP_GLSL + (ir_op(ir, inst) == OP_GLSL + GlslModf ? GlslModfStruct : GlslFrexpStruct);
  Ref both = ir_emit(&cursor, op, type, LIST(binary_left(ir, inst)), NONE);
  uint32_t mode;
  if (ir_decoration_value(ir, inst, DecorationFPFastMathMode, &mode))
    ir_decorate(ir, both, DecorationFPFastMathMode, LIST(mode));
  Ref value = ir_emit(&cursor, OpCompositeExtract, second, LIST(both), LIST(1));
  uint32_t alignment = number_type_width(ir, ir_scalar_type(ir, second)) / 8;
  bool is_physical = ir_storage_class(ir, pointer) == StorageClassPhysicalStorageBuffer;
  Ref store =
      ir_emit(&cursor, OpStore, 0, LIST(pointer, value), is_physical ? LIST(MemoryAccessAligned, alignment) : NONE);
  ir_rewrite(ir, inst, OpCompositeExtract, LIST(both), LIST(0));
  ir_undecorate(ir, inst, DecorationFPFastMathMode);
  drop_no_wrap(ir, inst);
  return store;
}

Ref add_variable_like(Ir *ir, Ref model, Ref pointee) {
  if (has_linkage(ir, model)) refuse_to(ir, "split", model, "it is imported or exported; link the module first");
  uint32_t storage_class = ir_storage_class(ir, model);
  Ref variable = ir_add_global(ir, OpVariable, ir_pointer_type(ir, storage_class, pointee), NONE, LIST(storage_class));
  ir_node(ir, variable)->place = ir_node(ir, model)->place;
  ir_copy_attributes(ir, variable, model);
  return variable;
}

void advance_decoration(Ir *ir, Ref variable, uint32_t decoration, uint64_t amount) {
  uint32_t value;
  if (!amount || !ir_decoration_value(ir, variable, decoration, &value)) return;
  if (amount > UINT32_MAX - value) refuse_to(ir, "renumber", variable, "its number would not fit in 32 bits");
  ir_undecorate(ir, variable, decoration);
  ir_decorate(ir, variable, decoration, LIST(value + (uint32_t)amount));
}

void add_heir(Ir *ir, Heirs *heirs, Ref variable, Ref heir) {
  if (!map_get(&heirs->list_of, variable)) {
    vec_push(ir->scratch, heirs->lists, (Words){0});
    map_put(ir->scratch, &heirs->list_of, variable, heirs->lists.count);
  }
  Words *list = &heirs->lists.items[map_get(&heirs->list_of, variable) - 1];
  vec_push(ir->scratch, *list, heir);
}

void list_heirs(Ir *ir, const Heirs *heirs) {
  ir_each (ir, entry_point, ir->entry_points) {
    Words args = {0};
    for (uint32_t i = 0; i < ir_arg_count(ir, entry_point); i++) {
      Ref listed = ir_arg(ir, entry_point, i);
      uint32_t list = map_get(&heirs->list_of, listed);
      Span refs = list ? span_of(heirs->lists.items[list - 1]) : (Span){&listed, 1};
      words_append(ir->scratch, &args, refs.items, refs.count);
    }
    ir_rewrite(ir, entry_point, OpEntryPoint, span_of(args), ir_literals(ir, entry_point));
  }
}

void hide_from_debugger(Ir *ir, const Map *variables) {
  ir_each (ir, global, ir->globals)
    for (uint32_t i = 1; ir_is_debug(ir, global, ShaderDebugGlobalVariable) && i < ir_arg_count(ir, global); i++)
      if (map_get(variables, ir_arg(ir, global, i)))
        ir_set_arg(ir, global, i, ir_debug_global(ir, global, ShaderDebugInfoNone, NONE, NONE));
}

_Noreturn void refuse_to(Ir *ir, const char *action, Ref subject, const char *reason) {
  const char *name = ir_name(ir, subject);
  if (name && *name) job_fail(ir->job, SPRY_ERROR_REFUSED, "cannot %s '%s': %s", action, name, reason);
  uint32_t id = ir_node(ir, subject)->id;
  if (id) job_fail(ir->job, SPRY_ERROR_REFUSED, "cannot %s %%%u: %s", action, id, reason);
  job_fail(ir->job, SPRY_ERROR_REFUSED, "cannot %s a temporary: %s", action, reason);
}

bool take_decimal(const char **text, uint32_t *number) {
  const char *start = *text;
  uint64_t value = 0;
  for (; **text >= '0' && **text <= '9' && value <= UINT32_MAX; ++*text) value = value * 10 + (uint32_t)(**text - '0');
  *number = (uint32_t)value;
  return *text != start && value <= UINT32_MAX;
}

bool take_decimal_pair(const char **text, uint32_t *first, uint32_t *second) {
  if (!take_decimal(text, first) || **text != ':') return false;
  ++*text;
  return take_decimal(text, second);
}

bool take_blanks(const char **text) {
  *text += strspn(*text, " \t\r\n");
  return **text;
}
