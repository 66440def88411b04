/* Prepares a module for one run: decorations, types, constants, and a place for every variable and result. */
#include "run/machine.h"

/* ---- Decorations ---- */

static const uint16_t kept_decorations[] = {
    DecorationSpecId,           DecorationBlock,        DecorationBufferBlock,    DecorationRowMajor,
    DecorationArrayStride,      DecorationMatrixStride, DecorationBuiltIn,        DecorationFlat,
    DecorationLocation,         DecorationComponent,    DecorationIndex,          DecorationBinding,
    DecorationDescriptorSet,    DecorationOffset,       DecorationFPFastMathMode, DecorationNoContraction,
    DecorationRelaxedPrecision, DecorationNonUniform,   DecorationNoSignedWrap,   DecorationNoUnsignedWrap};

static uint64_t decoration_key(uint32_t id, uint32_t member, uint32_t decoration) {
  return map_key(id, (member + 1) << 16 | decoration);
}

uint32_t decoration_of(const Machine *machine, uint32_t id, uint32_t member, uint32_t decoration) {
  return map_get(&machine->decorations, decoration_key(id, member, decoration)) - 1;
}

static void decorate(Machine *machine, uint32_t id, uint32_t member, uint32_t decoration, uint32_t value) {
  if (value == ABSENT) return;
  if (decoration == DecorationFPRoundingMode && value != FPRoundingModeRTE)
    stop_run(machine, RUN_UNSUPPORTED, "rounds other than to nearest, which is not modelled");
  machine->relaxes |= decoration == DecorationRelaxedPrecision && machine->trial.is_strict;
  for (uint32_t i = 0; i < COUNT_OF(kept_decorations); i++)
    if (kept_decorations[i] == decoration)
      map_put(machine->arena, &machine->decorations, decoration_key(id, member, decoration), value + 1);
}

static void apply_group(Machine *machine, const Inst *inst) {
  uint32_t step = inst->opcode == OpGroupMemberDecorate ? 2 : 1;
  for (uint32_t at = 2; at + step <= inst->word_count; at += step)
    for (const uint16_t *kept = kept_decorations; kept < kept_decorations + COUNT_OF(kept_decorations); kept++)
      decorate(machine, inst->words[at], step == 2 ? inst->words[at + 1] : ABSENT, *kept,
               decoration_of(machine, inst->words[1], ABSENT, *kept));
}

static bool has_decoration(const Machine *machine, uint32_t id, uint32_t decoration) {
  return decoration_of(machine, id, ABSENT, decoration) != ABSENT;
}

static uint8_t decorated_traits(const Machine *machine, uint32_t id) {
  if (!machine->trial.is_strict) return 0;
  return (has_decoration(machine, id, DecorationRelaxedPrecision) ? TRAIT_RELAXED : 0) |
         (has_decoration(machine, id, DecorationNonUniform) ? TRAIT_NON_UNIFORM : 0) |
         (has_decoration(machine, id, DecorationNoSignedWrap) ? TRAIT_NO_SIGNED_WRAP : 0) |
         (has_decoration(machine, id, DecorationNoUnsignedWrap) ? TRAIT_NO_UNSIGNED_WRAP : 0);
}

/* ---- Types ---- */

const Type *type_named(Machine *machine, uint32_t id) {
  const Slot *slot = slot_of(machine, id);
  require(machine, slot->kind == SLOT_TYPE);
  return slot->type;
}

const Type *pointee_of(Machine *machine, const Type *pointer) {
  require(machine, pointer->opcode == OpTypePointer);
  return type_named(machine, pointer->inst->words[3]);
}

static uint32_t limited_cells(uint64_t cells) { return cells > MAX_VALUE_CELLS ? ABSENT : (uint32_t)cells; }

/* Where a module gives no layout, as for OpenGL's plain uniforms, each scalar takes this many bytes. */
enum { UNSTATED_SCALAR_BYTES = 32 };

