/* Loads, stores and copies. */
#include "run/seams.h"
#include "run/texture.h"

uint32_t heap_region(Machine *machine, Cell slot, uint32_t space) {
  return region_at(machine, (HostPlace){space, ABSENT, region_of(machine, slot)->place.number, (uint32_t)slot.bits});
}

static void show_access(Machine *machine, Cell pointer, Value value, uint32_t size, bool writes) {
  if (!machine->observers || !machine->self) return;
  MemoryAccess access = {pointer, value.type, size, writes, writes && size ? *value.cells : (Cell){0}};
  notify_observers(machine, access, machine, &access);
}

/* A load gives an undefined value. A store ends the run, unless an observer is there to report it. */
static void access_wrongly(Machine *machine, Fault fault) {
  report_fault(machine, fault);
  if (!fault.writes)
    misbehave(machine, "loads out of bounds or through an undefined pointer");
  else if (!machine->trial.survives_faults)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "stores out of bounds or through an undefined pointer");
}

static void load_handle(Machine *machine, Cell pointer, Value to) {
  bool is_in_heap = region_of(machine, pointer)->place.space == SPACE_HEAP;
  uint32_t region = is_in_heap ? heap_region(machine, pointer, SPACE_IMAGE) : pointer.region;
  *to.cells = (Cell){region, region, .marks = pointer.marks & MARK_INDEXED};
}

/* In memory that no host sees, an undefined scalar's bytes carry its note. */
static void store_scalar(Machine *machine, Cell pointer, Value from, Scalar scalar) {
  Cell cell = *from.cells;
  bool is_pointer = is_pointer_type(from.type);
  require(machine, !is_pointer || cell.undefined || is_in_bytes(cell) || cell.region == REGION_NULL);
  scalar.bits = is_pointer ? address_of(machine, cell) : cell.bits;
  const Region *region = region_of(machine, pointer);
  if (cell.undefined && region->holding & HELD_UNSEEN) scalar.bits = cell.note;
  /* Where a kernel's memory lies is not for a pass to keep. */
  bool shows_address = is_pointer && cell.region >= REGION_FIRST_RESOURCE && !region->holding;
  scalar.undefined = cell.undefined || (shows_address && machine->trial.is_reference);
  scalar.marks = cell.marks & MARKS_OF_NUMBERS;
  (region->texture ? write_texel_part : write_bytes)(machine, pointer, scalar);
}

static void load_scalar(Machine *machine, Cell pointer, Value to, Scalar like) {
  const Region *region = region_of(machine, pointer);
  bool is_pointer = is_pointer_type(to.type);
  Scalar read = (region->texture ? read_texel_part : read_bytes)(machine, pointer,
                                                                 is_pointer ? SEEDED_ADDRESS : like.kind, like.width);
  *to.cells = is_pointer ? pointer_at(machine, read.bits) : (Cell){read.bits & low_bits(to.type->numeric.width)};
  to.cells->marks = read.marks;
  to.cells->undefined = read.undefined;
  if (read.undefined && region->holding & HELD_UNSEEN) to.cells->note = (uint16_t)read.bits;
}

/* Passes take these promises at their word, so a run that breaks one proves nothing. */
static void hold_to_promises(Machine *machine, Cell pointer, bool writes) {
  Region *region = region_of(machine, pointer);
  region->was_written |= writes;
  region->was_read_as_uniform |= (pointer.marks & MARK_UNIFORM_BLOCK) != 0;
  if (writes && pointer.marks & MARK_READ_ONLY && !region->holding)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "stores to memory that is NonWritable");
  if (region->was_written && region->was_read_as_uniform)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "stores to memory that it reads as a uniform block");
}

