/* Instructions that only compute a value. */
#include "run/machine.h"

void stop_at_operand(Machine *machine, uint32_t id) {
  const Inst *def = index_def(machine->index, id), *type = index_def(machine->index, def->type);
  if (def->opcode == OpVariable)
    stop_run(machine, RUN_UNSUPPORTED, "uses a %s variable of an %s that is too large or not modelled",
             grammar_name(KindStorageClass, def->words[3]),
             opcode_name(index_def(machine->index, inst_word(type, 3))->opcode));
  stop_run(machine, RUN_UNSUPPORTED, "uses an %s of an %s that is too large or not modelled", opcode_name(def->opcode),
           opcode_name(type->opcode));
}

uint64_t deciding_operand(Machine *machine, const Inst *inst, uint32_t at) {
  Cell cell = scalar_operand(machine, inst, at);
  if (cell.undefined)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "directs an %s by an undefined value", opcode_name(inst->opcode));
  return cell.bits;
}

Value part_of(Machine *machine, Value whole, uint32_t number) {
  const Type *type = whole.type;
  require(machine, number < type->length);
  return (Value){whole.cells + (type->members ? type->members[number].cell : number * type->element->cells),
                 part_type(type, number)};
}

void set_result(Machine *machine, const Inst *inst, Cell cell) {
  Value result = value_of(machine, inst->id);
  require(machine, result.type->cells == 1);
  *result.cells = cell;
}

void fill_cells(Machine *machine, Value value, bool undefined) {
  spend(machine, value.type->cells / 16);
  for (uint32_t i = 0; i < value.type->cells; i++) value.cells[i] = (Cell){.undefined = undefined};
}

Cell *spare_cells(Machine *machine, uint32_t count) {
  require(machine, count <= MAX_RUN_CELLS);
  vec_reserve(machine->arena, machine->spare, count + 1);
  return machine->spare.items;
}

void read_numbers(Machine *machine, Value value, EvalValue *numbers) {
  require(machine, value.type->numeric.rows);
  numbers->type = value.type->numeric;
  numbers->undefined = 0;
  for (uint32_t i = 0; i < value.type->cells; i++) {
    numbers->lanes[i] = value.cells[i].bits;
    numbers->undefined |= (uint32_t)value.cells[i].undefined << i;
  }
}

void write_numbers(Machine *machine, Value value, const EvalValue *numbers) {
  require(machine, value.type->cells == eval_lane_count(numbers->type));
  uint32_t region = is_pointer_type(value.type) ? REGION_PHYSICAL : REGION_NULL;
  for (uint32_t i = 0; i < value.type->cells; i++)
    value.cells[i] = (Cell){numbers->lanes[i], region, .undefined = numbers->undefined >> i & 1};
}

static void evaluate(Machine *machine, uint32_t operation, const EvalValue *operands, uint32_t count,
                     EvalValue *result) {
  EvalOutcome outcome = eval_in_default_environment(operation, operands, count, result);
  require(machine, outcome != EVAL_UNSUPPORTED);
  if (machine->trial.looseness) loosen_result(machine, operation, operands, count, outcome, result);
}

EvalValue combine_numbers(Machine *machine, uint32_t operation, const EvalValue *a, const EvalValue *b) {
  EvalValue operands[2] = {*a, *b}, result = {a->type};
  evaluate(machine, operation, operands, 2, &result);
  return result;
}

static void take_operands(Machine *machine, const Value *operands, uint32_t count, Computation *computation) {
  computation->count = count;
  for (uint32_t i = 0; i < count; i++) {
    computation->cells[i] = operands[i].cells;
    read_numbers(machine, operands[i], &computation->operands[i]);
  }
}

static uint32_t list_operands(Machine *machine, const Inst *inst, uint32_t first, uint32_t end, Value operands[4]) {
  require(machine, end - first <= 4);
  for (uint32_t at = first; at < end; at++) operands[at - first] = operand(machine, inst, at);
  return end - first;
}

void compute_into(Machine *machine, uint32_t operation, const Value *operands, uint32_t count, Value result) {
  Computation computation;
  computation.operation = operation;
  computation.result.type = result.type->numeric;
  take_operands(machine, operands, count, &computation);
  evaluate(machine, operation, computation.operands, count, &computation.result);
  if (slot_for(machine, machine->current)->traits & TRAIT_DIRECTS_CONVERSION) direct_conversion(machine, &computation);
  write_numbers(machine, result, &computation.result);
  if (machine->trial.is_strict) mark_computed(machine, &computation, result);
}

/* Each invocation works on the elements of a cooperative matrix that it holds. */
static void compute_elements(Machine *machine, uint32_t operation, const Value *operands, uint32_t count,
                             Value result) {
  if (operation == OpMatrixTimesScalar) operation = result.type->element->numeric.kind == EVAL_FLOAT ? OpFMul : OpIMul;
  for (uint32_t at = 0; at < result.type->length; at++) {
    Value parts[4];
    spend(machine, 1);
    for (uint32_t i = 0; i < count; i++)
      parts[i] = operands[i].type->element ? part_of(machine, operands[i], at) : operands[i];
    compute_into(machine, operation, parts, count, part_of(machine, result, at));
  }
}

static void compute_numbers(Machine *machine, const Inst *inst, uint32_t operation, uint32_t first) {
  uint32_t end = inst->word_count;
  if (operation >= OpSDot && operation <= OpSUDotAccSat) end = operation < OpSDotAccSat ? 5 : 6; /* then a literal */
  Value operands[4], result = value_of(machine, inst->id);
  uint32_t count = list_operands(machine, inst, first, end, operands);
  (result.type->opcode == OpTypeCooperativeMatrixKHR ? compute_elements : compute_into)(machine, operation, operands,
                                                                                        count, result);
}