static void shape_sequence(Machine *machine, Type *type, uint64_t length) {
  const Type *element = type->element = type_named(machine, type->inst->words[2]);
  type->length = (uint32_t)MIN(length, ABSENT);
  type->cells = limited_cells((uint64_t)type->length * MAX(element->cells, type->length == ABSENT));
  type->depth = element->depth + 1;
  type->is_resource = element->is_resource && type->stride == ABSENT;
  type->holds_handles = element->holds_handles;
  type->has_relaxed_members = element->has_relaxed_members;
  if (type->stride == ABSENT) type->stride = element->cells * UNSTATED_SCALAR_BYTES;
  EvalType numeric = element->numeric;
  if (!numeric.rows || type->cells > EVAL_MAX_LANES) return;
  if (type->opcode == OpTypeVector && element->cells == 1)
    type->numeric = (EvalType){numeric.kind, numeric.width, (uint8_t)length, 1};
  if (type->opcode == OpTypeMatrix && numeric.columns == 1 && length)
    type->numeric = (EvalType){numeric.kind, numeric.width, numeric.rows, (uint8_t)length};
}

static void shape_struct(Machine *machine, Type *type) {
  uint32_t id = type->inst->id;
  type->length = type->inst->word_count - 2u;
  Member *members = arena_array(machine->arena, Member, type->length);
  uint64_t cells = 0;
  for (uint32_t i = 0; i < type->length; i++) {
    const Type *member = type_named(machine, type->inst->words[2 + i]);
    uint32_t offset = decoration_of(machine, id, i, DecorationOffset),
             stride = decoration_of(machine, id, i, DecorationMatrixStride);
    require(machine, stride == ABSENT || stride <= UINT16_MAX);
    members[i] = (Member){member, (uint32_t)cells, offset == ABSENT ? (uint32_t)cells * UNSTATED_SCALAR_BYTES : offset,
                          stride == ABSENT ? 0 : stride, decoration_of(machine, id, i, DecorationRowMajor) != ABSENT};
    members[i].is_relaxed = machine->relaxes && decoration_of(machine, id, i, DecorationRelaxedPrecision) != ABSENT;
    type->has_relaxed_members |= members[i].is_relaxed || member->has_relaxed_members;
    type->holds_handles |= member->holds_handles;
    cells += member->cells;
    type->depth = MAX(type->depth, member->depth + 1);
  }
  type->members = members;
  type->cells = limited_cells(cells);
  type->is_resource =
      has_decoration(machine, id, DecorationBlock) || has_decoration(machine, id, DecorationBufferBlock);
}

static void shape_scalar(Type *type, EvalKind kind, uint32_t width) {
  bool is_ordinary =
      kind == EVAL_BOOL || (is_power_of_two(width) && width >= (kind == EVAL_INT ? 8 : 16) && width <= 64);
  if (!is_ordinary) return;
  type->numeric = (EvalType){(uint8_t)kind, (uint8_t)width, 1, 1};
  type->cells = 1;
}

static void declare_type(Machine *machine, const Inst *inst) {
  Type *type = arena_new(machine->arena, Type);
  *type = (Type){inst, inst->opcode, .cells = ABSENT,
                 .stride = decoration_of(machine, inst->id, ABSENT, DecorationArrayStride)};
  switch (inst->opcode) {
    case OpTypeVoid: type->cells = 0; break;
    case OpTypeBool: shape_scalar(type, EVAL_BOOL, 1); break;
    case OpTypeInt: shape_scalar(type, EVAL_INT, inst->words[2]); break;
    case OpTypeFloat: shape_scalar(type, EVAL_FLOAT, inst->word_count == 3 ? inst->words[2] : 0); break;
    case OpTypeVector:
    case OpTypeMatrix: shape_sequence(machine, type, inst->words[3]); break;
    case OpTypeArray: shape_sequence(machine, type, scalar_operand(machine, inst, 3).bits); break;
    case OpTypeRuntimeArray: shape_sequence(machine, type, ABSENT); break;
    case OpTypeStruct: shape_struct(machine, type); break;
    case OpTypePointer:
      type->cells = 1;
      if (inst->words[2] == StorageClassPhysicalStorageBuffer) shape_scalar(type, EVAL_INT, 64);
      break;
    case OpTypeImage:
    case OpTypeSampler:
    case OpTypeSampledImage:
      type->cells = 1;
      type->is_resource = type->holds_handles = true;
      break;
    default: break;
  }
  if (type->depth > MAX_TYPE_DEPTH) stop_run(machine, RUN_UNSUPPORTED, "nests types more than %d deep", MAX_TYPE_DEPTH);
  *slot_of(machine, inst->id) = (Slot){type, 0, SLOT_TYPE};
}

