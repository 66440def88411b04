/* Loads, stores and products of cooperative matrices, for one invocation of a subgroup that is all there. types.c says
 * which elements each holds. */
#include "run/machine.h"

typedef struct MatrixShape {
  uint32_t rows, columns;
} MatrixShape;

bool is_cooperative(uint32_t opcode) {
  return opcode == OpCooperativeMatrixLoadKHR || opcode == OpCooperativeMatrixStoreKHR ||
         opcode == OpCooperativeMatrixMulAddKHR;
}

static MatrixShape shape_of_matrix(Machine *machine, const Type *type) {
  require(machine, type->opcode == OpTypeCooperativeMatrixKHR);
  return (MatrixShape){(uint32_t)scalar_operand(machine, type->inst, 4).bits,
                       (uint32_t)scalar_operand(machine, type->inst, 5).bits};
}

/* Cells hold the scalars that the variable was declared with, which may be of another width than the component. */
static void transfer_through_cells(Machine *machine, Cell pointer, const Type *scalar, uint64_t bit, Value component,
                                   bool writes) {
  uint32_t cell_width = scalar->numeric.width, width = component.type->numeric.width, piece = MIN(cell_width, width);
  uint64_t first = pointer.bits, mask = low_bits(piece);
  Cell whole = writes ? *component.cells : (Cell){0}, cell;
  for (uint32_t done = 0; done < width; done += piece) {
    uint32_t shift = (uint32_t)((bit + done) % cell_width);
    pointer.bits = first + (bit + done) / cell_width;
    if (writes) {
      /* The rest of the cell may be another invocation's, so it is neither read nor taken as undefined. */
      uint64_t rest = pointer.undefined ? 0 : pointed_at(machine, pointer, scalar).cells->bits & ~(mask << shift);
      cell = (Cell){rest | (whole.bits >> done & mask) << shift, 0, whole.note, whole.marks, whole.undefined};
      store_cells(machine, pointer, (Value){&cell, scalar});
    } else {
      load_cells(machine, pointer, (Value){&cell, scalar});
      whole = (Cell){whole.bits | (cell.bits >> shift & mask) << done, 0, cell.note, whole.marks | cell.marks,
                     whole.undefined || cell.undefined};
    }
  }
  if (!writes) *component.cells = whole;
}

/* The stride counts in the pointer's own type, or in bytes if it has none. */
static void transfer_matrix(Machine *machine, const Inst *inst, bool writes) {
  uint32_t pointer_at = writes ? 1 : 3, size = machine->launch.subgroup_size;
  Value matrix = operand(machine, inst, 2);
  MatrixShape shape = shape_of_matrix(machine, matrix.type);
  const Type *pointer_type = operand(machine, inst, pointer_at).type, *component = matrix.type->element;
  const Type *unit = pointer_type->opcode == OpTypePointer ? pointee_of(machine, pointer_type) : component;
  Cell pointer = scalar_operand(machine, inst, pointer_at), stride = scalar_operand(machine, inst, writes ? 4 : 5);
  uint64_t order = deciding_operand(machine, inst, writes ? 3 : 4);
  require(machine, unit->numeric.columns == 1 && unit->numeric.width >= 8 && pointer.region != REGION_NULL &&
                       order <= CooperativeMatrixLayoutColumnMajorKHR);
  uint32_t stride_bits = pointer_type->opcode == OpTypePointer ? unit->numeric.width * unit->numeric.rows : 8u;
  /* A negative stride is undefined, and no buffer has room for so large a one. */
  pointer.undefined |= stride.undefined || stride.bits > INT32_MAX / (stride_bits / 8);
  bool by_rows = order == CooperativeMatrixLayoutRowMajorKHR;
  for (uint32_t element = lane_of(machine), part = 0; part < matrix.type->length; part++, element += size) {
    Value value = part_of(machine, matrix, part);
    uint32_t row = element / shape.columns, column = element % shape.columns;
    if (row >= shape.rows) {
      if (!writes) *value.cells = (Cell){0};
      continue;
    }
    uint64_t bit = (by_rows ? row : column) * stride.bits * stride_bits +
                   (uint64_t)(by_rows ? column : row) * component->numeric.width;
    Cell in_bytes = {pointer.bits + bit / 8, pointer.region, .undefined = pointer.undefined};
    spend(machine, 1);
    if (is_in_bytes(pointer))
      (writes ? store_cells : load_cells)(machine, in_bytes, value);
    else
      transfer_through_cells(machine, pointer, unit->element ? unit->element : unit, bit, value, writes);
  }
}

