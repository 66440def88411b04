/* Clamps the indexes of access chains, and of dynamic inserts and extracts, to their bounds.
 *
 * Needs: logical addressing without variable pointers, so that every pointer leads back to its variable.
 * An index is signed, and one that is in bounds keeps its value, so only undefined behaviour changes. A clamped index
 * is as uniform as the index, and a constant one stays a constant, since some arrays of descriptors take no other. An
 * index whose bound cannot be found is refused, never passed over. One whose range shows it to be in bounds needs no
 * clamp. */
#include "analysis/value_ranges.h"
#include "base/bits.h"
#include "grammar/target.h"
#include "transform/buffers/buffers.h"
#include "transform/variables.h"

typedef struct Clamper {
  Ir *ir;
  ValueRanges *ranges;
  uint32_t length_width; /* of a runtime array's length, in the current function */
} Clamper;

static uint32_t width_of(const Ir *ir, Ref value) { return number_type_width(ir, ir_type(ir, value)); }

static bool is_chain(const Ir *ir, Ref inst) {
  return op_form(ir_op(ir, inst)) == FORM_CHAIN || op_form(ir_op(ir, inst)) == FORM_UNTYPED_CHAIN;
}

static Ref indexed_type(Ir *ir, Ref chain, Ref type, Ref index) {
  uint64_t member = 0;
  if (ir_op(ir, type) == OpTypeStruct && (!ir_constant_bits(ir, index, &member) || member >= ir_arg_count(ir, type)))
    refuse_to(ir, "clamp", chain, "an index into a struct is not the number of a member");
  return ir_part_type(ir, type, (uint32_t)member);
}

/* The length of the runtime array that the chain's args before `end` lead to. */
static Ref emit_array_length(Cursor *cursor, Ref chain, uint32_t end, Ref array, uint32_t width) {
  Ir *ir = cursor->ir;
  Ref access = chain;
  while (end == walk_first_index(ir, chain)) {
    chain = behind_copies(ir, walk_base(ir, chain));
    if (!is_chain(ir, chain)) refuse_to(ir, "clamp", access, "the buffer that holds its runtime array is unknown");
    end = ir_arg_count(ir, chain);
  }
  uint32_t first = walk_first_index(ir, chain);
  Ref block = walk_base_type(ir, chain), pointer = walk_base(ir, chain);
  for (uint32_t at = first; at < end - 1; at++) block = indexed_type(ir, chain, block, ir_arg(ir, chain, at));
  /* An untyped chain may see another array than the one that its base led to. */
  if (ir_op(ir, block) != OpTypeStruct || indexed_type(ir, chain, block, ir_arg(ir, chain, end - 1)) != array)
    refuse_to(ir, "clamp", access, "its runtime array is no member of a struct");
  if (ir_storage_class(ir, chain) == StorageClassUniform && ir_has_flag(ir, block, NODE_BLOCK) &&
      job_target(ir->job)->client == CLIENT_VULKAN)
    refuse_to(ir, "clamp", access, "Vulkan cannot tell the length of a runtime array in a uniform buffer");
  bool is_untyped = walk_is_untyped(ir, chain);
  if (end - 1 > first) {
    Ref type = is_untyped ? ir_type(ir, chain) : ir_pointer_type(ir, ir_storage_class(ir, chain), block);
    pointer =
        emit_like(cursor, chain, KIN_DERIVED, ir_op(ir, chain), type, (Span){ir_args(ir, chain).items, end - 1}, NONE);
    inherit(ir, pointer, access, KIN_DERIVED);
  }
  Span member = LIST(ir_arg_count(ir, block) - 1);
  Ref type = ir_int_type(ir, width, false);
  return is_untyped ? ir_emit(cursor, OpUntypedArrayLengthKHR, type, LIST(block, pointer), member)
                    : ir_emit(cursor, OpArrayLength, type, LIST(pointer), member);
}

/* How many parts the type has, which arg `at` of the instruction indexes. */
static Ref emit_count(const Clamper *clamper, Cursor *cursor, Ref inst, uint32_t at, Ref type) {
  Ir *ir = cursor->ir;
  switch (ir_op(ir, type)) {
    case OpTypeVector:
    case OpTypeMatrix: return ir_uint(ir, ir_part_count(ir, type));
    case OpTypeVectorIdEXT:
    case OpTypeArray: return array_type_length(ir, type);
    case OpTypeCooperativeMatrixKHR:
      return ir_emit(cursor, OpCooperativeMatrixLengthKHR, ir_int_type(ir, 32, false), LIST(type), NONE);
    case OpTypeCooperativeMatrixNV:
      return ir_emit(cursor, OpCooperativeMatrixLengthNV, ir_int_type(ir, 32, false), LIST(type), NONE);
    default: break;
  }
  if (ir_op(ir, type) != OpTypeRuntimeArray || !is_chain(ir, inst))
    refuse_to(ir, "clamp", inst, "the length of what it indexes is unknown");
  return emit_array_length(cursor, inst, at, type, clamper->length_width);
}

static Ref spec_operation(Ir *ir, uint32_t op, Ref type, Span operands) {
  return ir_add_global(ir, OpSpecConstantOp, type, operands, LIST(op));
}

