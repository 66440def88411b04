#include "ir/types.h"

#include "base/bits.h"
#include "ir/edit.h"

/* A slot of the table of interned nodes. It stays when its node dies or changes, and then matches nothing. */
typedef struct Interned {
  uint32_t hash;
  Ref ref;
} Interned;

static void enlarge_table(Ir *ir) {
  uint32_t slots = MAX(2 * ir->interned_slots, 128);
  Interned *table = arena_zeroed_array(ir->arena, Interned, slots);
  for (uint32_t i = 0; i < ir->interned_slots; i++) {
    uint32_t at = ir->interned[i].hash;
    if (!ir->interned[i].ref) continue;
    while (table[at & (slots - 1)].ref) at++;
    table[at & (slots - 1)] = ir->interned[i];
  }
  if (ir->interned) arena_discard(ir->arena, ir->interned, ir->interned_slots * sizeof *table);
  ir->interned = table;
  ir->interned_slots = slots;
}

/* The slot of the equal node, or else an empty one that is ready for it. */
static inline Interned *find_slot(Ir *ir, uint32_t op, Ref type, Span args, Span literals) {
  if (UNLIKELY(ir->interned_count >= ir->interned_slots / 2)) enlarge_table(ir);
  uint64_t key = hash_words(hash_words(map_key(type, op), args.items, args.count), literals.items, literals.count);
  uint32_t hash = (uint32_t)hash_mix(key, 0);
  for (uint32_t at = hash;; at++) {
    Interned *slot = &ir->interned[at & (ir->interned_slots - 1)];
    if (!slot->ref) {
      slot->hash = hash;
      return slot;
    }
    if (slot->hash != hash) continue;
    const Node *node = ir_node(ir, slot->ref);
    if (node->op == op && node->type == type && (node->flags & (NODE_INTERNED | NODE_DEAD)) == NODE_INTERNED &&
        span_equal(node_literals(node), literals) && span_equal(node_args(ir, node), args))
      return slot;
  }
}

static Ref enter(Ir *ir, Interned *slot, Ref ref) {
  ir->interned_count++;
  ir_node(ir, ref)->flags |= NODE_INTERNED;
  return slot->ref = ref;
}

Ref ir_intern(Ir *ir, uint32_t op, Ref type, Span args, Span literals) {
  Interned *slot = find_slot(ir, op, type, args, literals);
  return slot->ref ? slot->ref : enter(ir, slot, ir_add_global(ir, op, type, args, literals));
}

Ref ir_intern_node(Ir *ir, Ref ref) {
  const Node *node = ir_node(ir, ref);
  Interned *slot = find_slot(ir, node->op, node->type, node_args(ir, node), node_literals(node));
  return slot->ref ? slot->ref : enter(ir, slot, ref);
}

static bool has_arithmetic(const Ir *ir, const Node *scalar) {
  uint32_t width = node_literal(scalar, 0);
  if (scalar->literal_count > 1 && scalar->op == OpTypeFloat) return false;
  if (width == 8) return ir_has_capability(ir, CapabilityInt8);
  return width != 16 || ir_has_capability(ir, scalar->op == OpTypeInt ? CapabilityInt16 : CapabilityFloat16);
}

static bool is_physical(const Ir *ir, uint32_t storage_class) {
  return storage_class == StorageClassPhysicalStorageBuffer || ir->addressing_model == AddressingModelPhysical32 ||
         ir->addressing_model == AddressingModelPhysical64;
}

void ir_classify_type(Ir *ir, Ref type) {
  Node *node = ir_node(ir, type);
  node->flags |= node->op == OpTypeMatrix ? NODE_TYPE | TYPE_MATRIX : NODE_TYPE;
  switch (node->op) {
    case OpTypeVoid:
    case OpTypeBool:
    case OpTypeFunction:
    case OpTypeTensorLayoutNV:
    case OpTypeTensorViewNV: break;
    case OpTypeInt:
    case OpTypeFloat: node->flags |= has_arithmetic(ir, node) ? 0 : TYPE_STORAGE_ONLY; break;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR:
      node->flags |= is_physical(ir, node_literal(node, 0)) ? 0 : TYPE_LOGICAL_POINTER;
      break;
    case OpTypeVector:
    case OpTypeVectorIdEXT:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeRuntimeArray:
    case OpTypeStruct:
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
      for (uint32_t i = 0; i < node->arg_count; i++)
        node->flags |= ir_node(ir, node_arg(ir, node, i))->flags & TYPE_INHERITED_FLAGS;
      break;
    default: node->flags |= TYPE_OPAQUE;
  }
}

/* A part that has merged with a later type comes after its whole, and takes another round. */
void ir_reclassify_types(Ir *ir) {
  ir_each (ir, global, ir->globals) ir_node(ir, global)->flags &= ~TYPE_STORAGE_ONLY;
  for (bool changed = true; changed;) {
    changed = false;
    ir_each (ir, global, ir->globals) {
      uint32_t flags = ir_node(ir, global)->flags;
      if (flags & NODE_TYPE) ir_classify_type(ir, global);
      changed |= ir_node(ir, global)->flags != flags;
    }
  }
}