/* The element of a matrix, converted to the type of the sum. */
static EvalValue element_as(Machine *machine, Tangle tangle, uint32_t id, uint32_t element, EvalType type,
                            bool is_signed) {
  uint32_t size = machine->launch.subgroup_size;
  if (!(tangle.lanes >> element % size & 1)) return (EvalValue){type, 1};
  EvalValue held, converted = {type};
  read_numbers(machine, part_of(machine, lane_value(machine, tangle, element % size, id), element / size), &held);
  uint32_t operation = type.kind == EVAL_FLOAT ? OpFConvert : is_signed ? OpSConvert : OpUConvert;
  require(machine, eval_in_default_environment(operation, &held, 1, &converted));
  return converted;
}

static void multiply_and_add(Machine *machine, Tangle tangle, const Inst *inst) {
  Value result = value_of(machine, inst->id);
  MatrixShape shape = shape_of_matrix(machine, result.type);
  uint32_t depth = shape_of_matrix(machine, operand(machine, inst, 3).type).columns, flags = inst_word(inst, 6);
  EvalType type = result.type->element->numeric;
  bool is_float = type.kind == EVAL_FLOAT;
  uint32_t element = lane_of(machine);
  for (uint32_t part = 0; part < result.type->length; part++, element += machine->launch.subgroup_size) {
    uint32_t row = element / shape.columns, column = element % shape.columns;
    EvalValue sum = {type};
    spend(machine, depth);
    for (uint32_t k = 0; k < depth && row < shape.rows; k++) {
      EvalValue a = element_as(machine, tangle, inst->words[3], row * depth + k, type,
                               flags & CooperativeMatrixOperandsMatrixASignedComponentsKHR);
      EvalValue b = element_as(machine, tangle, inst->words[4], k * shape.columns + column, type,
                               flags & CooperativeMatrixOperandsMatrixBSignedComponentsKHR);
      EvalValue product = combine_numbers(machine, is_float ? OpFMul : OpIMul, &a, &b);
      sum = combine_numbers(machine, is_float ? OpFAdd : OpIAdd, &sum, &product);
    }
    EvalValue c = element_as(machine, tangle, inst->words[5], element, type,
                             flags & CooperativeMatrixOperandsMatrixCSignedComponentsKHR);
    EvalValue total = combine_numbers(machine, is_float ? OpFAdd : OpIAdd, &sum, &c);
    if (!is_float && flags & CooperativeMatrixOperandsSaturatingAccumulationKHR)
      total.lanes[0] = eval_saturating_sum(sum.lanes[0], c.lanes[0], type.width,
                                           flags & CooperativeMatrixOperandsMatrixResultSignedComponentsKHR);
    write_numbers(machine, part_of(machine, result, part), &total);
  }
}

void cooperate(Machine *machine, Tangle tangle, const Inst *inst) {
  if (tangle.lanes != low_bits(machine->launch.subgroup_size)) {
    if (machine->trial.is_dispatch)
      stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "uses a cooperative matrix in part of a subgroup of %u",
               machine->launch.subgroup_size);
    misbehave(machine, "uses a cooperative matrix in part of a subgroup");
  }
  if (inst->opcode == OpCooperativeMatrixMulAddKHR)
    multiply_and_add(machine, tangle, inst);
  else
    transfer_matrix(machine, inst, inst->opcode == OpCooperativeMatrixStoreKHR);
}
