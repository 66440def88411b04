#include "transform/buffers/alignment.h"

#include "binary/type_layout.h"
#include "transform/variables.h"

static uint32_t largest_scalar(Ir *ir, Map *known, Ref type, uint32_t depth) {
  if (ir_is_pointer_type(ir, type)) return LAYOUT_POINTER_BYTES;
  if (ir_op(ir, type) == OpTypeInt || ir_op(ir, type) == OpTypeFloat) return MAX(number_type_width(ir, type) / 8, 1);
  uint32_t bytes = map_get(known, type);
  if (bytes) return bytes;
  check_resource_depth(ir, depth);
  bytes = 1;
  for (uint32_t i = 0; i < ir_arg_count(ir, type); i++) {
    if (!ir_has_flag(ir, ir_arg(ir, type, i), NODE_TYPE)) continue;
    uint32_t of_part = largest_scalar(ir, known, ir_arg(ir, type, i), depth + 1);
    bytes = MAX(bytes, of_part);
  }
  map_put(ir->scratch, known, type, bytes);
  return bytes;
}

uint32_t least_alignment(Ir *ir, Map *known, Ref type) { return type ? largest_scalar(ir, known, type, 0) : 1; }

/* A shift is the union of the bits of the distances by which an address may have moved. */
typedef struct Realigner {
  Ir *ir;
  const Map *moves;
  Marks shifts;
  uint32_t at_large; /* of the pointers that go where they cannot be followed */
  Map scalars;
} Realigner;

static bool is_physical(const Ir *ir, Ref value) { return ir_is_physical_pointer_type(ir, ir_type(ir, value)); }

static uint32_t chain_shift(const Realigner *realigner, Ref chain) {
  const Ir *ir = realigner->ir;
  uint32_t shift = mark_of(realigner->shifts, walk_base(ir, chain));
  Ref type = walk_base_type(ir, chain);
  for (uint32_t i = walk_first_index(ir, chain); i < ir_arg_count(ir, chain); i++) {
    shift |= map_get(realigner->moves, map_key(type, picked_member(ir, ir_arg(ir, chain, i))));
    type = walked_type(ir, type, ir_arg(ir, chain, i));
  }
  return shift;
}

static bool is_copy(uint32_t op) { return op == OpCopyMemory || op == OpCopyMemorySized; }

static void note_escapes(Realigner *realigner, Ref inst) {
  Ir *ir = realigner->ir;
  uint32_t op = ir_op(ir, inst);
  if (op_has(op, OP_WALKS) || op == OpLoad || is_copy(op) || op_form(op) == FORM_ATOMIC) return;
  for (uint32_t i = op == OpStore ? STORE_VALUE : 0; i < ir_arg_count(ir, inst); i++)
    realigner->at_large |= mark_of(realigner->shifts, ir_arg(ir, inst, i));
}

static void realign(Realigner *realigner, Ref inst) {
  Ir *ir = realigner->ir;
  uint32_t op = ir_op(ir, inst), shift = 0;
  if (op != OpLoad && op != OpStore && !is_copy(op)) return;
  Ref accessed = ir_type(ir, op == OpStore ? store_value(ir, inst) : inst);
  for (uint32_t i = 0; i <= (is_copy(op) ? COPY_SOURCE : ACCESS_POINTER); i++) {
    Ref pointer = ir_arg(ir, inst, i);
    if (is_physical(ir, pointer)) shift |= mark_of(realigner->shifts, pointer) | realigner->at_large;
    if (!accessed) accessed = ir_pointee(ir, pointer);
  }
  if (!shift) return;
  uint32_t least = least_alignment(ir, &realigner->scalars, accessed), holds = MAX(shift & -shift, least);
  for (uint32_t at = 0; at + 1 < ir_literals(ir, inst).count; at++) {
    if (!(ir_literal(ir, inst, at) & MemoryAccessAligned)) continue;
    at++;
    ir_set_literal(ir, inst, at, MIN(ir_literal(ir, inst, at), holds));
  }
}

void realign_accesses(Ir *ir, const Map *moves) {
  if (ir->addressing_model != AddressingModelPhysicalStorageBuffer64) return;
  Words insts = instructions_in_order(ir);
  Realigner realigner = {ir, moves, ir_new_marks(ir)};
  ir_each (ir, inst, insts)
    if (ir_is(ir, inst, OP_WALKS) && is_physical(ir, inst))
      set_mark(realigner.shifts, inst, chain_shift(&realigner, inst));
  ir_each (ir, inst, insts) note_escapes(&realigner, inst);
  ir_each (ir, inst, insts) realign(&realigner, inst);
}