Ref ir_void_type(Ir *ir) { return ir_intern(ir, OpTypeVoid, 0, NONE, NONE); }
Ref ir_bool_type(Ir *ir) { return ir_intern(ir, OpTypeBool, 0, NONE, NONE); }
Ref ir_int_type(Ir *ir, uint32_t width, bool is_signed) {
  return ir_intern(ir, OpTypeInt, 0, NONE, LIST(width, is_signed));
}
Ref ir_float_type(Ir *ir, uint32_t width) { return ir_intern(ir, OpTypeFloat, 0, NONE, LIST(width)); }
Ref ir_vector_type(Ir *ir, Ref scalar, uint32_t count) {
  return count == 1 ? scalar : ir_intern(ir, OpTypeVector, 0, LIST(scalar), LIST(count));
}
Ref ir_pointer_type(Ir *ir, uint32_t storage_class, Ref pointee) {
  return ir_intern(ir, OpTypePointer, 0, LIST(pointee), LIST(storage_class));
}

uint32_t ir_part_count(const Ir *ir, Ref type) {
  uint64_t length;
  switch (ir_op(ir, type)) {
    case OpTypeVector:
    case OpTypeMatrix: return ir_literal(ir, type, 0);
    case OpTypeStruct: return ir_arg_count(ir, type);
    case OpTypeArray: return ir_constant_bits(ir, ir_arg(ir, type, 1), &length) && length <= INT32_MAX ? length : 0;
    default: return 0;
  }
}

Ref ir_part_type(const Ir *ir, Ref type, uint32_t index) {
  switch (ir_op(ir, type)) {
    case OpTypeStruct: return ir_arg(ir, type, index);
    case OpTypeVector:
    case OpTypeVectorIdEXT:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeRuntimeArray:
    case OpTypeNodePayloadArrayAMDX:
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV: return ir_arg(ir, type, 0);
    default: return 0;
  }
}

enum { MAX_SPLAT_LANES = 16 };

Ref ir_constant(Ir *ir, Ref type, uint64_t bits) {
  const Node *node = ir_node(ir, type);
  if (node->op == OpTypeBool) return ir_intern(ir, bits & 1 ? OpConstantTrue : OpConstantFalse, type, NONE, NONE);
  if (node->op == OpTypeVector && ir_op(ir, node_arg(ir, node, 0)) != OpTypeVector) {
    Ref lane = ir_constant(ir, node_arg(ir, node, 0), bits), few[MAX_SPLAT_LANES];
    uint32_t count = MIN(node_literal(node, 0), MAX_INSTRUCTION_WORDS);
    Ref *lanes = count <= MAX_SPLAT_LANES ? few : arena_array(ir->arena, Ref, count);
    for (uint32_t i = 0; i < count; i++) lanes[i] = lane;
    return ir_intern(ir, OpConstantComposite, type, (Span){lanes, count}, NONE);
  }
  uint32_t width = MAX(MIN(node_literal(node, 0), 64), 1);
  bool is_signed = node->op == OpTypeInt && node_literal(node, 1);
  bits = is_signed ? (uint64_t)sign_extend(bits, width) : bits & low_bits(width);
  uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
  return ir_intern(ir, OpConstant, type, NONE, (Span){words, width > 32 ? 2 : 1});
}

Ref ir_uint(Ir *ir, uint32_t value) { return ir_constant(ir, ir_int_type(ir, 32, false), value); }
Ref ir_bool(Ir *ir, bool value) { return ir_constant(ir, ir_bool_type(ir), value); }
Ref ir_undef(Ir *ir, Ref type) { return ir_intern(ir, OpUndef, type, NONE, NONE); }
Ref ir_lost_name(Ir *ir) { return ir_undef(ir, ir_int_type(ir, 32, false)); }

static bool is_plain_scalar(const Ir *ir, Ref type) {
  uint32_t op = ir_op(ir, type);
  return op == OpTypeBool || ((op == OpTypeInt || op == OpTypeFloat) && ir_literal(ir, type, 0) <= 64);
}

Ref ir_null(Ir *ir, Ref type) {
  return is_plain_scalar(ir, type) ? ir_constant(ir, type, 0) : ir_intern(ir, OpConstantNull, type, NONE, NONE);
}

bool ir_constant_bits(const Ir *ir, Ref value, uint64_t *bits) {
  const Node *node = ir_node(ir, value);
  *bits = node->op == OpConstantTrue;
  if (node->op == OpConstant) {
    *bits = map_key(node_literal(node, 1), node_literal(node, 0)) & low_bits(ir_literal(ir, node->type, 0));
    return node->literal_count <= 2;
  }
  return node->op == OpConstantTrue || node->op == OpConstantFalse ||
         (node->op == OpConstantNull && is_plain_scalar(ir, node->type));
}

bool ir_splat_bits(const Ir *ir, Ref value, uint64_t *bits) {
  const Node *node = ir_node(ir, value);
  if (!ir_is_constant(ir, value)) return false;
  if (ir_op(ir, node->type) != OpTypeVector) return ir_constant_bits(ir, value, bits);
  *bits = 0;
  for (uint32_t i = 0; i < node->arg_count; i++) {
    uint64_t lane;
    if (!ir_constant_bits(ir, node_arg(ir, node, i), &lane) || (i && lane != *bits)) return false;
    *bits = lane;
  }
  return true;
}

Ref ir_constant_part(Ir *ir, Ref value, uint32_t index) {
  Ref type = ir_type(ir, value), part_type = index < ir_part_count(ir, type) ? ir_part_type(ir, type, index) : 0;
  if (!part_type) return 0;
  switch (ir_op(ir, value)) {
    case OpConstantComposite:
    case OpSpecConstantComposite:
      /* A decorated one, such as WorkgroupSize, is still made of its parts. */
      return ir_arg(ir, value, index);
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT: return ir_arg(ir, value, 0);
    case OpConstantNull: return ir_null(ir, part_type);
    case OpUndef: return ir_undef(ir, part_type);
    default: return 0;
  }
}
