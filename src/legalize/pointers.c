/* Gives each derived pointer the type that its base implies. A front end declares a parameter as a pointer to Function
 * memory, and passes a pointer to a buffer, perhaps to a type that differs in its layout.
 *
 * Needs those calls inlined. Values keep their declared types: they are converted, member by member, where they are
 * loaded and stored. A module whose types agree does not change. */
#include "analysis/memory.h"
#include "legalize/legalize.h"

enum { MAX_CONVERSION_DEPTH = 32, MAX_CONVERTED_PARTS = 1 << 16 };

typedef struct Converter {
  Cursor cursor;
  uint32_t parts;
} Converter;

/* Rebuilds an aggregate as one of a type with the same shape. */
static Ref convert(Converter *converter, Ref value, Ref type, uint32_t depth) {
  Ir *ir = converter->cursor.ir;
  Ref from = ir_type(ir, value);
  uint32_t count = ir_part_count(ir, type);
  if (from == type) return value;
  if (ir->version >= 0x10400) return ir_emit(&converter->cursor, OpCopyLogical, type, LIST(value), NONE);
  if (ir_op(ir, from) != ir_op(ir, type) || count != ir_part_count(ir, from) ||
      (!count && ir_op(ir, type) != OpTypeStruct))
    job_fail(ir->job, SPRY_ERROR_REFUSED, "memory is accessed as a type of another shape than it has");
  if (depth == MAX_CONVERSION_DEPTH || count > MAX_CONVERTED_PARTS - converter->parts)
    job_fail(ir->job, SPRY_ERROR_LIMIT, "an aggregate to copy between layouts has more than %u levels or %u parts",
             MAX_CONVERSION_DEPTH, MAX_CONVERTED_PARTS);
  converter->parts += count;
  Ref *parts = arena_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) {
    Ref part = ir_emit(&converter->cursor, OpCompositeExtract, ir_part_type(ir, from, i), LIST(value), LIST(i));
    parts[i] = convert(converter, part, ir_part_type(ir, type, i), depth + 1);
  }
  return ir_emit(&converter->cursor, OpCompositeConstruct, type, (Span){parts, count}, NONE);
}

static bool need_conversion(const Ir *ir, Ref a, Ref b) {
  /* Arrays of images differ by their format, which is for fix_image_types. */
  bool is_laid_out = ir_op(ir, a) == OpTypeStruct || (ir_op(ir, a) == OpTypeArray && !ir_has_flag(ir, a, TYPE_OPAQUE));
  return a != b && ir_op(ir, a) == ir_op(ir, b) && is_laid_out;
}

static bool fix_access(Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  Ref pointer = access_pointer(ir, inst), held = ir_pointee(ir, pointer);
  Ref source = op == OpStore ? store_value(ir, inst) : op == OpCopyMemory ? copy_source(ir, inst) : 0;
  Ref other = op == OpLoad ? ir_type(ir, inst) : op == OpStore ? ir_type(ir, source) : ir_pointee(ir, source);
  if (!need_conversion(ir, held, other)) return false;
  if (op == OpCopyMemory) inst = split_copy(ir, inst, other);
  Converter converter = {ir_before(ir, inst)};
  if (op == OpLoad) {
    Ref load = ir_clone(ir, inst);
    ir_node(ir, load)->type = held;
    ir_insert(&converter.cursor, load);
    ir_replace(ir, inst, convert(&converter, load, other, 0));
  } else {
    ir_set_arg(ir, inst, STORE_VALUE, convert(&converter, store_value(ir, inst), held, 0));
  }
  return true;
}

static Ref walk_indexes(const Ir *ir, Ref type, Span indexes) {
  for (uint32_t i = 0; i < indexes.count; i++) {
    uint64_t member = 0;
    if (ir_op(ir, type) == OpTypeStruct && !ir_constant_bits(ir, indexes.items[i], &member)) return 0;
    type = ir_part_type(ir, type, (uint32_t)member);
  }
  return type;
}

