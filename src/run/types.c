/* How each type lies in cells, and in bytes. */
#include "run/machine.h"

/* Where a shader gives no layout, as for OpenGL's plain uniforms, each scalar takes this many bytes. */
enum { UNSTATED_SCALAR_BYTES = 32 };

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
static uint32_t limited_bytes(uint64_t bytes) { return (uint32_t)MIN(bytes, ABSENT); }

/* An offset or stride may be given by a constant, whose value only the run knows. */
static uint32_t amount_in_run(Machine *machine, uint32_t id, uint32_t member, uint32_t decoration, uint32_t stated) {
  uint32_t constant = machine->has_descriptor_heaps ? decoration_of(machine, id, member, decoration) : ABSENT;
  if (constant == ABSENT || slot_of(machine, constant)->kind != SLOT_CONSTANT) return stated;
  Value value = value_of(machine, constant);
  return value.type->cells == 1 ? (uint32_t)value.cells->bits : stated;
}

static void shape_numbers(Type *type) {
  EvalType numeric = type->element->numeric;
  if (!numeric.rows || type->cells > EVAL_MAX_LANES || !type->length) return;
  if (type->opcode == OpTypeVector && type->element->cells == 1)
    type->numeric = (EvalType){numeric.kind, numeric.width, (uint8_t)type->length, 1};
  if (type->opcode == OpTypeMatrix && numeric.columns == 1)
    type->numeric = (EvalType){numeric.kind, numeric.width, numeric.rows, (uint8_t)type->length};
}

static void shape_sequence(Machine *machine, Type *type, uint64_t length) {
  const Type *element = type->element = type_named(machine, type->inst->words[2]);
  type->length = (uint32_t)MIN(length, ABSENT);
  type->cells = limited_cells((uint64_t)type->length * MAX(element->cells, type->length == ABSENT));
  type->depth = element->depth + 1;
  bool is_laid_out = type->stride != ABSENT && (!element->holds_handles || machine->has_descriptor_heaps);
  type->is_resource = element->is_resource && !is_laid_out;
  type->holds_handles = element->holds_handles;
  type->has_relaxed_members = element->has_relaxed_members;
  bool is_vector = type->opcode == OpTypeVector;
  type->size = limited_bytes((uint64_t)element->size * (is_vector && length == 3 ? 4 : type->length));
  type->alignment = is_vector ? MAX(type->size, 1) : element->alignment;
  type->states_layout = element->states_layout || type->stride != ABSENT;
  type->lacks_layout = element->lacks_layout || (is_array_of_parts(type) && type->stride == ABSENT);
  if (type->stride == ABSENT)
    type->stride = machine->address_width ? element->size : element->cells * UNSTATED_SCALAR_BYTES;
  shape_numbers(type);
}

/* Element e, counted along the rows, is part e / N of invocation e % N of a subgroup of N. */
static void shape_cooperative_matrix(Machine *machine, Type *type) {
  const Inst *inst = type->inst;
  uint64_t rows = scalar_operand(machine, inst, 4).bits, columns = scalar_operand(machine, inst, 5).bits;
  if (scalar_operand(machine, inst, 3).bits != ScopeSubgroup || rows - 1 >= 256 || columns - 1 >= 256 ||
      eval_lane_count(type_named(machine, inst->words[2])->numeric) != 1)
    return;
  shape_sequence(machine, type, (rows * columns - 1) / machine->launch.subgroup_size + 1);
}