static void compute_pair(Machine *machine, const Inst *inst, uint32_t operation, uint32_t first, uint32_t end, Value a,
                         Value b) {
  Computation given;
  Value operands[4];
  EvalValue numbers[2] = {{a.type->numeric}, {b.type->numeric}};
  take_operands(machine, operands, list_operands(machine, inst, first, end, operands), &given);
  require(machine, eval_pair(operation, given.operands, given.count, numbers));
  write_numbers(machine, a, &numbers[0]);
  write_numbers(machine, b, &numbers[1]);
  for (uint32_t lane = 0; lane < a.type->cells; lane++)
    a.cells[lane].marks = b.cells[lane].marks = given.cells[0][lane].marks | given.cells[given.count - 1][lane].marks;
}

/* Modf and Frexp store their second result. */
static void compute_and_store(Machine *machine, const Inst *inst, uint32_t operation) {
  Cell cells[EVAL_MAX_LANES];
  Value second = {cells, pointee_of(machine, operand(machine, inst, 6).type)};
  compute_pair(machine, inst, operation, 5, 6, value_of(machine, inst->id), second);
  store_cells(machine, scalar_operand(machine, inst, 6), second);
}

static void construct(Machine *machine, const Inst *inst, Value result, bool replicates) {
  uint32_t filled = 0;
  for (uint32_t i = 0; i < (replicates ? result.type->length : inst->word_count - 3u); i++) {
    Value part = operand(machine, inst, replicates ? 3 : 3 + i);
    require(machine, part.type->cells <= result.type->cells - filled);
    copy_cells(machine, (Value){result.cells + filled, part.type}, part);
    filled += part.type->cells;
    spend(machine, replicates);
  }
  require(machine, filled == result.type->cells); /* a specialized length may outgrow a constant */
}

static Value follow_indexes(Machine *machine, const Inst *inst, uint32_t first, Value value) {
  for (uint32_t at = first; at < inst->word_count; at++) value = part_of(machine, value, inst->words[at]);
  return value;
}

static void shuffle(Machine *machine, const Inst *inst, Value result) {
  Value a = operand(machine, inst, 3), b = operand(machine, inst, 4);
  for (uint32_t at = 5; at < inst->word_count; at++) {
    uint32_t pick = inst->words[at];
    Value lane = part_of(machine, result, at - 5);
    if (pick == UINT32_MAX)
      fill_cells(machine, lane, true);
    else
      copy_cells(machine, lane,
                 pick < a.type->length ? part_of(machine, a, pick) : part_of(machine, b, pick - a.type->length));
  }
}

static void select_whole(Machine *machine, const Inst *inst, Value result) {
  Cell condition = scalar_operand(machine, inst, 3);
  copy_cells(machine, result, operand(machine, inst, condition.bits ? 4 : 5));
  machine->outcome.is_swayed |= (condition.marks & MARK_COARSE) != 0;
  for (uint32_t i = 0; i < result.type->cells && condition.undefined; i++) {
    result.cells[i].undefined = true;
    result.cells[i].marks |= condition.marks & MARK_POISON;
  }
}

static bool compute_operation(Machine *machine, const Inst *inst, uint32_t operation, uint32_t first) {
  if (eval_supports(operation)) {
    compute_numbers(machine, inst, operation, first);
  } else if (eval_supports_pair(operation)) {
    Value result = value_of(machine, inst->id);
    compute_pair(machine, inst, operation, first, inst->word_count, part_of(machine, result, 0),
                 part_of(machine, result, 1));
  } else if (operation == GLSL(Modf) || operation == GLSL(Frexp)) {
    compute_and_store(machine, inst, operation == GLSL(Modf) ? GLSL(ModfStruct) : GLSL(FrexpStruct));
  } else if (operation >= GLSL(InterpolateAtCentroid) && operation <= GLSL(InterpolateAtOffset)) {
    interpolate_input(machine, inst);
  } else {
    return false;
  }
  return true;
}

bool run_computation(Machine *machine, const Inst *inst) {
  if (!inst->type) return false;
  Value result = value_of(machine, inst->id);
  switch (inst->opcode) {
    case OpCompositeConstruct:
    case OpConstantComposite:
    case OpSpecConstantComposite:
      construct(machine, inst, result, result.type->opcode == OpTypeCooperativeMatrixKHR);
      return true;
    case OpCompositeConstructReplicateEXT:
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT: construct(machine, inst, result, true); return true;
    case OpCompositeExtract:
      copy_cells(machine, result, follow_indexes(machine, inst, 4, operand(machine, inst, 3)));
      return true;
    case OpCompositeInsert:
      copy_cells(machine, result, operand(machine, inst, 4));
      copy_cells(machine, follow_indexes(machine, inst, 5, result), operand(machine, inst, 3));
      return true;
    case OpVectorShuffle: shuffle(machine, inst, result); return true;
    case OpCopyObject:
    case OpCopyLogical:
    case OpExpectKHR: copy_cells(machine, result, operand(machine, inst, 3)); return true;
    case OpFreezeKHR:
      copy_cells(machine, result, operand(machine, inst, 3));
      freeze_value(machine, result);
      return true;
    case OpCooperativeMatrixLengthKHR:
      set_result(machine, inst, (Cell){type_named(machine, inst_word(inst, 3))->length});
      return true;
    case OpSelect:
      if (result.type->numeric.rows && !is_pointer_type(result.type)) break;
      select_whole(machine, inst, result);
      return true;
    case OpExtInst: return inst->set == SET_GLSL && compute_operation(machine, inst, OP_GLSL + inst_word(inst, 4), 5);
    default: break;
  }
  return inst->opcode < OP_GLSL && compute_operation(machine, inst, inst->opcode, 3);
}