/* ---- Constants and variables ---- */

static uint32_t claim_cells(Machine *machine, uint32_t *used, uint32_t count) {
  if ((uint64_t)*used + count > MAX_RUN_CELLS)
    stop_run(machine, RUN_UNSUPPORTED, "holds more values at once than the limit");
  *used += count;
  return *used - count;
}

static Value new_constant(Machine *machine, const Inst *inst, const Type *type) {
  vec_reserve(machine->arena, machine->constants, type->cells + 1);
  *slot_of(machine, inst->id) =
      (Slot){type, claim_cells(machine, &machine->constants.count, type->cells), SLOT_CONSTANT};
  Value value = value_of(machine, inst->id);
  fill_cells(machine, value, inst->opcode == OpUndef || inst->opcode == OpPoisonKHR);
  for (uint32_t i = 0; i < type->cells && inst->opcode == OpPoisonKHR; i++) value.cells[i].marks = MARK_POISON;
  return value;
}

/* Integers move only a little, since they are often sizes. Each round of styles tries all four steps. */
static void vary_spec_constant(Machine *machine, const Inst *inst, Value value) {
  uint32_t spec_id = decoration_of(machine, inst->id, ABSENT, DecorationSpecId);
  if (!machine->trial.varies_spec_constants || spec_id == ABSENT) return;
  EvalType type = value.type->numeric;
  HostPlace place = {SPACE_PUSH_CONSTANT, ABSENT, spec_id};
  uint64_t step = (hash_place(machine->trial.seed / SEED_STYLES, place) + machine->trial.seed / 2) % 4;
  value.cells->bits = type.kind == EVAL_FLOAT ? seeded_scalar(&machine->trial, place, EVAL_FLOAT, type.width).bits
                                              : (value.cells->bits + step) & low_bits(type.width);
}

static void declare_constant(Machine *machine, const Inst *inst, const Type *type) {
  Value value = new_constant(machine, inst, type);
  switch (inst->opcode) {
    case OpUndef:
    case OpPoisonKHR:
    case OpConstantNull: return;
    case OpConstantTrue:
    case OpConstantFalse:
    case OpConstant:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant:
      require(machine, type->cells == 1 && type->numeric.rows);
      value.cells->bits = map_key(inst_word(inst, 4), inst_word(inst, 3)) & low_bits(type->numeric.width);
      if (inst->opcode == OpConstantTrue || inst->opcode == OpSpecConstantTrue) value.cells->bits = 1;
      vary_spec_constant(machine, inst, value);
      return;
    case OpSpecConstantOp: {
      Inst inner = {inst->words + 1, inst->type, inst->id, (uint16_t)inst->words[3], (uint16_t)(inst->word_count - 1)};
      if (!run_computation(machine, &inner)) stop_unmodelled(machine);
      return;
    }
    default:
      if (!run_computation(machine, inst)) slot_of(machine, inst->id)->kind = SLOT_NONE;
  }
}

