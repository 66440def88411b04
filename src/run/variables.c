/* Where each variable lives. A variable is a constant pointer; one that is not modelled gets no value, and stops only a
 * run that uses it. */
#include "run/machine.h"

static Cell in_region(Machine *machine, HostPlace place, uint32_t holding) {
  Cell pointer = {0, region_at(machine, place)};
  Region *region = region_of(machine, pointer);
  region->holding = holding;
  if (!region->variable) region->variable = machine->variables.count + 1;
  return pointer;
}

static HostPlace resource_place(const Machine *machine, const Variable *variable) {
  uint32_t id = variable->inst->id, set = decoration_of(machine, id, ABSENT, DecorationDescriptorSet);
  uint32_t binding = decoration_of(machine, id, ABSENT, DecorationBinding);
  uint32_t location = decoration_of(machine, id, ABSENT, DecorationLocation);
  uint32_t built_in = decoration_of(machine, id, ABSENT, DecorationBuiltIn);
  if (built_in != ABSENT) return (HostPlace){SPACE_HEAP, 0, built_in};
  if (binding == ABSENT && location != ABSENT) return (HostPlace){SPACE_UNIFORM_LOCATION, 0, location};
  bool is_image = variable->storage == StorageClassUniformConstant && variable->type && variable->type->is_resource;
  return (HostPlace){is_image ? SPACE_IMAGE : SPACE_BUFFER, set == ABSENT ? 0 : set, binding};
}

static Cell in_cells(Machine *machine, const Variable *variable, bool is_shared) {
  if (!variable->type || variable->type->cells == ABSENT) return (Cell){0};
  if (variable->storage != StorageClassFunction)
    words_append(machine->arena, is_shared ? &machine->batch_globals : &machine->own_globals, &machine->variables.count,
                 1);
  uint32_t at =
      claim_cells(machine, is_shared ? &machine->workgroup_cells : &machine->own_cells, variable->type->cells);
  return (Cell){at, is_shared ? REGION_WORKGROUP : REGION_OWN};
}

/* A kernel may look at any variable as bytes. */
static Cell in_own_bytes(Machine *machine, const Variable *variable) {
  if (!variable->type || variable->type->cells == ABSENT) return (Cell){0};
  uint32_t holding = variable->storage == StorageClassFunction    ? HELD_BY_INVOCATION
                     : variable->storage == StorageClassWorkgroup ? HELD_BY_BATCH
                                                                  : 0;
  Cell pointer = in_region(machine, (HostPlace){SPACE_UNSEEN, 0, variable->inst->id}, holding | HELD_UNSEEN);
  region_of(machine, pointer)->size = variable->type->size;
  if (holding == HELD_BY_BATCH) vec_push(machine->arena, machine->batch_globals, machine->variables.count);
  return pointer;
}

/* What passes between stages is kept in bytes, so that only the parts that are written count as outputs. */
static Cell place_variable(Machine *machine, const Variable *variable) {
  const Type *type = variable->type;
  uint32_t stage = stage_of(machine);
  HostPlace stage_data = {SPACE_STAGE_DATA, 0, variable->storage};
  if (machine->address_width && variable->storage != StorageClassInput && !(type && type->holds_handles))
    return in_own_bytes(machine, variable);
  switch (variable->storage) {
    case StorageClassInput:
    case StorageClassPrivate:
    case StorageClassFunction:
    case StorageClassRayPayloadKHR:
    case StorageClassCallableDataKHR:
    case StorageClassHitObjectAttributeNV:
    case StorageClassHitObjectAttributeEXT: return in_cells(machine, variable, false);
    case StorageClassOutput: return in_cells(machine, variable, stage_shares_outputs(stage));
    case StorageClassWorkgroup:
      if (!type || !type->is_resource) return in_cells(machine, variable, true);
      vec_push(machine->arena, machine->batch_globals, machine->variables.count);
      return in_region(machine, (HostPlace){SPACE_UNSEEN}, HELD_BY_BATCH | HELD_UNSEEN); /* all blocks there alias */
    case StorageClassHitAttributeKHR:
      if (stage == ExecutionModelIntersectionKHR) return in_cells(machine, variable, false);
      return in_region(machine, stage_data, HELD_BY_INVOCATION);
    case StorageClassIncomingRayPayloadKHR:
    case StorageClassIncomingCallableDataKHR: return in_region(machine, stage_data, HELD_BY_INVOCATION);
    case StorageClassTaskPayloadWorkgroupEXT: return in_region(machine, stage_data, HELD_BY_BATCH);
    case StorageClassShaderRecordBufferKHR: return in_region(machine, stage_data, 0);
    case StorageClassPushConstant: return in_region(machine, (HostPlace){SPACE_PUSH_CONSTANT}, 0);
    case StorageClassUniform:
    case StorageClassUniformConstant:
    case StorageClassStorageBuffer:
    case StorageClassAtomicCounter: {
      Cell pointer = in_region(machine, resource_place(machine, variable), 0);
      if (variable->storage == StorageClassUniform && type && machine->trial.is_strict &&
          is_decorated(machine, type->layout->innermost->inst->id, DecorationBlock))
        pointer.marks = MARK_UNIFORM_BLOCK;
      uint32_t offset = decoration_of(machine, variable->inst->id, ABSENT, DecorationOffset);
      if (variable->storage == StorageClassAtomicCounter && offset != ABSENT) pointer.bits = offset;
      return pointer;
    }
    default: return (Cell){0};
  }
}

