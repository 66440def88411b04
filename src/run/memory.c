/* Pointers, loads, stores and atomics. */
#include "run/machine.h"

uint32_t region_at(Machine *machine, HostPlace place) {
  uint64_t key = hash_place(0, place);
  for (uint32_t found; (found = map_get(&machine->region_numbers, key)); key++)
    if (!compare_places(&machine->regions.items[found], &place)) return found;
  map_put(machine->arena, &machine->region_numbers, key, machine->regions.count);
  vec_push(machine->arena, machine->regions, place);
  return machine->regions.count - 1;
}

static bool is_host(Cell pointer) { return pointer.region >= REGION_PHYSICAL; }

/* A bool has no stated size; OpenGL gives it four bytes. */
static uint32_t stored_width(const Type *scalar) {
  return scalar->numeric.kind == EVAL_BOOL ? 32 : scalar->numeric.width;
}

static uint64_t host_stride(const Type *type, Cell pointer) {
  bool row_major = pointer.marks & MARK_ROW_MAJOR;
  if (type->opcode == OpTypeVector) return row_major ? pointer.matrix_stride : stored_width(type->element) / 8;
  if (type->opcode != OpTypeMatrix || !pointer.matrix_stride) return type->stride;
  return row_major ? type->numeric.width / 8u : pointer.matrix_stride;
}

static Cell pointer_to_part(Machine *machine, Cell pointer, const Type *type, uint32_t number) {
  if (type->members && type->members[number].is_relaxed) pointer.marks |= MARK_RELAXED;
  if (!is_host(pointer)) {
    pointer.bits += type->members ? type->members[number].cell : (uint64_t)number * type->element->cells;
  } else if (type->members) {
    pointer.bits += type->members[number].offset;
    pointer.matrix_stride = (uint16_t)type->members[number].matrix_stride;
    pointer.marks =
        (uint8_t)((pointer.marks & ~MARK_ROW_MAJOR) | (type->members[number].row_major ? MARK_ROW_MAJOR : 0));
  } else if (type->is_resource && pointer.region != REGION_PHYSICAL) {
    HostPlace place = machine->regions.items[pointer.region];
    place.element = place.element * type->length + number;
    pointer.region = region_at(machine, place);
  } else {
    pointer.bits += number * host_stride(type, pointer);
  }
  return pointer;
}

static void transfer_scalar(Machine *machine, Cell pointer, Value value, bool writes) {
  const Type *type = value.type;
  uint32_t kind = type->numeric.kind == EVAL_FLOAT ? EVAL_FLOAT : EVAL_INT;
  if (machine->trial.watches_order) watch_order(machine, pointer, stored_width(type) / 8, writes);
  if (writes) {
    require(machine, type->numeric.rows);
    host_write(machine, pointer.region, pointer.bits,
               (Scalar){value.cells->bits, (uint8_t)kind, (uint8_t)stored_width(type), value.cells->undefined,
                        value.cells->marks & MARKS_OF_NUMBERS});
  } else if (type->is_resource) {
    *value.cells = (Cell){hash_place(machine->trial.seed, machine->regions.items[pointer.region]), pointer.region,
                          .marks = pointer.marks & MARK_INDEXED};
  } else {
    require(machine, type->numeric.rows);
    bool is_pointer = type->opcode == OpTypePointer;
    Scalar read =
        host_read(machine, pointer.region, pointer.bits, is_pointer ? SEEDED_ADDRESS : kind, stored_width(type));
    if (type->numeric.kind == EVAL_BOOL) read.bits &= 1;
    *value.cells = (Cell){read.bits, is_pointer ? REGION_PHYSICAL : REGION_NULL, 0, read.marks, read.undefined};
  }
}

/* MAX_TYPE_DEPTH bounds the recursion. */
static void transfer(Machine *machine, Cell pointer, Value value, bool writes) {
  spend(machine, 1);
  if (!value.type->members && !value.type->element) {
    if (value.type->cells) transfer_scalar(machine, pointer, value, writes);
    return;
  }
  for (uint32_t i = 0; i < value.type->length; i++)
    transfer(machine, pointer_to_part(machine, pointer, value.type, i), part_of(machine, value, i), writes);
}

static Value pointed_at(Machine *machine, Cell pointer, const Type *type) {
  bool is_own = pointer.region == REGION_OWN;
  uint32_t size = is_own ? machine->own_cells : machine->workgroup_cells;
  require(machine, is_own ? machine->self != NULL : machine->workgroup != NULL);
  if (pointer.bits > size || type->cells > size - pointer.bits)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "reaches outside a variable");
  return (Value){(is_own ? machine->self->cells : machine->workgroup) + pointer.bits, type};
}

