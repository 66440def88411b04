/* Prepares a module for one run: its constants and modes, and a place for every result. */
#include "run/seams.h"

enum { DESCRIPTOR_BYTES = 64, DEFAULT_KERNEL_INVOCATIONS = 4, DEFAULT_PATCH_VERTICES = 3 };

uint32_t decoration_of(const Machine *machine, uint32_t id, uint32_t member, uint32_t decoration) {
  const Decorations *all = &machine->decorations;
  const Decorated *list =
      member == ABSENT ? decorations_of(all, machine->index, id) : decorations_of_member(all, id, member);
  const Decorated *found = decorations_find(all, list, decoration);
  if (!found) return ABSENT;
  return found->operands < found->inst->words + found->inst->word_count ? found->operands[0] : 0;
}

static uint8_t decorated_traits(const Machine *machine, uint32_t id) {
  uint8_t traits = 0;
  for (const Decorated *each = decorations_of(&machine->decorations, machine->index, id); each;
       each = decorations_at(&machine->decorations, each->next)) {
    if (each->kind == DecorationRelaxedPrecision && machine->relaxes) traits |= TRAIT_RELAXED;
    if (each->kind == DecorationNonUniform) traits |= TRAIT_NON_UNIFORM;
    if (each->kind == DecorationNoSignedWrap && machine->trial.is_strict) traits |= TRAIT_NO_SIGNED_WRAP;
    if (each->kind == DecorationNoUnsignedWrap && machine->trial.is_strict) traits |= TRAIT_NO_UNSIGNED_WRAP;
    if (each->kind == DecorationFPRoundingMode || each->kind == DecorationSaturatedConversion)
      traits |= TRAIT_DIRECTS_CONVERSION;
  }
  return traits;
}

/* ---- Constants and results ---- */

uint32_t claim_cells(Machine *machine, uint32_t *used, uint32_t count) {
  if ((uint64_t)*used + count > MAX_RUN_CELLS)
    stop_run(machine, RUN_UNSUPPORTED, "holds more values at once than the limit");
  *used += count;
  return *used - count;
}

Value new_constant(Machine *machine, const Inst *inst, const Type *type) {
  vec_reserve(machine->arena, machine->constants, type->cells + 1);
  *slot_of(machine, inst->id) = (Slot){type, claim_cells(machine, &machine->constants.count, type->cells),
                                       SLOT_CONSTANT, decorated_traits(machine, inst->id)};
  Value value = value_of(machine, inst->id);
  fill_cells(machine, value, inst->opcode == OpUndef || inst->opcode == OpPoisonKHR);
  for (uint32_t i = 0; i < type->cells && inst->opcode == OpPoisonKHR; i++) value.cells[i].marks = MARK_POISON;
  return value;
}

static void declare_scalar_constant(Machine *machine, const Inst *inst, Value value) {
  require(machine, value.type->cells == 1 && value.type->numeric.rows);
  value.cells->bits = map_key(inst_word(inst, 4), inst_word(inst, 3)) & low_bits(value.type->numeric.width);
  if (inst->opcode == OpConstantTrue || inst->opcode == OpSpecConstantTrue) value.cells->bits = 1;
  uint32_t spec_id = decoration_of(machine, inst->id, ABSENT, DecorationSpecId);
  if (spec_id != ABSENT) machine->host->specialize(machine, inst, spec_id, value);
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
    case OpSpecConstant: declare_scalar_constant(machine, inst, value); return;
    case OpConstantSizeOfEXT: set_result(machine, inst, (Cell){DESCRIPTOR_BYTES}); return;
    case OpConstantSampler: {
      HostPlace place = {SPACE_UNSEEN, inst->words[3] + 1, inst->words[4], inst->words[5]};
      set_result(machine, inst, (Cell){region_at(machine, place)});
      return;
    }
    case OpSpecConstantOp: {
      Inst inner = {inst->words + 1, inst->type, inst->id, (uint16_t)inst->words[3], (uint16_t)(inst->word_count - 1)};
      if (!compute_pointer(machine, &inner) && !run_computation(machine, &inner)) stop_unmodelled(machine);
      return;
    }
    default:
      if (!run_computation(machine, inst)) slot_of(machine, inst->id)->kind = SLOT_NONE;
  }
}

static void declare_value(Machine *machine, const Inst *inst) {
  const Type *type = type_named(machine, inst->type);
  Slot *slot = slot_for(machine, inst);
  if (type->cells == ABSENT) return;
  if (inst->opcode == OpVariable || inst->opcode == OpUntypedVariableKHR)
    declare_variable(machine, inst, type);
  else if (opcode_is_constant(inst->opcode) || inst->opcode == OpUndef || inst->opcode == OpPoisonKHR)
    declare_constant(machine, inst, type);
  else if (inst->opcode == OpFunction)
    slot->traits = decorated_traits(machine, inst->id);
  else
    *slot = (Slot){type, claim_cells(machine, &machine->own_cells, type->cells), SLOT_OWN,
                   decorated_traits(machine, inst->id)};
}