static void transfer_scalar(Machine *machine, Cell pointer, Value value, bool writes) {
  const Type *type = value.type;
  if (type->is_resource && !writes) {
    load_handle(machine, pointer, value);
    return;
  }
  require(machine, type->numeric.rows || (is_pointer_type(type) && machine->address_width));
  Scalar like = {0, type->numeric.kind == EVAL_FLOAT ? EVAL_FLOAT : EVAL_INT, (uint8_t)stored_width(machine, type)};
  const Region *region = region_of(machine, pointer);
  uint32_t size = like.width / 8u;
  bool is_outside = region->texture ? !texel_is_inside(region->texture, pointer.bits)
                                    : region->size != UINT64_MAX &&
                                          (pointer.bits > region->size || size > region->size - pointer.bits);
  if (machine->trial.is_strict) hold_to_promises(machine, pointer, writes);
  if (is_outside) {
    access_wrongly(machine, (Fault){FAULT_PAST_THE_END, pointer, type, size, writes});
    if (!writes) *value.cells = (Cell){.undefined = true};
  } else if (writes) {
    store_scalar(machine, pointer, value, like);
    show_access(machine, pointer, value, size, true);
  } else {
    show_access(machine, pointer, value, size, false);
    load_scalar(machine, pointer, value, like);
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

Value pointed_at(Machine *machine, Cell pointer, const Type *type) {
  bool is_own = pointer.region == REGION_OWN;
  uint32_t size = is_own ? machine->own_cells : machine->workgroup_cells;
  require(machine, is_own ? machine->self != NULL : machine->workgroup != NULL);
  if (pointer.bits > size || type->cells > size - pointer.bits)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "reaches outside a variable");
  return (Value){(is_own ? machine->self->cells : machine->workgroup) + pointer.bits, type};
}

void load_cells(Machine *machine, Cell pointer, Value to) {
  if (pointer.undefined || pointer.region == REGION_NULL) {
    access_wrongly(machine, (Fault){FAULT_BAD_POINTER, pointer, to.type});
    fill_cells(machine, to, true);
  } else if (is_in_bytes(pointer)) {
    transfer(machine, pointer, to, false);
  } else {
    Value from = pointed_at(machine, pointer, to.type);
    show_access(machine, pointer, to, to.type->cells, false);
    copy_cells(machine, to, from);
  }
  if (machine->relaxes) relax_value(machine, to, pointer.marks & MARK_RELAXED);
}

void store_cells(Machine *machine, Cell pointer, Value from) {
  if (pointer.undefined || pointer.region == REGION_NULL) {
    access_wrongly(machine, (Fault){FAULT_BAD_POINTER, pointer, from.type, .writes = true});
    return;
  }
  if (machine->relaxes && (pointer.marks & MARK_RELAXED || from.type->has_relaxed_members)) {
    Value relaxed = {spare_cells(machine, from.type->cells), from.type};
    copy_cells(machine, relaxed, from);
    relax_value(machine, relaxed, pointer.marks & MARK_RELAXED);
    from = relaxed;
  }
  if (!is_in_bytes(pointer)) {
    copy_cells(machine, pointed_at(machine, pointer, from.type), from);
    show_access(machine, pointer, from, from.type->cells, true);
  } else if (!machine->self || !machine->self->discarded || region_of(machine, pointer)->holding & HELD_UNSEEN) {
    /* A helper invocation still writes its own variables, which are bytes under physical addressing. */
    transfer(machine, pointer, from, true);
  }
}

static void store_operand(Machine *machine, const Inst *inst) {
  Cell pointer = scalar_operand(machine, inst, 1);
  Value value = operand(machine, inst, 2);
  store_cells(machine, pointer, value);
  if (machine->watches_indexes && pointer.region == REGION_OWN && !pointer.undefined)
    vouch_for_stored(machine, inst->words[2], pointed_at(machine, pointer, value.type));
}

/* At least one of the two pointers has a type. */
static void copy_memory(Machine *machine, const Inst *inst) {
  const Type *target = operand(machine, inst, 1).type, *source = operand(machine, inst, 2).type;
  const Type *to = pointee_of(machine, target->opcode == OpTypePointer ? target : source);
  const Type *from = pointee_of(machine, source->opcode == OpTypePointer ? source : target);
  require(machine, to->cells == from->cells);
  Cell *cells = spare_cells(machine, from->cells);
  load_cells(machine, scalar_operand(machine, inst, 2), (Value){cells, from});
  store_cells(machine, scalar_operand(machine, inst, 1), (Value){cells, to});
}

Type integer_type_of_width(uint32_t width) {
  return (Type){.opcode = OpTypeInt, .numeric = {EVAL_INT, (uint8_t)width, 1, 1}, .cells = 1, .size = width / 8};
}

/* A seeded buffer has no bytes of its own, only values for each type, so a copy takes the widest piece that it can. */
static void copy_sized_memory(Machine *machine, const Inst *inst) {
  Cell to = scalar_operand(machine, inst, 1), from = scalar_operand(machine, inst, 2), piece;
  Cell size = scalar_operand(machine, inst, 3);
  require(machine, to.region != REGION_OWN && to.region != REGION_WORKGROUP && from.region != REGION_OWN &&
                       from.region != REGION_WORKGROUP);
  if (size.undefined) stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "copies an undefined number of bytes");
  bool is_seeded = !(region_of(machine, from)->holding & HELD_UNSEEN);
  Type type = integer_type_of_width(is_seeded && (from.bits | size.bits) % 4 == 0 ? 32 : 8);
  for (; size.bits; size.bits -= type.size, from.bits += type.size, to.bits += type.size) {
    spend(machine, 1);
    load_cells(machine, from, (Value){&piece, &type});
    store_cells(machine, to, (Value){&piece, &type});
  }
}

bool access_memory(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpLoad: load_cells(machine, scalar_operand(machine, inst, 3), value_of(machine, inst->id)); return true;
    case OpStore: store_operand(machine, inst); return true;
    case OpCopyMemory: copy_memory(machine, inst); return true;
    case OpCopyMemorySized: copy_sized_memory(machine, inst); return true;
    case OpVariable:
    case OpUntypedVariableKHR: initialize_variable(machine, inst); return true;
    default: return false;
  }
}