void load_cells(Machine *machine, Cell pointer, Value to) {
  if (pointer.undefined) misbehave(machine, "loads out of bounds or through an undefined pointer");
  if (pointer.undefined || pointer.region == REGION_NULL)
    fill_cells(machine, to, true);
  else if (is_host(pointer))
    transfer(machine, pointer, to, false);
  else
    copy_cells(machine, to, pointed_at(machine, pointer, to.type));
  if (machine->trial.watches_order && !is_host(pointer)) watch_order(machine, pointer, to.type->cells, false);
  if (machine->relaxes) relax_value(machine, to, pointer.marks & MARK_RELAXED);
}

void store_cells(Machine *machine, Cell pointer, Value from) {
  require(machine, machine->self);
  if (pointer.undefined || pointer.region == REGION_NULL)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "stores out of bounds or through an undefined pointer");
  if (machine->relaxes && (pointer.marks & MARK_RELAXED || from.type->has_relaxed_members)) {
    Value relaxed = {spare_cells(machine, from.type->cells), from.type};
    copy_cells(machine, relaxed, from);
    relax_value(machine, relaxed, pointer.marks & MARK_RELAXED);
    from = relaxed;
  }
  if (machine->trial.watches_order && !is_host(pointer)) watch_order(machine, pointer, from.type->cells, true);
  if (!is_host(pointer))
    copy_cells(machine, pointed_at(machine, pointer, from.type), from);
  else if (!machine->self->discarded)
    transfer(machine, pointer, from, true);
}

static void store_operand(Machine *machine, const Inst *inst) {
  Cell pointer = scalar_operand(machine, inst, 1);
  Value value = operand(machine, inst, 2);
  store_cells(machine, pointer, value);
  if (machine->watches_indexes && !is_host(pointer))
    vouch_for_stored(machine, inst->words[2], pointed_at(machine, pointer, value.type));
}

Value variable_contents(Machine *machine, const Inst *variable) {
  Value pointer = value_of(machine, variable->id);
  return pointed_at(machine, *pointer.cells, pointee_of(machine, pointer.type));
}

void initialize_variable(Machine *machine, const Inst *variable) {
  if (variable->word_count > 4)
    copy_cells(machine, variable_contents(machine, variable), operand(machine, variable, 4));
  else
    fill_cells(machine, variable_contents(machine, variable), true);
}

static uint64_t signed_operand(Machine *machine, const Inst *inst, uint32_t at, bool *undefined) {
  Value index = operand(machine, inst, at);
  require(machine, index.type->opcode == OpTypeInt && index.type->cells == 1);
  *undefined |= index.cells->undefined;
  machine->outcome.is_swayed |= (index.cells->marks & MARK_COARSE) != 0;
  return (uint64_t)sign_extend(index.cells->bits, index.type->numeric.width);
}

static uint64_t element_stride(Machine *machine, const Type *pointer_type, Cell pointer) {
  uint32_t stride = is_host(pointer) ? pointer_type->stride : pointee_of(machine, pointer_type)->cells;
  require(machine, stride && stride != ABSENT);
  return stride;
}

static bool needs_uniform_index(const Machine *machine, Cell pointer, const Type *type) {
  if (pointer.region < REGION_FIRST_RESOURCE || (type->opcode != OpTypeArray && type->opcode != OpTypeRuntimeArray))
    return false;
  return type->is_resource || machine->regions.items[pointer.region].space == SPACE_PUSH_CONSTANT;
}

/* An index out of range makes the pointer undefined. A runtime array has room for any index that is not negative. */
static void access_chain(Machine *machine, const Inst *inst) {
  Cell pointer = scalar_operand(machine, inst, 3);
  const Type *pointer_type = operand(machine, inst, 3).type, *type = pointee_of(machine, pointer_type);
  uint32_t at = 4;
  if (inst->opcode == OpPtrAccessChain || inst->opcode == OpInBoundsPtrAccessChain) {
    uint64_t element = signed_operand(machine, inst, at++, &pointer.undefined);
    if (element) pointer.bits += element * element_stride(machine, pointer_type, pointer);
  }
  for (; at < inst->word_count; at++) {
    uint64_t number = signed_operand(machine, inst, at, &pointer.undefined);
    require(machine, type->members ? number < type->length : type->element != NULL);
    pointer.undefined |= number >= type->length;
    if (machine->watches_indexes && slot_of(machine, inst->words[at])->kind == SLOT_OWN &&
        needs_uniform_index(machine, pointer, type))
      pointer.marks |= MARK_INDEXED;
    pointer = pointer_to_part(machine, pointer, type, (uint32_t)number);
    type = part_type(type, (uint32_t)number);
  }
  copy_cells(machine, value_of(machine, inst->id), (Value){&pointer, pointer_type});
}

