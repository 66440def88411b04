/* Clamps the indexes of access chains, and of dynamic inserts and extracts, to their bounds. Indexes are signed. */
#include "base/bits.h"
#include "transform/variables.h"

static uint32_t width_of(const Ir *ir, Ref value) { return ir_literal(ir, ir_type(ir, value), 0); }

static bool is_untyped_chain(uint32_t op) {
  return op == OpUntypedAccessChainKHR || op == OpUntypedInBoundsAccessChainKHR;
}

/* The arg that holds a chain's first index, which follows its base; 0 for any other instruction. */
static uint32_t first_index(const Ir *ir, Ref inst) {
  return op_is_access_chain(ir_op(ir, inst)) ? 1 : is_untyped_chain(ir_op(ir, inst)) ? 2 : 0;
}

static Ref base_type(const Ir *ir, Ref chain) {
  return is_untyped_chain(ir_op(ir, chain)) ? ir_arg(ir, chain, 0) : ir_pointee(ir, ir_arg(ir, chain, 0));
}

static Ref indexed_type(Ir *ir, Ref chain, Ref type, Ref index) {
  uint64_t member = 0;
  if (ir_op(ir, type) == OpTypeStruct && (!ir_constant_bits(ir, index, &member) || member >= ir_arg_count(ir, type)))
    refuse_to(ir, "clamp", chain, "an index into a struct is not the number of a member");
  return ir_part_type(ir, type, (uint32_t)member);
}

/* The length of the runtime array that the chain's args before `end` lead to. */
static Ref emit_array_length(Cursor *cursor, Ref chain, uint32_t end) {
  Ir *ir = cursor->ir;
  Ref access = chain;
  while (end == first_index(ir, chain)) {
    chain = behind_copies(ir, ir_arg(ir, chain, end - 1));
    if (!first_index(ir, chain)) refuse_to(ir, "clamp", access, "the buffer that holds its runtime array is unknown");
    end = ir_arg_count(ir, chain);
  }
  uint32_t first = first_index(ir, chain);
  Ref block = base_type(ir, chain), pointer = ir_arg(ir, chain, first - 1), uint = ir_int_type(ir, 32, false);
  for (uint32_t at = first; at < end - 1; at++) block = indexed_type(ir, chain, block, ir_arg(ir, chain, at));
  if (ir_op(ir, block) != OpTypeStruct) refuse_to(ir, "clamp", access, "its runtime array is no member of a struct");
  bool is_untyped = is_untyped_chain(ir_op(ir, chain));
  if (end - 1 > first) {
    Ref type = is_untyped ? ir_type(ir, chain) : ir_pointer_type(ir, ir_storage_class(ir, chain), block);
    pointer = ir_emit(cursor, ir_op(ir, chain), type, (Span){ir_args(ir, chain).items, end - 1}, NONE);
    inherit(ir, pointer, chain, KIN_DERIVED);
    inherit(ir, pointer, access, KIN_DERIVED);
  }
  Span member = LIST(ir_arg_count(ir, block) - 1);
  return is_untyped ? ir_emit(cursor, OpUntypedArrayLengthKHR, uint, LIST(block, pointer), member)
                    : ir_emit(cursor, OpArrayLength, uint, LIST(pointer), member);
}

/* How many parts the type has, which arg `at` of the instruction indexes; 0 if it has no such bound. */
static Ref emit_count(Cursor *cursor, Ref inst, uint32_t at, Ref type) {
  Ir *ir = cursor->ir;
  switch (ir_op(ir, type)) {
    case OpTypeVector:
    case OpTypeMatrix: return ir_uint(ir, ir_literal(ir, type, 0));
    case OpTypeVectorIdEXT:
    case OpTypeArray: return ir_arg(ir, type, 1);
    case OpTypeRuntimeArray: return first_index(ir, inst) ? emit_array_length(cursor, inst, at) : 0;
    case OpTypeCooperativeMatrixKHR:
      return ir_emit(cursor, OpCooperativeMatrixLengthKHR, ir_int_type(ir, 32, false), LIST(type), NONE);
    case OpTypeCooperativeMatrixNV:
      return ir_emit(cursor, OpCooperativeMatrixLengthNV, ir_int_type(ir, 32, false), LIST(type), NONE);
    default: return 0;
  }
}