static void add_variable(Machine *machine, Variable variable) {
  slot_for(machine, variable.inst)->operands[0] = machine->variables.count + 1;
  vec_push(machine->arena, machine->variables, variable);
}

const Variable *variable_named(const Machine *machine, uint32_t id) {
  uint32_t opcode = index_def(machine->index, id)->opcode, position = slot_of(machine, id)->operands[0];
  bool has_position = opcode == OpVariable || opcode == OpUntypedVariableKHR || opcode == OpFunctionParameter;
  return has_position && position ? &machine->variables.items[position - 1] : NULL;
}

void declare_variable(Machine *machine, const Inst *inst, const Type *pointer_type) {
  require(machine, is_pointer_type(pointer_type));
  Variable variable = {inst, .storage = inst->words[3]};
  if (inst->opcode == OpVariable) variable.type = pointee_of(machine, pointer_type);
  if (inst->opcode != OpVariable && inst->word_count > 4) variable.type = type_named(machine, inst->words[4]);
  variable.pointer = place_variable(machine, &variable);
  if (variable.pointer.region == REGION_NULL) return;
  if (machine->relaxes && is_decorated(machine, inst->id, DecorationRelaxedPrecision))
    variable.pointer.marks |= MARK_RELAXED;
  if (machine->trial.is_strict && is_decorated(machine, inst->id, DecorationNonWritable))
    variable.pointer.marks |= MARK_READ_ONLY;
  bool has_indexes = variable.storage == StorageClassPushConstant || !variable.type ||
                     (variable.type->is_resource && variable.type->element && is_in_bytes(variable.pointer));
  machine->watches_indexes |= has_indexes && machine->trial.watches_indexes;
  machine->gathers |= machine->watches_indexes;
  *new_constant(machine, inst, pointer_type).cells = variable.pointer;
  add_variable(machine, variable);
}

Value variable_contents(Machine *machine, const Inst *variable) {
  const Variable *found = variable_named(machine, variable->id);
  if (!found) stop_at_operand(machine, variable->id);
  require(machine, found->type && !is_in_bytes(found->pointer));
  return pointed_at(machine, found->pointer, found->type);
}

/* To read a variable that was never set gives poison, which a pass may replace by any other. */
static void leave_unset(Machine *machine, Value contents, uint32_t storage) {
  fill_cells(machine, contents, true);
  bool is_own = storage == StorageClassFunction || storage == StorageClassPrivate;
  for (uint32_t i = 0; is_own && machine->trial.is_reference && i < contents.type->cells; i++)
    contents.cells[i].marks |= MARK_POISON;
}

void initialize_variable(Machine *machine, const Inst *variable) {
  const Variable *found = variable_named(machine, variable->id);
  uint32_t initializer = inst_word(variable, variable->opcode == OpVariable ? 4 : 5);
  if (!found || !found->type) return;
  if (!is_in_bytes(found->pointer)) {
    if (initializer)
      copy_cells(machine, variable_contents(machine, variable), value_of(machine, initializer));
    else
      leave_unset(machine, variable_contents(machine, variable), found->storage);
  } else if (initializer) {
    store_cells(machine, found->pointer, value_of(machine, initializer));
  } else if (found->storage == StorageClassFunction) { /* it may hold what an earlier call left */
    spend(machine, found->type->size);
    for (Cell byte = found->pointer; byte.bits < found->type->size; byte.bits++)
      write_bytes(machine, byte, (Scalar){0, EVAL_INT, 8, true});
  }
}

/* ---- The arguments of a kernel ---- */

/* Argument N is a buffer at set 0 and binding N, be it a pointer, an image or a value. */
static void declare_argument(Machine *machine, const Inst *parameter, uint32_t number) {
  const Type *type = type_named(machine, parameter->type);
  Variable variable = {parameter, type, .storage = StorageClassUniformConstant};
  HostPlace place = {type->holds_handles ? SPACE_IMAGE : SPACE_BUFFER, 0, number};
  if (is_pointer_type(type)) {
    variable.storage = type->inst->words[2];
    variable.type = NULL;
  }
  if (type->opcode == OpTypePointer) {
    const Type *pointee = pointee_of(machine, type);
    Type *array = arena_new(machine->arena, Type);
    *array = (Type){type->inst,
                    type->layout,
                    OpTypeRuntimeArray,
                    .cells = ABSENT,
                    .length = ABSENT,
                    .stride = pointee->size,
                    .depth = pointee->depth + 1,
                    .alignment = 1,
                    .element = pointee};
    variable.type = array;
  }
  bool is_local = variable.storage == StorageClassWorkgroup;
  variable.pointer = in_region(machine, place, is_local ? HELD_BY_BATCH | HELD_UNSEEN : 0);
  add_variable(machine, variable);
}

void declare_arguments(Machine *machine) {
  const Inst *end = machine->index->insts + machine->index->inst_count;
  const Inst *inst = index_def(machine->index, machine->entry->words[2]) + 1;
  for (uint32_t number = 0; inst < end && (inst->opcode == OpFunctionParameter || has_no_effect(inst)); inst++)
    if (inst->opcode == OpFunctionParameter) declare_argument(machine, inst, number++);
}

void pass_argument(Machine *machine, const Inst *parameter) {
  const Variable *argument = variable_named(machine, parameter->id);
  Value value = value_of(machine, parameter->id);
  require(machine, argument);
  if (is_pointer_type(value.type))
    *value.cells = argument->pointer;
  else
    load_cells(machine, argument->pointer, value);
}
