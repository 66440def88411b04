/* The inputs and outputs of one invocation, by location or built-in. */
#include "run/machine.h"

/* Where a walk through one variable has got to. */
typedef struct InterfaceCursor {
  bool is_input, is_flat;
  uint32_t owner; /* the invocation, or the vertex if the index says so */
  uint32_t location, component, index;
  uint32_t built_in, element;
} InterfaceCursor;

/* A fragment's floats slope gently across the quad, as interpolated values do. Its other inputs are flat. */
static uint64_t fragment_input(const Machine *machine, const InterfaceCursor *cursor, HostPlace place, EvalType type) {
  uint32_t number = machine->self->number, x = number & 1, y = number >> 1 & 1, quad = number / 4;
  place.group = 0;
  uint64_t bits = seeded_scalar(&machine->trial, place, type.kind, type.width).bits;
  /* A second quad is of another primitive, whose own inputs differ wherever the style allows. */
  for (uint64_t first = bits; quad && place.space == SPACE_LOCATION && bits == first && place.group < 8;) {
    place.group++;
    bits = seeded_scalar(&machine->trial, place, type.kind, type.width).bits;
  }
  if (type.kind != EVAL_FLOAT || cursor->is_flat) return bits;
  uint64_t hash = hash_place(machine->trial.seed, place);
  if (cursor->built_in == BuiltInFragCoord && cursor->element < 2) {
    uint64_t corner = machine->trial.is_dispatch ? machine->launch.group[cursor->element] : (hash % 4 + quad) * 2;
    return eval_float_bits((double)(corner + (cursor->element ? y : x)) + 0.5, type.width);
  }
  uint64_t slope = x * (1 + hash % 7) + y * (1 + hash / 7 % 5);
  return eval_float_bits(eval_float_value(bits, type.width) + (double)slope / 512, type.width);
}

static uint64_t input_bits(const Machine *machine, const InterfaceCursor *cursor, HostPlace place, EvalType type) {
  uint32_t stage = stage_of(machine);
  uint64_t bits;
  if (type.kind != EVAL_FLOAT && launched_built_in(machine, cursor->built_in, cursor->element, &bits))
    return bits & low_bits(type.width);
  if (stage == ExecutionModelFragment) return fragment_input(machine, cursor, place, type);
  bool varies = cursor->index & PLACE_OF_VERTEX || cursor->built_in == BuiltInTessCoord || stage_traces_rays(stage) ||
                (stage == ExecutionModelVertex && place.space == SPACE_LOCATION);
  if (!varies) place.group = 0;
  return seeded_scalar(&machine->trial, place, type.kind, type.width).bits;
}

static void visit_scalar(Machine *machine, const InterfaceCursor *cursor, HostPlace place, Cell *cell, EvalType type) {
  /* The reference lists undefined outputs too, since each spoils any other that shares its place. */
  bool is_listed =
      !cell->undefined || machine->trial.is_reference || !(cursor->index & (PLACE_OF_VERTEX | PLACE_OF_PATCH));
  if (cursor->is_input)
    *cell = (Cell){input_bits(machine, cursor, place, type), .undefined = lacks_built_in(machine, cursor->built_in)};
  else if (is_listed)
    vec_push(machine->arena, machine->outcome.outputs,
             (Output){place, {cell->bits, type.kind, type.width, cell->undefined, cell->marks}});
}

/* A scalar or vector takes one location, or two if its 64-bit components spill over. */
static void visit_vector(Machine *machine, InterfaceCursor *cursor, Value value) {
  EvalType type = value.type->numeric;
  uint32_t component = cursor->component;
  for (uint32_t i = 0; i < type.rows; i++, cursor->element++, component += layout_component_count(type.width, 1)) {
    HostPlace place =
        cursor->built_in == ABSENT
            ? (HostPlace){SPACE_LOCATION, cursor->owner, cursor->location + component / 4, cursor->index, component % 4}
            : (HostPlace){SPACE_BUILT_IN, cursor->owner, cursor->built_in, cursor->index, cursor->element};
    visit_scalar(machine, cursor, place, &value.cells[i], type);
  }
  cursor->location += tally_vector(type.width, type.rows).locations;
}

static void apply_decorations(const Machine *machine, InterfaceCursor *cursor, uint32_t id, uint32_t member) {
  uint32_t location = decoration_of(machine, id, member, DecorationLocation),
           component = decoration_of(machine, id, member, DecorationComponent);
  if (location != ABSENT) cursor->location = location;
  cursor->component = component == ABSENT ? 0 : component;
  cursor->built_in = decoration_of(machine, id, member, DecorationBuiltIn);
  cursor->element = 0;
  cursor->is_flat |= decoration_of(machine, id, member, DecorationFlat) != ABSENT;
}

