/* The inputs and outputs of one invocation, by location or built-in. */
#include "run/machine.h"

/* Where a walk through one variable has got to. */
typedef struct Cursor {
  bool is_input, is_flat;
  uint32_t location, component, index;
  uint32_t built_in, element;
} Cursor;

static uint32_t lane_mask(uint32_t built_in, uint32_t lane) {
  uint32_t equal = 1u << lane, less = equal - 1;
  switch (built_in) {
    case BuiltInSubgroupEqMask: return equal;
    case BuiltInSubgroupLtMask: return less;
    case BuiltInSubgroupLeMask: return less | equal;
    case BuiltInSubgroupGeMask: return ~less;
    default: return ~(less | equal);
  }
}

/* The integer built-ins that must agree with the schedule and with each other. */
static bool scheduled_built_in(const Machine *machine, uint32_t built_in, uint32_t element, uint64_t *bits) {
  const uint32_t *size = machine->local_size;
  uint32_t number = machine->self->number, axis = element % 3, seed = machine->trial.seed;
  uint32_t group = seed % 4 == 1 && axis < 2, local = number;
  for (uint32_t i = 0; i < axis; i++) local /= MAX(size[i], 1);
  local %= MAX(size[axis], 1);
  switch (built_in) {
    case BuiltInVertexId:
    case BuiltInVertexIndex: *bits = (number + seed % 4) % 6; return true;
    case BuiltInLocalInvocationIndex: *bits = number; return true;
    case BuiltInLocalInvocationId: *bits = local; return true;
    case BuiltInWorkgroupId: *bits = group; return true;
    case BuiltInNumWorkgroups: *bits = 3 - axis; return true;
    case BuiltInWorkgroupSize: *bits = size[axis]; return true;
    case BuiltInGlobalInvocationId: *bits = group * size[axis] + local; return true;
    case BuiltInSubgroupSize: *bits = SUBGROUP_SIZE; return true;
    case BuiltInSubgroupId: *bits = number / SUBGROUP_SIZE; return true;
    case BuiltInNumSubgroups: *bits = (size[0] * size[1] * size[2] + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE; return true;
    case BuiltInSubgroupLocalInvocationId: *bits = number % SUBGROUP_SIZE; return true;
    case BuiltInHelperInvocation: *bits = 0; return true;
    default:
      *bits = element ? 0 : lane_mask(built_in, number % SUBGROUP_SIZE);
      return built_in >= BuiltInSubgroupEqMask && built_in <= BuiltInSubgroupLtMask;
  }
}

/* A fragment's floats slope gently across the quad, as interpolated values do. Its other inputs are flat. */
static uint64_t input_bits(const Machine *machine, const Cursor *cursor, HostPlace place, EvalType type) {
  uint32_t seed = machine->trial.seed, x = place.group & 1, y = place.group >> 1 & 1;
  uint64_t bits;
  if (type.kind != EVAL_FLOAT && scheduled_built_in(machine, cursor->built_in, cursor->element, &bits))
    return bits & low_bits(type.width);
  if (machine->entry->words[1] == ExecutionModelVertex && place.space == SPACE_LOCATION)
    return seeded_scalar(&machine->trial, place, type.kind, type.width).bits;
  bool is_second_quad = machine->entry->words[1] == ExecutionModelFragment && place.group >= 4;
  place.group = 0;
  bits = seeded_scalar(&machine->trial, place, type.kind, type.width).bits;
  /* The second quad is of another primitive, whose own inputs differ wherever the style allows. */
  for (uint64_t first = bits; is_second_quad && place.space == SPACE_LOCATION && bits == first && place.group < 8;) {
    place.group++;
    bits = seeded_scalar(&machine->trial, place, type.kind, type.width).bits;
  }
  if (type.kind != EVAL_FLOAT || cursor->is_flat) return bits;
  uint64_t hash = hash_place(seed, place);
  if (cursor->built_in == BuiltInFragCoord && cursor->element < 2)
    return eval_float_bits((double)((hash % 4 + is_second_quad) * 2 + (cursor->element ? y : x)) + 0.5, type.width);
  uint64_t slope = x * (1 + hash % 7) + y * (1 + hash / 7 % 5);
  return eval_float_bits(eval_float_value(bits, type.width) + (double)slope / 512, type.width);
}

static void visit_scalar(Machine *machine, const Cursor *cursor, HostPlace place, Cell *cell, EvalType type) {
  if (cursor->is_input)
    *cell = (Cell){input_bits(machine, cursor, place, type)};
  else
    vec_push(machine->arena, machine->outcome.outputs,
             (Output){place, {cell->bits, type.kind, type.width, cell->undefined, cell->marks}});
}

/* A scalar or vector takes one location, or two if its 64-bit components spill over. */
static void visit_vector(Machine *machine, Cursor *cursor, Value value) {
  EvalType type = value.type->numeric;
  uint32_t component = cursor->component, invocation = machine->self->number;
  for (uint32_t i = 0; i < type.rows; i++, cursor->element++, component += type.width == 64 ? 2 : 1) {
    HostPlace place =
        cursor->built_in == ABSENT
            ? (HostPlace){SPACE_LOCATION, invocation, cursor->location + component / 4, cursor->index, component % 4}
            : (HostPlace){SPACE_BUILT_IN, invocation, cursor->built_in, 0, cursor->element};
    visit_scalar(machine, cursor, place, &value.cells[i], type);
  }
  cursor->location += (component + 3) / 4;
}

static void apply_decorations(const Machine *machine, Cursor *cursor, uint32_t id, uint32_t member) {
  uint32_t location = decoration_of(machine, id, member, DecorationLocation),
           component = decoration_of(machine, id, member, DecorationComponent);
  if (location != ABSENT) cursor->location = location;
  cursor->component = component == ABSENT ? 0 : component;
  cursor->built_in = decoration_of(machine, id, member, DecorationBuiltIn);
  cursor->element = 0;
  cursor->is_flat |= decoration_of(machine, id, member, DecorationFlat) != ABSENT;
}

/* MAX_TYPE_DEPTH bounds the recursion. */
static void visit(Machine *machine, Cursor *cursor, Value value) {
  spend(machine, 1);
  if (value.type->numeric.columns == 1) visit_vector(machine, cursor, value);
  if (value.type->numeric.columns == 1) return;
  bool is_flat = cursor->is_flat;
  for (uint32_t i = 0; i < value.type->length; i++) {
    if (value.type->members) apply_decorations(machine, cursor, value.type->inst->id, i);
    visit(machine, cursor, part_of(machine, value, i));
    cursor->is_flat = is_flat;
  }
}

static void visit_interface(Machine *machine, uint32_t storage_class) {
  const Inst *entry = machine->entry;
  for (uint32_t at = 3 + string_word_count(inst_string(entry, 3)); at < entry->word_count; at++) {
    const Inst *variable = index_def(machine->index, entry->words[at]);
    if (variable->opcode != OpVariable || variable->words[3] != storage_class) continue;
    uint32_t index = decoration_of(machine, variable->id, ABSENT, DecorationIndex);
    Cursor cursor = {.is_input = storage_class == StorageClassInput, .index = index == ABSENT ? 0 : index};
    apply_decorations(machine, &cursor, variable->id, ABSENT);
    visit(machine, &cursor, variable_contents(machine, variable));
  }
}

void seed_inputs(Machine *machine) { visit_interface(machine, StorageClassInput); }

void observe_outputs(Machine *machine) {
  const Invocation *self = machine->self;
  if (machine->entry->words[1] == ExecutionModelFragment)
    vec_push(machine->arena, machine->outcome.outputs,
             (Output){{SPACE_DISCARD, self->number}, {self->discarded, EVAL_BOOL, 1}});
  if (!self->discarded) visit_interface(machine, StorageClassOutput);
}

/* The input, moved a little by each of the three instructions and by its sample or offset. */
void interpolate_input(Machine *machine, const Inst *inst) {
  Value result = value_of(machine, inst->id);
  load_cells(machine, scalar_operand(machine, inst, 5), result);
  EvalValue where = {{0}}, numbers;
  if (inst->word_count > 6) read_numbers(machine, operand(machine, inst, 6), &where);
  double shift = inst->words[4] - GlslInterpolateAtCentroid + 1;
  for (uint32_t i = 0; i < where.type.rows; i++)
    shift += (i + 2) * (where.type.kind == EVAL_FLOAT ? eval_float_value(where.lanes[i], where.type.width)
                                                      : (double)where.lanes[i]);
  read_numbers(machine, result, &numbers);
  require(machine, numbers.type.kind == EVAL_FLOAT);
  for (uint32_t i = 0; i < numbers.type.rows; i++)
    numbers.lanes[i] =
        eval_float_bits(eval_float_value(numbers.lanes[i], numbers.type.width) + shift / 256, numbers.type.width);
  if (where.undefined) numbers.undefined = (uint32_t)low_bits(numbers.type.rows);
  write_numbers(machine, result, &numbers);
}