static HostPlace resource_place(const Machine *machine, const Inst *variable, const Type *type) {
  if (variable->words[3] == StorageClassPushConstant) return (HostPlace){SPACE_PUSH_CONSTANT};
  uint32_t set = decoration_of(machine, variable->id, ABSENT, DecorationDescriptorSet);
  uint32_t binding = decoration_of(machine, variable->id, ABSENT, DecorationBinding);
  uint32_t location = decoration_of(machine, variable->id, ABSENT, DecorationLocation);
  if (binding == ABSENT && location != ABSENT) return (HostPlace){SPACE_UNIFORM_LOCATION, 0, location};
  bool is_image = variable->words[3] == StorageClassUniformConstant && type->is_resource;
  return (HostPlace){is_image ? SPACE_IMAGE : SPACE_BUFFER, set == ABSENT ? 0 : set, binding};
}

/* A variable is a constant pointer. One that is not modelled gets no value, and stops only a run that uses it. */
static void declare_variable(Machine *machine, const Inst *inst, const Type *pointer_type) {
  const Type *type = pointee_of(machine, pointer_type);
  Cell pointer = {0};
  switch (inst->words[3]) {
    case StorageClassInput:
    case StorageClassOutput:
    case StorageClassPrivate:
    case StorageClassFunction:
      if (type->cells == ABSENT) return;
      pointer = (Cell){claim_cells(machine, &machine->own_cells, type->cells), REGION_OWN};
      if (inst->words[3] != StorageClassFunction) vec_push(machine->arena, machine->own_globals, inst);
      break;
    case StorageClassWorkgroup:
      if (type->cells == ABSENT || type->is_resource) return; /* blocks there alias each other */
      pointer = (Cell){claim_cells(machine, &machine->workgroup_cells, type->cells), REGION_WORKGROUP};
      break;
    case StorageClassUniform:
    case StorageClassUniformConstant:
    case StorageClassStorageBuffer:
    case StorageClassPushConstant: pointer.region = region_at(machine, resource_place(machine, inst, type)); break;
    default: return;
  }
  if (decorated_traits(machine, inst->id) & TRAIT_RELAXED) pointer.marks = MARK_RELAXED;
  bool has_indexes = inst->words[3] == StorageClassPushConstant || (type->is_resource && type->element);
  machine->watches_indexes |= has_indexes && machine->trial.is_strict;
  machine->gathers |= machine->watches_indexes;
  *new_constant(machine, inst, pointer_type).cells = pointer;
}

static void declare_value(Machine *machine, const Inst *inst) {
  const Type *type = type_named(machine, inst->type);
  if (type->cells == ABSENT) return;
  if (inst->opcode == OpVariable)
    declare_variable(machine, inst, type);
  else if (opcode_is_constant(inst->opcode) || inst->opcode == OpUndef || inst->opcode == OpPoisonKHR)
    declare_constant(machine, inst, type);
  else if (inst->opcode != OpFunction)
    *slot_of(machine, inst->id) = (Slot){type, claim_cells(machine, &machine->own_cells, type->cells), SLOT_OWN};
  slot_of(machine, inst->id)->traits = decorated_traits(machine, inst->id);
}

static void declare(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpDecorate: decorate(machine, inst->words[1], ABSENT, inst->words[2], inst_word(inst, 3)); return;
    case OpMemberDecorate:
      decorate(machine, inst->words[1], inst->words[2], inst->words[3], inst_word(inst, 4));
      return;
    case OpCapability: machine->has_descriptor_heaps |= inst->words[1] == CapabilityDescriptorHeapEXT; return;
    case OpGroupDecorate:
    case OpGroupMemberDecorate: apply_group(machine, inst); return;
    case OpTypeForwardPointer: {
      const Inst *pointer = index_def(machine->index, inst->words[1]);
      if (pointer->opcode == OpTypePointer || pointer->opcode == OpTypeUntypedPointerKHR)
        declare_type(machine, pointer);
      return;
    }
    default:
      machine->gathers |= needs_gathering(inst);
      if (inst->id && index_def(machine->index, inst->id) != inst) stop_malformed(machine);
      if (opcode_is_type(inst->opcode))
        declare_type(machine, inst);
      else if (inst->type)
        declare_value(machine, inst);
  }
}