/* Both are constants of one width, and one of them is specialized. */
static Ref clamped_constant(Ir *ir, Ref index, Ref count) {
  Ref type = ir_type(ir, index), zero = ir_constant(ir, type, 0);
  Ref last = spec_operation(ir, OpISub, type, LIST(count, ir_constant(ir, type, 1)));
  Ref fits = spec_operation(ir, OpULessThan, ir_bool_type(ir), LIST(index, count));
  Ref is_negative = spec_operation(ir, OpSLessThan, ir_bool_type(ir), LIST(index, zero));
  Ref bounded = spec_operation(ir, OpSelect, type, LIST(fits, index, last));
  return spec_operation(ir, OpSelect, type, LIST(is_negative, zero, bounded));
}

static Ref emit_widened(Cursor *cursor, uint32_t op, Ref value, uint32_t width) {
  Ir *ir = cursor->ir;
  return width_of(ir, value) >= width ? value : ir_emit(cursor, op, ir_int_type(ir, width, false), LIST(value), NONE);
}

static Ref emit_clamped(Cursor *cursor, Ref index, Ref count) {
  Ir *ir = cursor->ir;
  uint64_t bits, known_count = 0;
  bool count_is_known = ir_constant_bits(ir, count, &known_count);
  uint64_t last = known_count ? known_count - 1 : 0;
  if (ir_constant_bits(ir, index, &bits)) {
    if ((int64_t)sign_extend(bits, width_of(ir, index)) < 0) return ir_constant(ir, ir_type(ir, index), 0);
    if (count_is_known) return bits > last ? ir_constant(ir, ir_type(ir, index), last) : index;
  }
  if (opcode_is_constant(ir_op(ir, index)) && opcode_is_constant(ir_op(ir, count)) &&
      width_of(ir, index) == width_of(ir, count))
    return clamped_constant(ir, index, count);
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

static bool clamp_index(const Clamper *clamper, Ref inst, uint32_t at, Ref type) {
  Ir *ir = clamper->ir;
  Ref index = ir_arg(ir, inst, at);
  uint64_t bits;
  if (ir_op(ir, ir_type(ir, index)) != OpTypeInt || width_of(ir, index) - 1 >= 64)
    refuse_to(ir, "clamp", inst, "an index is not an integer of up to 64 bits");
  if (ir_op(ir, type) == OpTypeStruct || (ir_constant_bits(ir, index, &bits) && !bits)) return false;
  if (range_in_block(clamper->ranges, index, ir_parent(ir, inst)).high < MIN(ir_part_count(ir, type), INT32_MAX))
    return false;
  Cursor cursor = ir_before(ir, inst);
  Ref clamped = emit_clamped(&cursor, index, emit_count(clamper, &cursor, inst, at, type));
  if (ir_parent(ir, clamped)) inherit(ir, clamped, index, KIN_DERIVED);
  ir_set_arg(ir, inst, at, clamped);
  return clamped != index;
}

static bool clamp_inst(const Clamper *clamper, Ref inst) {
  Ir *ir = clamper->ir;
  uint32_t op = ir_op(ir, inst);
  if (op == OpVectorExtractDynamic)
    return clamp_index(clamper, inst, LANE_EXTRACT_INDEX, ir_type(ir, lane_extract_vector(ir, inst)));
  if (op == OpVectorInsertDynamic) return clamp_index(clamper, inst, LANE_INSERT_INDEX, ir_type(ir, inst));
  /* Its one literal is a mask that asks the driver for robustness. */
  if (op == OpRawAccessChainNV && !access_mask(ir, inst))
    refuse_to(ir, "clamp", inst, "it is a raw access chain that asks for no robustness");
  if (!is_chain(ir, inst)) return false;
  bool changed = false;
  Ref type = walk_base_type(ir, inst);
  for (uint32_t at = walk_first_index(ir, inst); at < ir_arg_count(ir, inst); at++) {
    changed |= clamp_index(clamper, inst, at, type);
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

/* Under 64-bit indexing a length may not fit in 32 bits, whatever the index's width. Without that mode Vulkan allows no
 * other, so this gives the set of the functions that an entry point without it can run. */
static Map find_short_indexers(Ir *ir) {
  Map has_mode = {0}, found = {0};
  Words roots = {0};
  ir_each (ir, mode, ir->modes)
    if (mode_kind(ir, mode) == ExecutionModeShader64BitIndexingEXT)
      map_put(ir->scratch, &has_mode, mode_function(ir, mode), true);
  ir_each (ir, entry_point, ir->entry_points)
    if (!map_get(&has_mode, entry_point_function(ir, entry_point)))
      vec_push(ir->scratch, roots, entry_point_function(ir, entry_point));
  Words functions = ir_call_order(ir, ir->scratch, span_of(roots));
  ir_each (ir, function, functions) map_put(ir->scratch, &found, function, true);
  return found;
}

bool clamp_indexes(Ir *ir) {
  if (obstacle(ir)) job_fail(ir->job, SPRY_ERROR_REFUSED, "cannot make accesses robust: the module %s", obstacle(ir));
  bool changed = false;
  WorkgroupLimits limits = {0};
  bool may_be_long = ir_has_capability(ir, CapabilityShader64BitIndexingEXT) && ir_has_capability(ir, CapabilityInt64);
  Map short_indexers = may_be_long ? find_short_indexers(ir) : (Map){0};
  ir_each (ir, ref, ir->functions) {
    Function *function = ir_function(ir, ref);
    require_cfg(ir, function);
    Scratch scratch = begin_scratch(ir);
    Clamper clamper = {ir, find_value_ranges(ir, function, &limits),
                       may_be_long && !map_get(&short_indexers, ref) ? 64 : 32};
    ir_each_inst_of (ir, inst, function) changed |= clamp_inst(&clamper, inst);
    end_scratch(ir, scratch);
  }
  return changed;
}