static void set_scalar(Machine *machine, const Inst *inst, uint64_t bits, bool undefined) {
  Value result = value_of(machine, inst->id);
  write_numbers(machine, result,
                &(EvalValue){{.rows = 1, .columns = 1}, undefined, {bits & low_bits(result.type->numeric.width)}});
}

static void compare_pointers(Machine *machine, const Inst *inst) {
  Cell a = scalar_operand(machine, inst, 3), b = scalar_operand(machine, inst, 4);
  if (inst->opcode == OpPtrDiff) {
    int64_t stride = (int64_t)element_stride(machine, operand(machine, inst, 3).type, a);
    set_scalar(machine, inst, (uint64_t)((int64_t)(a.bits - b.bits) / stride),
               a.undefined || b.undefined || a.region != b.region);
  } else {
    set_scalar(machine, inst, (a.region == b.region && a.bits == b.bits) == (inst->opcode == OpPtrEqual),
               a.undefined || b.undefined);
  }
}

static void copy_memory(Machine *machine, const Inst *inst) {
  const Type *to = pointee_of(machine, operand(machine, inst, 1).type),
             *from = pointee_of(machine, operand(machine, inst, 2).type);
  require(machine, to->cells == from->cells);
  Cell *cells = spare_cells(machine, from->cells);
  load_cells(machine, scalar_operand(machine, inst, 2), (Value){cells, from});
  store_cells(machine, scalar_operand(machine, inst, 1), (Value){cells, to});
}

/* What combines the old value with the operand; OpCopyObject keeps the operand alone. */
static uint32_t atomic_operation(uint32_t opcode) {
  switch (opcode) {
    case OpAtomicExchange:
    case OpAtomicCompareExchange:
    case OpAtomicCompareExchangeWeak: return OpCopyObject;
    case OpAtomicIIncrement:
    case OpAtomicIAdd: return OpIAdd;
    case OpAtomicIDecrement:
    case OpAtomicISub: return OpISub;
    case OpAtomicSMin: return GLSL(SMin);
    case OpAtomicUMin: return GLSL(UMin);
    case OpAtomicSMax: return GLSL(SMax);
    case OpAtomicUMax: return GLSL(UMax);
    case OpAtomicAnd: return OpBitwiseAnd;
    case OpAtomicOr: return OpBitwiseOr;
    case OpAtomicXor: return OpBitwiseXor;
    case OpAtomicFAddEXT: return OpFAdd;
    case OpAtomicFMinEXT: return GLSL(NMin);
    case OpAtomicFMaxEXT: return GLSL(NMax);
    default: return OpNop;
  }
}

bool is_atomic_opcode(uint32_t opcode) {
  return opcode == OpAtomicLoad || opcode == OpAtomicStore || atomic_operation(opcode) != OpNop;
}

static void modify_atomically(Machine *machine, const Inst *inst, uint32_t operation) {
  bool compares = inst->opcode == OpAtomicCompareExchange || inst->opcode == OpAtomicCompareExchangeWeak;
  Cell pointer = scalar_operand(machine, inst, 3), cells[EVAL_MAX_LANES];
  Value result = value_of(machine, inst->id);
  load_cells(machine, pointer, result);
  EvalValue old, given = {result.type->numeric, 0, {1}};
  read_numbers(machine, result, &old);
  if (inst->word_count > 6) read_numbers(machine, operand(machine, inst, compares ? 7 : 6), &given);
  if (compares) {
    Cell comparator = scalar_operand(machine, inst, 8);
    if (comparator.undefined || old.undefined)
      given.undefined = 1;
    else if (comparator.bits != old.lanes[0])
      return;
  }
  if (operation != OpCopyObject) given = combine_numbers(machine, operation, &old, &given);
  write_numbers(machine, (Value){cells, result.type}, &given);
  store_cells(machine, pointer, (Value){cells, result.type});
}

bool access_memory(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpLoad:
    case OpAtomicLoad: load_cells(machine, scalar_operand(machine, inst, 3), value_of(machine, inst->id)); return true;
    case OpStore: store_operand(machine, inst); return true;
    case OpAtomicStore: store_cells(machine, scalar_operand(machine, inst, 1), operand(machine, inst, 4)); return true;
    case OpCopyMemory: copy_memory(machine, inst); return true;
    case OpVariable:
      if (slot_of(machine, inst->id)->kind == SLOT_CONSTANT) initialize_variable(machine, inst);
      return true;
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: access_chain(machine, inst); return true;
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff: compare_pointers(machine, inst); return true;
    case OpArrayLength: {
      Cell block = scalar_operand(machine, inst, 3);
      set_scalar(machine, inst, 8 + hash_place(machine->trial.seed, machine->regions.items[block.region]) % 56,
                 block.undefined);
      return true;
    }
    default:
      if (atomic_operation(inst->opcode) == OpNop) return false;
      modify_atomically(machine, inst, atomic_operation(inst->opcode));
      return true;
  }
}
