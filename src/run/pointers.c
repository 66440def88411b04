/* Instructions that make or compare pointers. */
#include "run/seams.h"

/* A bool has no stated size; OpenGL gives it four bytes. */
uint32_t stored_width(const Machine *machine, const Type *scalar) {
  if (!scalar->numeric.rows) return machine->address_width;
  return scalar->numeric.kind != EVAL_BOOL ? scalar->numeric.width : machine->address_width ? 8 : 32;
}

uint64_t stride_of_parts(const Type *type, Cell pointer) {
  bool row_major = pointer.marks & MARK_ROW_MAJOR;
  if (!is_in_bytes(pointer)) return type->element->cells;
  if (type->opcode == OpTypeVector) return row_major ? pointer.note : type->element->size;
  if (type->opcode != OpTypeMatrix || !pointer.note) return type->stride;
  return row_major ? type->numeric.width / 8u : pointer.note;
}

static bool picks_descriptor(const Machine *machine, Cell pointer, const Type *type) {
  if (!type->is_resource || type->members || pointer.region < REGION_FIRST_RESOURCE) return false;
  return region_of(machine, pointer)->place.space != SPACE_UNSEEN;
}

/* Only a module that is not for Vulkan can give a buffer half a layout. A pass need not keep what is guessed here. */
static void require_whole_layout(Machine *machine, Cell pointer, const Type *type) {
  if (type->states_layout && type->lacks_layout && machine->trial.is_strict && is_in_bytes(pointer) &&
      !machine->address_width && !picks_descriptor(machine, pointer, type))
    stop_run(machine, RUN_UNSUPPORTED, "uses memory whose layout is stated only in part");
}

/* Legalization gives such an array one dimension, and an index is signed. */
static void require_countable(Machine *machine, const Type *array, uint32_t number) {
  bool is_sized = array->opcode == OpTypeArray;
  uint64_t count = is_sized ? array->length : (uint64_t)number + 1;
  for (const Type *row = array->element; row->opcode == OpTypeArray; row = row->element)
    if ((count *= row->length) > INT32_MAX && machine->trial.is_strict)
      stop_run(machine, is_sized ? RUN_UNSUPPORTED : RUN_UNDEFINED_BEHAVIOUR,
               "has more descriptors than an index counts");
}

Cell pointer_to_part(Machine *machine, Cell pointer, const Type *type, uint32_t number) {
  require_whole_layout(machine, pointer, type);
  if (type->members) {
    const Member *member = &type->members[number];
    pointer.marks |= (member->is_relaxed ? MARK_RELAXED : 0) | (member->is_read_only ? MARK_READ_ONLY : 0);
    pointer.bits += is_in_bytes(pointer) ? member->offset : member->cell;
    if (!is_in_bytes(pointer) || pointer.undefined) return pointer;
    pointer.note = (uint16_t)member->matrix_stride;
    pointer.marks = (uint8_t)((pointer.marks & ~MARK_ROW_MAJOR) | (member->row_major ? MARK_ROW_MAJOR : 0));
  } else if (picks_descriptor(machine, pointer, type)) {
    require_countable(machine, type, number);
    Region array = *region_of(machine, pointer);
    array.place.element = array.place.element * type->length + number;
    pointer.region = region_at(machine, array.place);
    region_of(machine, pointer)->variable = array.variable;
  } else {
    pointer.bits += number * stride_of_parts(type, pointer);
  }
  return pointer;
}

uint64_t pointer_stride(Machine *machine, const Type *pointer_type, const Type *pointee, Cell pointer) {
  uint32_t stride = pointer_type->stride;
  if (pointee && !is_in_bytes(pointer)) stride = pointee->cells;
  if (pointee && stride == ABSENT && machine->address_width) stride = pointee->size;
  require(machine, stride && stride != ABSENT);
  return stride;
}

/* ---- Pointers as integers ---- */

/* A kernel's address is a region above an offset. */
static uint32_t offset_bits(const Machine *machine) { return machine->address_width == 32 ? 22 : 48; }

uint64_t address_of(const Machine *machine, Cell pointer) {
  if (pointer.region < REGION_FIRST_RESOURCE) return pointer.bits;
  return (((uint64_t)pointer.region << offset_bits(machine)) + pointer.bits) & low_bits(machine->address_width);
}