static void declare_instruction(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpCapability: machine->has_descriptor_heaps |= inst->words[1] == CapabilityDescriptorHeapEXT; return;
    case OpMemoryModel:
      if (inst->words[1] == AddressingModelPhysical32) machine->address_width = 32;
      if (inst->words[1] == AddressingModelPhysical64) machine->address_width = 64;
      return;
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

static bool is_modelled_width(uint32_t width) { return width == 16 || width == 32 || width == 64; }

static uint32_t *liberties_at(Machine *machine, uint32_t width) {
  return &machine->float_liberties[is_modelled_width(width) ? width / 32 : 3];
}

static void apply_mode(Machine *machine, const Inst *inst) {
  uint32_t *size = machine->launch.local_size;
  switch (inst->words[2]) {
    case ExecutionModeLocalSize:
    case ExecutionModeLocalSizeId:
      for (uint32_t axis = 0; axis < 3; axis++)
        size[axis] = inst->words[2] == ExecutionModeLocalSize ? inst_word(inst, 3 + axis)
                                                              : (uint32_t)scalar_operand(machine, inst, 3 + axis).bits;
      return;
    case ExecutionModeOutputVertices:
      if (stage_of(machine) == ExecutionModelTessellationControl) size[0] = inst_word(inst, 3);
      return;
    case ExecutionModeInvocations: size[0] = inst_word(inst, 3); return;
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
    case ExecutionModeContractionOff:
      for (uint32_t i = 0; i < 3; i++) machine->float_liberties[i] &= ~(uint32_t)FPFastMathModeAllowContract;
      return;
    case ExecutionModeDenormPreserve:
      if (is_modelled_width(inst_word(inst, 3))) machine->keeps_denormals |= inst_word(inst, 3);
      return;
    case ExecutionModeDerivativeGroupQuadsKHR: machine->launch.has_square_quads = true; return;
    case ExecutionModeRoundingModeRTZ:
      stop_run(machine, RUN_UNSUPPORTED, "rounds other than to nearest, which is not modelled");
    default: return;
  }
}

static void apply_global(Machine *machine, const Inst *inst) {
  bool is_mode = inst->opcode == OpExecutionMode || inst->opcode == OpExecutionModeId;
  if (is_mode && inst->words[1] == machine->entry->words[2]) apply_mode(machine, inst);
  if (slot_of(machine, inst->id)->kind != SLOT_CONSTANT) return;
  const Variable *variable = variable_named(machine, inst->id);
  if (variable) {
    if (region_of(machine, variable->pointer)->holding == HELD_UNSEEN) initialize_variable(machine, inst);
  } else if (stage_has_workgroups(stage_of(machine)) &&
             decoration_of(machine, inst->id, ABSENT, DecorationBuiltIn) == BuiltInWorkgroupSize) {
    for (uint32_t axis = 0; axis < 3; axis++) {
      Value size = part_of(machine, value_of(machine, inst->id), axis);
      require(machine, size.type->cells == 1);
      machine->launch.local_size[axis] = (uint32_t)size.cells->bits;
    }
  }
}

static void set_defaults(Machine *machine) {
  uint32_t stage = stage_of(machine), *size = machine->launch.local_size;
  if (!size[0]) {
    size[0] = stage == ExecutionModelKernel                ? DEFAULT_KERNEL_INVOCATIONS
              : stage == ExecutionModelTessellationControl ? DEFAULT_PATCH_VERTICES
                                                           : 1;
    size[1] = size[2] = 1;
  }
  /* OpenCL allows only contraction, unless an instruction asks for more. */
  for (uint32_t i = 0; i < 3; i++)
    machine->float_liberties[i] = stage == ExecutionModelKernel ? FPFastMathModeAllowContract : UINT32_MAX;
  for (uint32_t i = 0; i < REGION_FIRST_RESOURCE; i++)
    vec_push(machine->arena, machine->regions, (Region){{SPACE_PHYSICAL}, UINT64_MAX});
}

static void read_decorations(Machine *machine) {
  const Index *index = machine->index;
  machine->decorations = decorations_none(machine->arena, index);
  decorations_gather(&machine->decorations, machine->arena, index, index->insts, index->insts + index->inst_count);
  if (machine->decorations.overflow) stop_run(machine, RUN_UNSUPPORTED, "has more decorations than the limit");
  vec_each (Decorated, each, machine->decorations.all)
    machine->relaxes |= each->kind == DecorationRelaxedPrecision && machine->trial.is_strict;
  machine->layouts = type_layouts_begin(machine->arena, index, &machine->decorations);
}

void load_program(Machine *machine) {
  const Inst *first = machine->index->insts, *end = first + machine->index->inst_count;
  /* One more at each end: for an id that is not defined, and to stop a quick run. */
  machine->slots = arena_zeroed_array(machine->arena, Slot, machine->index->inst_count + 2) + 1;
  set_defaults(machine);
  read_decorations(machine);
  for (machine->current = first; machine->current < end; machine->current++)
    declare_instruction(machine, machine->current);
  machine->workgroup = arena_zeroed_array(machine->arena, Cell, machine->workgroup_cells);
  for (machine->current = first; machine->current < end && machine->current->opcode != OpFunction; machine->current++)
    apply_global(machine, machine->current);
  machine->current = machine->entry;
  if (stage_of(machine) == ExecutionModelKernel) declare_arguments(machine);
}