/* ---- What needs the constants ---- */

static uint32_t *liberties_at(Machine *machine, uint32_t width) {
  return &machine->float_liberties[MIN(width / 32, 2)];
}

static void apply_mode(Machine *machine, const Inst *inst) {
  switch (inst->words[2]) {
    case ExecutionModeLocalSize:
    case ExecutionModeLocalSizeId:
      for (uint32_t axis = 0; axis < 3; axis++)
        machine->local_size[axis] = inst->words[2] == ExecutionModeLocalSize
                                        ? inst_word(inst, 3 + axis)
                                        : (uint32_t)scalar_operand(machine, inst, 3 + axis).bits;
      return;
    case ExecutionModeSignedZeroInfNanPreserve:
      *liberties_at(machine, inst_word(inst, 3)) &=
          ~(uint32_t)(FPFastMathModeNotNaN | FPFastMathModeNotInf | FPFastMathModeNSZ);
      return;
    case ExecutionModeArithmeticPoisonKHR: machine->poisons_arithmetic = true; return;
    case ExecutionModeFPFastMathDefault:
      /* Once one type has a default, a type without one has no liberties. */
      if (!machine->has_fast_math_default) memset(machine->float_liberties, 0, sizeof machine->float_liberties);
      machine->has_fast_math_default = true;
      *liberties_at(machine, type_named(machine, inst_word(inst, 3))->numeric.width) =
          (uint32_t)scalar_operand(machine, inst, 4).bits;
      return;
    case ExecutionModeDenormPreserve: machine->keeps_denormals |= inst_word(inst, 3); return;
    case ExecutionModeDerivativeGroupQuadsKHR:
      stop_run(machine, RUN_UNSUPPORTED, "has compute quads of 2x2, which are not modelled");
    case ExecutionModeRoundingModeRTZ:
      stop_run(machine, RUN_UNSUPPORTED, "rounds other than to nearest, which is not modelled");
    default: return;
  }
}

static void apply_global(Machine *machine, const Inst *inst) {
  bool is_mode = inst->opcode == OpExecutionMode || inst->opcode == OpExecutionModeId;
  if (is_mode && inst->words[1] == machine->entry->words[2]) apply_mode(machine, inst);
  if (slot_of(machine, inst->id)->kind != SLOT_CONSTANT) return;
  if (inst->opcode == OpVariable) {
    if (inst->words[3] == StorageClassWorkgroup) initialize_variable(machine, inst);
  } else if (decoration_of(machine, inst->id, ABSENT, DecorationBuiltIn) == BuiltInWorkgroupSize) {
    for (uint32_t axis = 0; axis < 3; axis++) {
      Value size = part_of(machine, value_of(machine, inst->id), axis);
      require(machine, size.type->cells == 1);
      machine->local_size[axis] = (uint32_t)size.cells->bits;
    }
  }
}

void load_program(Machine *machine) {
  const Inst *first = machine->index->insts, *end = first + machine->index->inst_count;
  machine->slots = arena_zeroed_array(machine->arena, Slot, machine->index->inst_count + 1) + 1;
  for (uint32_t i = 0; i < REGION_FIRST_RESOURCE; i++)
    vec_push(machine->arena, machine->regions, (HostPlace){SPACE_PHYSICAL});
  for (uint32_t axis = 0; axis < 3; axis++) machine->local_size[axis] = 1;
  memset(machine->float_liberties, 0xFF, sizeof machine->float_liberties);
  for (machine->current = first; machine->current < end; machine->current++) declare(machine, machine->current);
  machine->workgroup = arena_zeroed_array(machine->arena, Cell, machine->workgroup_cells);
  for (machine->current = first; machine->current < end && machine->current->opcode != OpFunction; machine->current++)
    apply_global(machine, machine->current);
  machine->current = machine->entry;
}