Cell pointer_at(const Machine *machine, uint64_t address) {
  uint64_t region = machine->address_width ? address >> offset_bits(machine) : 0;
  if (region >= REGION_FIRST_RESOURCE && region < machine->regions.count)
    return (Cell){address & low_bits(offset_bits(machine)), (uint32_t)region};
  return (Cell){address, address || !machine->address_width ? REGION_PHYSICAL : REGION_NULL};
}

/* Between a pointer and an integer, or a vector of two that holds one. */
static void convert_pointer(Machine *machine, const Inst *inst) {
  Value from = operand(machine, inst, 3), to = value_of(machine, inst->id);
  if (is_pointer_type(from.type) && is_pointer_type(to.type)) {
    copy_cells(machine, to, from);
    return;
  }
  const Type *integer = is_pointer_type(to.type) ? from.type : to.type;
  uint32_t width = integer->numeric.width;
  require(machine, integer->numeric.rows && integer->cells * width <= 64);
  Cell made = {0};
  for (uint32_t i = 0; i < from.type->cells; i++) {
    made.bits |= from.cells[i].bits << i * width;
    made.undefined |= from.cells[i].undefined;
    made.marks |= from.cells[i].marks & MARK_POISON;
  }
  if (is_pointer_type(to.type)) {
    Cell pointer = pointer_at(machine, made.bits);
    *to.cells = (Cell){pointer.bits, pointer.region, 0, made.marks, made.undefined};
    return;
  }
  require(machine, is_pointer_type(from.type) && (is_in_bytes(*from.cells) || from.cells->region == REGION_NULL));
  /* Where a kernel's memory lies is not for a pass to keep. */
  made.undefined |= machine->trial.is_reference && from.cells->region >= REGION_FIRST_RESOURCE;
  for (uint32_t i = 0; i < to.type->cells; i++)
    to.cells[i] =
        (Cell){address_of(machine, *from.cells) >> i * width & low_bits(width), 0, 0, made.marks, made.undefined};
}

/* ---- Access chains ---- */

static uint64_t signed_index(Machine *machine, const Inst *inst, uint32_t at, Cell *pointer) {
  Value index = operand(machine, inst, at);
  require(machine, index.type->opcode == OpTypeInt && index.type->cells == 1);
  if (index.cells->undefined && !pointer->undefined) pointer->note = index.cells->note;
  pointer->undefined |= index.cells->undefined;
  machine->outcome.is_swayed |= (index.cells->marks & MARK_COARSE) != 0;
  return (uint64_t)sign_extend(index.cells->bits, index.type->numeric.width);
}

static bool needs_uniform_index(const Machine *machine, Cell pointer, const Type *type) {
  if (pointer.region < REGION_FIRST_RESOURCE || !is_array_of_parts(type)) return false;
  return picks_descriptor(machine, pointer, type) || region_of(machine, pointer)->place.space == SPACE_PUSH_CONSTANT;
}

/* An index out of range makes the pointer undefined. A runtime array has room for any index that is not negative, and
 * so has any array of a kernel: there only the access has to be within its region. */
static void access_chain(Machine *machine, const Inst *inst, bool is_untyped, bool steps) {
  uint32_t at = is_untyped ? 4 : 3;
  Cell pointer = scalar_operand(machine, inst, at);
  const Type *pointer_type = operand(machine, inst, at++).type;
  const Type *type = is_untyped ? type_named(machine, inst_word(inst, 3)) : pointee_of(machine, pointer_type);
  if (steps) {
    uint64_t element = signed_index(machine, inst, at++, &pointer);
    if (element) pointer.bits += element * pointer_stride(machine, pointer_type, type, pointer);
  }
  for (; at < inst->word_count; at++) {
    uint64_t number = signed_index(machine, inst, at, &pointer);
    require(machine, type->members ? number < type->length : type->element != NULL);
    if (machine->address_width && is_in_bytes(pointer) && !type->members) {
      pointer.bits += number * stride_of_parts(type, pointer);
      type = type->element;
      continue;
    }
    if (number >= type->length && !pointer.undefined) {
      report_fault(machine, (Fault){FAULT_INDEX, pointer, type, number});
      pointer.undefined = true;
      pointer.note = 0;
    }
    if (machine->watches_indexes && slot_of(machine, inst->words[at])->kind == SLOT_OWN &&
        needs_uniform_index(machine, pointer, type))
      pointer.marks |= MARK_INDEXED;
    pointer = pointer_to_part(machine, pointer, type, (uint32_t)number);
    type = part_type(type, (uint32_t)number);
  }
  bool has_no_address =
      machine->address_width && pointer.region >= REGION_FIRST_RESOURCE && pointer.bits >> offset_bits(machine);
  pointer.undefined |=
      (pointer.region == REGION_NULL && pointer.bits) || (has_no_address && machine->trial.is_reference);
  set_result(machine, inst, pointer);
}