/* The pointer that a phi or select takes its type from: one that is in no doubt, if they differ. */
static Ref chosen_base(const Ir *ir, Ref inst) {
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (ir_pointee(ir, arg) && ir_type(ir, arg) != ir_type(ir, inst) && ir_op(ir, arg) != OpUndef &&
        ir_op(ir, arg) != OpConstantNull)
      return arg;
  }
  return 0;
}

static bool fix_pointer(Ir *ir, Ref inst, Ref base, uint32_t first_index) {
  if (!ir_pointee(ir, base) || !ir_pointee(ir, inst)) return false;
  Ref pointee = walk_indexes(ir, ir_pointee(ir, base), span_from(ir_args(ir, inst), first_index));
  if (!pointee || (pointee == ir_pointee(ir, inst) && ir_storage_class(ir, base) == ir_storage_class(ir, inst)))
    return false;
  ir_node(ir, inst)->type = ir_pointer_type(ir, ir_storage_class(ir, base), pointee);
  return true;
}

/* A null or an OpUndef among the pointers to choose from follows the others. A physical pointer has no null constant.
 */
static bool fix_choice(Ir *ir, Ref inst) {
  if (!ir_pointee(ir, inst) || !fix_pointer(ir, inst, chosen_base(ir, inst), UINT32_MAX)) return false;
  Ref type = ir_type(ir, inst);
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (!ir_pointee(ir, arg) || ir_type(ir, arg) == type) continue;
    bool is_physical = ir_storage_class(ir, inst) == StorageClassPhysicalStorageBuffer;
    if (ir_op(ir, arg) == OpUndef) {
      ir_set_arg(ir, inst, i, ir_undef(ir, type));
    } else if (ir_op(ir, arg) == OpConstantNull && !is_physical) {
      ir_set_arg(ir, inst, i, ir_null(ir, type));
    } else if (is_physical) {
      job_fail(ir->job, SPRY_ERROR_REFUSED, "a physical pointer and one of another kind meet in a phi or a select");
    }
  }
  return true;
}

/* The constituent that an OpCompositeExtract picks, where it can be seen; else 0. */
static Ref picked_constituent(const Ir *ir, Ref extract, uint32_t depth) {
  Ref value = extract_composite(ir, extract);
  if (ir_op(ir, value) == OpCompositeExtract && depth < MAX_CONVERSION_DEPTH)
    value = picked_constituent(ir, value, depth + 1);
  Span path = extract_path(ir, extract);
  for (uint32_t i = 0; i < path.count; i++) {
    bool lists_parts = ir_op(ir, value) == OpCompositeConstruct && ir_op(ir, ir_type(ir, value)) != OpTypeVector;
    value = lists_parts ? ir_arg(ir, value, path.items[i]) : 0;
  }
  return value;
}

/* In an initializer list, DXC puts a pointer to a buffer into a member that it declares as the buffer itself. */
static bool fix_extract(Ir *ir, Ref extract) {
  Ref type = ir_type(ir, extract), part = ir_op(ir, type) == OpTypeStruct ? picked_constituent(ir, extract, 0) : 0;
  if (!part || ir_pointee(ir, part) != type) return false;
  ir_replace(ir, extract, part);
  return true;
}

static bool fix_inst(Ir *ir, Ref inst) {
  switch (ir_op(ir, inst)) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpCopyObject: return fix_pointer(ir, inst, chain_base(ir, inst), CHAIN_INDEXES);
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: return fix_pointer(ir, inst, element_chain_base(ir, inst), ELEMENT_CHAIN_INDEXES);
    case OpPhi:
    case OpSelect: return fix_choice(ir, inst);
    case OpCompositeExtract: return fix_extract(ir, inst);
    case OpLoad:
    case OpStore:
    case OpCopyMemory: return fix_access(ir, inst);
    default: return false;
  }
}

bool fix_pointer_types(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  ir_each_inst_of (ir, inst, function) changed |= fix_inst(ir, inst);
  return changed;
}