/* MAX_TYPE_DEPTH bounds the recursion. */
static void visit_parts(Machine *machine, InterfaceCursor *cursor, Value value) {
  spend(machine, 1);
  if (value.type->numeric.columns == 1) visit_vector(machine, cursor, value);
  if (value.type->numeric.columns == 1) return;
  bool is_flat = cursor->is_flat;
  for (uint32_t i = 0; i < value.type->length; i++) {
    if (value.type->members) apply_decorations(machine, cursor, value.type->inst->id, i);
    visit_parts(machine, cursor, part_of(machine, value, i));
    cursor->is_flat = is_flat;
  }
}

/* The decoration may stand on the members of a block instead. */
static bool is_qualified(const Machine *machine, const Inst *variable, const Type *type, uint32_t decoration) {
  while (type->element) type = type->element;
  for (uint32_t i = 0; type->members && i < type->length; i++)
    if (decoration_of(machine, type->inst->id, i, decoration) != ABSENT) return true;
  return is_decorated(machine, variable->id, decoration);
}

/* Such an input has an element for each vertex of the primitive, which takes no locations and is not interpolated. */
static void visit_corners(Machine *machine, InterfaceCursor cursor, Value value) {
  cursor.is_flat = true;
  for (uint32_t vertex = 0; vertex < value.type->length; vertex++) {
    InterfaceCursor copy = cursor;
    copy.index = vertex;
    visit_parts(machine, &copy, part_of(machine, value, vertex));
  }
}

static void visit_variable(Machine *machine, const Inst *variable, bool is_input) {
  uint32_t index = decoration_of(machine, variable->id, ABSENT, DecorationIndex), stage = stage_of(machine);
  InterfaceCursor cursor = {is_input, .owner = serial_of(machine, machine->self), .index = index == ABSENT ? 0 : index};
  apply_decorations(machine, &cursor, variable->id, ABSENT);
  Value value = variable_contents(machine, variable);
  if (!is_input && stage == ExecutionModelGeometry) {
    cursor.owner = machine->self->vertices;
    cursor.index |= PLACE_OF_VERTEX | machine->self->number << PLACE_INVOCATION_SHIFT;
  }
  if (is_input && stage == ExecutionModelFragment && value.type->opcode == OpTypeArray &&
      is_qualified(machine, variable, value.type, DecorationPerVertexKHR)) {
    visit_corners(machine, cursor, value);
  } else if (!stage_sees_vertices(stage, is_input)) {
    visit_parts(machine, &cursor, value);
  } else if (value.type->opcode != OpTypeArray || is_qualified(machine, variable, value.type, DecorationPatch) ||
             cursor.built_in == BuiltInTessLevelOuter || cursor.built_in == BuiltInTessLevelInner) {
    cursor.index |= PLACE_OF_PATCH;
    visit_parts(machine, &cursor, value);
  } else {
    for (uint32_t vertex = 0; vertex < value.type->length; vertex++) {
      InterfaceCursor copy = cursor;
      copy.owner = vertex + (is_input ? machine->launch.batch * value.type->length : 0);
      copy.index |= PLACE_OF_VERTEX;
      visit_parts(machine, &copy, part_of(machine, value, vertex));
    }
  }
}

static void visit_interface(Machine *machine, uint32_t storage_class) {
  for (uint32_t at = first_interface_at(machine); at < machine->entry->word_count; at++) {
    const Inst *variable = index_def(machine->index, machine->entry->words[at]);
    if (variable->opcode == OpVariable && variable->words[3] == storage_class)
      visit_variable(machine, variable, storage_class == StorageClassInput);
  }
}

const Variable *interface_variable(const Machine *machine, uint32_t at, uint32_t storage) {
  const Variable *variable = variable_named(machine, machine->entry->words[at]);
  return variable && variable->storage == storage && variable->type && !is_in_bytes(variable->pointer) ? variable
                                                                                                       : NULL;
}

void seed_inputs(Machine *machine) { visit_interface(machine, StorageClassInput); }

void observe_outputs(Machine *machine) {
  const Invocation *self = machine->self;
  if (stage_of(machine) == ExecutionModelFragment)
    vec_push(machine->arena, machine->outcome.outputs,
             (Output){{SPACE_DISCARD, self->number}, {self->discarded, EVAL_BOOL, 1}});
  if (!self->discarded) visit_interface(machine, StorageClassOutput);
}

/* The input, moved a little by each of the three instructions and by its sample or offset. */
void interpolate_input(Machine *machine, const Inst *inst) {
  Value result = value_of(machine, inst->id);
  const Type *pointer = operand(machine, inst, 5).type;
  /* Before legalization it may name a copy, which the legalizer may or may not trace back to its input. */
  require(machine, is_pointer_type(pointer) && pointer->inst->words[2] == StorageClassInput);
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