/* ---- What a pointer tells ---- */

static void set_integer(Machine *machine, const Inst *inst, uint64_t bits, bool undefined) {
  set_result(machine, inst,
             (Cell){bits & low_bits(value_of(machine, inst->id).type->numeric.width), .undefined = undefined});
}

static void compare_pointers(Machine *machine, const Inst *inst) {
  Cell a = scalar_operand(machine, inst, 3), b = scalar_operand(machine, inst, 4);
  bool undefined = a.undefined || b.undefined;
  if (inst->opcode != OpPtrDiff) {
    set_integer(machine, inst, (a.region == b.region && a.bits == b.bits) == (inst->opcode == OpPtrEqual), undefined);
    return;
  }
  const Type *type = operand(machine, inst, 3).type;
  bool counts_bytes = type->opcode != OpTypePointer; /* whatever its ArrayStride */
  int64_t stride = counts_bytes ? 1 : (int64_t)pointer_stride(machine, type, pointee_of(machine, type), a);
  int64_t apart = (int64_t)(a.bits - b.bits);
  bool share_no_array =
      a.region != b.region || a.region == REGION_NULL || (a.region != REGION_PHYSICAL && apart != (int32_t)apart);
  set_integer(machine, inst, (uint64_t)(apart / stride), undefined || share_no_array);
}

/* In a dispatch, a buffer of no given size gets one the first time that it is asked for. */
static void measure_array(Machine *machine, const Inst *inst, const Type *block, Cell pointer, uint32_t number) {
  require(machine, block->members && number < block->length);
  Region *region = region_of(machine, pointer);
  uint64_t start = pointer.bits + block->members[number].offset, stride = MAX(block->members[number].type->stride, 1);
  uint64_t length = MAX(8 + hash_place(machine->trial.seed, region->place) % 56, machine->launch.total);
  if (region->size == UINT64_MAX && machine->trial.is_dispatch && pointer.region >= REGION_FIRST_RESOURCE)
    region->size = start + length * stride;
  if (region->size != UINT64_MAX) length = (MAX(region->size, start) - start) / stride;
  set_integer(machine, inst, length, pointer.undefined || pointer.region == REGION_NULL);
}

bool compute_pointer(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpAccessChain:
    case OpInBoundsAccessChain: access_chain(machine, inst, false, false); return true;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: access_chain(machine, inst, false, true); return true;
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR: access_chain(machine, inst, true, false); return true;
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR: access_chain(machine, inst, true, true); return true;
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff: compare_pointers(machine, inst); return true;
    case OpArrayLength:
      measure_array(machine, inst, pointee_of(machine, operand(machine, inst, 3).type),
                    scalar_operand(machine, inst, 3), inst_word(inst, 4));
      return true;
    case OpUntypedArrayLengthKHR:
      measure_array(machine, inst, type_named(machine, inst_word(inst, 3)), scalar_operand(machine, inst, 4),
                    inst_word(inst, 5));
      return true;
    case OpBufferPointerEXT: {
      Cell slot = scalar_operand(machine, inst, 3);
      set_result(machine, inst, (Cell){0, heap_region(machine, slot, SPACE_BUFFER), .undefined = slot.undefined});
      return true;
    }
    case OpSizeOf:
      set_integer(machine, inst, pointee_of(machine, operand(machine, inst, 3).type)->size, false);
      return true;
    case OpBitcast:
      if (!is_pointer_type(operand(machine, inst, 3).type) && !is_pointer_type(value_of(machine, inst->id).type))
        return false;
      convert_pointer(machine, inst);
      return true;
    case OpConvertPtrToU:
    case OpConvertUToPtr:
    case OpPtrCastToGeneric:
    case OpGenericCastToPtr: convert_pointer(machine, inst); return true;
    default: return false;
  }
}