static void shape_struct(Machine *machine, Type *type) {
  uint32_t id = type->inst->id;
  type->length = type->inst->word_count - 2u;
  require(machine, type->layout->inst == type->inst);
  Member *members = arena_array(machine->arena, Member, type->length);
  bool is_packed = is_decorated(machine, id, DecorationCPacked);
  uint64_t cells = 0, bytes = 0;
  for (uint32_t i = 0; i < type->length; i++) {
    const Type *member = type_named(machine, type->inst->words[2 + i]);
    const MemberLayout *stated = &type->layout->members[i];
    uint32_t alignment = is_packed ? 1 : member->alignment, stride = stated->matrix_stride;
    uint32_t offset = amount_in_run(machine, id, i, DecorationOffsetIdEXT, stated->offset);
    require(machine, stride == NOT_STATED || stride <= UINT16_MAX);
    bytes = layout_round_up(bytes, alignment);
    type->states_layout |= member->states_layout || offset != NOT_STATED;
    type->lacks_layout |= member->lacks_layout || offset == NOT_STATED ||
                          (stride == NOT_STATED && stated->type->innermost->inst->opcode == OpTypeMatrix);
    if (offset == NOT_STATED) offset = (uint32_t)(machine->address_width ? bytes : cells * UNSTATED_SCALAR_BYTES);
    members[i] = (Member){member,
                          (uint32_t)cells,
                          offset,
                          stride == NOT_STATED ? 0 : stride,
                          stated->is_row_major,
                          machine->relaxes && decoration_of(machine, id, i, DecorationRelaxedPrecision) != ABSENT,
                          machine->trial.is_strict && decoration_of(machine, id, i, DecorationNonWritable) != ABSENT};
    type->has_relaxed_members |= members[i].is_relaxed || member->has_relaxed_members;
    type->holds_handles |= member->holds_handles;
    type->depth = MAX(type->depth, member->depth + 1);
    type->alignment = MAX(type->alignment, alignment);
    cells += member->cells;
    bytes += member->size;
  }
  type->members = members;
  type->cells = limited_cells(cells);
  type->size = limited_bytes(layout_round_up(bytes, type->alignment));
  type->is_resource = is_decorated(machine, id, DecorationBlock) || is_decorated(machine, id, DecorationBufferBlock);
}

static void shape_scalar(Machine *machine, Type *type, EvalKind kind, uint32_t width) {
  bool is_ordinary =
      kind == EVAL_BOOL || (is_power_of_two(width) && width >= (kind == EVAL_INT ? 8 : 16) && width <= 64);
  if (!is_ordinary) return;
  type->numeric = (EvalType){(uint8_t)kind, (uint8_t)width, 1, 1};
  type->cells = 1;
  type->size = type->alignment = stored_width(machine, type) / 8;
}

void declare_type(Machine *machine, const Inst *inst) {
  uint64_t length = inst->opcode == OpTypeArray ? scalar_operand(machine, inst, 3).bits : 0;
  const TypeLayout *layout = type_layouts_add(machine->layouts, inst, (uint32_t)MIN(length, ABSENT));
  Type *type = arena_new(machine->arena, Type);
  *type = (Type){
      inst,           layout,
      inst->opcode,   .cells = ABSENT,
      .alignment = 1, .stride = amount_in_run(machine, inst->id, ABSENT, DecorationArrayStrideIdEXT, layout->stride)};
  switch (inst->opcode) {
    case OpTypeVoid: type->cells = 0; break;
    case OpTypeBool: shape_scalar(machine, type, EVAL_BOOL, 1); break;
    case OpTypeInt: shape_scalar(machine, type, EVAL_INT, inst->words[2]); break;
    case OpTypeFloat: shape_scalar(machine, type, EVAL_FLOAT, inst->word_count == 3 ? inst->words[2] : 0); break;
    case OpTypeVector:
    case OpTypeMatrix: shape_sequence(machine, type, inst->words[3]); break;
    case OpTypeArray: shape_sequence(machine, type, length); break;
    case OpTypeRuntimeArray: shape_sequence(machine, type, ABSENT); break;
    case OpTypeCooperativeMatrixKHR: shape_cooperative_matrix(machine, type); break;
    case OpTypeStruct: shape_struct(machine, type); break;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR:
      type->cells = 1;
      type->size = type->alignment = MAX(machine->address_width / 8, 1);
      if (inst->words[2] == StorageClassPhysicalStorageBuffer) shape_scalar(machine, type, EVAL_INT, 64);
      break;
    case OpTypeImage:
    case OpTypeSampler:
    case OpTypeSampledImage:
    case OpTypeAccelerationStructureKHR:
    case OpTypeBufferEXT:
      type->cells = 1;
      type->is_resource = type->holds_handles = true;
      break;
    case OpTypeRayQueryKHR: type->cells = RAY_QUERY_CELLS; break;
    case OpTypeHitObjectNV:
    case OpTypeHitObjectEXT: type->cells = 1; break;
    default: break;
  }
  if (type->depth > MAX_TYPE_DEPTH) stop_run(machine, RUN_UNSUPPORTED, "nests types more than %d deep", MAX_TYPE_DEPTH);
  *slot_of(machine, inst->id) = (Slot){type, 0, SLOT_TYPE};
}