static Ref emit_widened(Cursor *cursor, uint32_t op, Ref value, uint32_t width) {
  Ir *ir = cursor->ir;
  return width_of(ir, value) >= width ? value : ir_emit(cursor, op, ir_int_type(ir, width, false), LIST(value), NONE);
}

static Ref emit_clamped(Cursor *cursor, Ref index, Ref count) {
  Ir *ir = cursor->ir;
  uint64_t bits, known_count;
  bool count_is_known = ir_constant_bits(ir, count, &known_count);
  uint64_t last = known_count ? known_count - 1 : 0;
  if (ir_constant_bits(ir, index, &bits)) {
    if ((int64_t)sign_extend(bits, width_of(ir, index)) < 0) return ir_constant(ir, ir_type(ir, index), 0);
    if (count_is_known) return bits > last ? ir_constant(ir, ir_type(ir, index), last) : index;
  }
  if (ir_has_flag(ir, ir_type(ir, index), TYPE_STORAGE_ONLY)) index = emit_widened(cursor, OpSConvert, index, 32);
  if (!count_is_known) index = emit_widened(cursor, OpSConvert, index, width_of(ir, count));
  Ref type = ir_type(ir, index), bound;
  uint64_t largest = low_bits(width_of(ir, index) - 1);
  if (count_is_known) {
    bound = ir_constant(ir, type, MIN(last, largest));
  } else { /* an empty array must not wrap around to no bound at all */
    Ref one = ir_constant(ir, type, 1), wide = emit_widened(cursor, OpUConvert, count, width_of(ir, index));
    bound = ir_emit(cursor, OP_GLSL + GlslUMax, type, LIST(wide, one), NONE);
    bound = ir_emit(cursor, OpISub, type, LIST(bound, one), NONE);
    bound = ir_emit(cursor, OP_GLSL + GlslUMin, type, LIST(bound, ir_constant(ir, type, largest)), NONE);
  }
  return ir_emit(cursor, OP_GLSL + GlslSClamp, type, LIST(index, ir_constant(ir, type, 0), bound), NONE);
}

static bool clamp_index(Ir *ir, Ref inst, uint32_t at, Ref type) {
  Ref index = ir_arg(ir, inst, at);
  uint64_t bits;
  if (ir_op(ir, ir_type(ir, index)) != OpTypeInt || width_of(ir, index) - 1 >= 64)
    refuse_to(ir, "clamp", inst, "an index is not an integer of up to 64 bits");
  if (ir_constant_bits(ir, index, &bits) && !bits) return false;
  Cursor cursor = ir_before(ir, inst);
  Ref count = emit_count(&cursor, inst, at, type), clamped = count ? emit_clamped(&cursor, index, count) : index;
  if (ir_parent(ir, clamped)) inherit(ir, clamped, index, KIN_DERIVED);
  ir_set_arg(ir, inst, at, clamped);
  return clamped != index;
}

static bool clamp_inst(Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  if (op == OpVectorExtractDynamic || op == OpVectorInsertDynamic)
    return clamp_index(ir, inst, op == OpVectorExtractDynamic ? 1 : 2, ir_type(ir, ir_arg(ir, inst, 0)));
  if (!first_index(ir, inst)) return false;
  bool changed = false;
  Ref type = base_type(ir, inst);
  for (uint32_t at = first_index(ir, inst); at < ir_arg_count(ir, inst); at++) {
    changed |= clamp_index(ir, inst, at, type);
    type = indexed_type(ir, inst, type, ir_arg(ir, inst, at));
  }
  return changed;
}

static const char *obstacle(const Ir *ir) {
  if (!ir_has_capability(ir, CapabilityShader)) return "is not a shader";
  if (ir_has_capability(ir, CapabilityVariablePointersStorageBuffer)) return "has variable pointers";
  if (ir_has_capability(ir, CapabilityRuntimeDescriptorArray)) return "has descriptor arrays of unknown length";
  return ir->addressing_model != AddressingModelLogical ? "has physical addresses" : NULL;
}

bool clamp_indexes(Ir *ir) {
  if (obstacle(ir)) job_fail(ir->job, SPRY_ERROR_REFUSED, "cannot make accesses robust: the module %s", obstacle(ir));
  bool changed = false;
  Words insts = instructions_in_order(ir);
  ir_each (ir, inst, insts) changed |= clamp_inst(ir, inst);
  return changed;
}
