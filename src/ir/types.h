/* Types and constants. They are interned, so equal means the same Ref; but structs, specialization constants,
 * forward-declared pointers and whatever is decorated keep their identity. */
#ifndef SPRY_IR_TYPES_H
#define SPRY_IR_TYPES_H

#include "ir/ir.h"
#include "ir/operations.h"
#include "ir/passage.h"

/* The one global with these contents. A new one is written only if something uses it. */
Ref ir_intern(Ir *ir, uint32_t op, Ref type, Span args, Span literals);
/* Enters an existing global in the table, or returns the equal one that is there. */
Ref ir_intern_node(Ir *ir, Ref ref);
/* No specialization constant, and no OpUndef. */
static inline bool op_is_known_constant(uint32_t op) {
  return op == OpConstantTrue || op == OpConstantFalse || op == OpConstant || op == OpConstantComposite ||
         op == OpConstantNull || op == OpConstantCompositeReplicateEXT;
}

/* Whether equal nodes of this op are one. */
static inline bool type_is_interned(uint32_t op) {
  return op != OpTypeStruct && op != OpTypeOpaque && op != OpTypeNodePayloadArrayAMDX;
}
static inline bool value_is_interned(uint32_t op) {
  return op_is_known_constant(op) || op == OpConstantSampler || op == OpUndef;
}
static inline bool op_is_interned(uint32_t op) {
  return opcode_is_type(op) ? type_is_interned(op) : value_is_interned(op) || op == OpExtInstImport;
}
/* Whether a decorated global stands apart from an equal one. Most types may be declared only once in any case. */
static inline bool op_may_repeat(uint32_t op) {
  return !opcode_is_type(op) || op == OpTypeArray || op == OpTypeRuntimeArray || op == OpTypePointer ||
         op == OpTypeUntypedPointerKHR;
}
static inline bool node_keeps_identity(const Node *node) {
  return node->flags & (NODE_DECORATED | NODE_DECORATION_FLAGS | NODE_FORWARD_DECLARED) && op_may_repeat(node->op);
}
/* Sets the TYPE_ flags of a new type. */
void ir_classify_type(Ir *ir, Ref type);
/* For a pass that has changed the capabilities, which decide whether a type is only for storage. */
void ir_reclassify_types(Ir *ir);

Ref ir_void_type(Ir *ir);
Ref ir_bool_type(Ir *ir);
Ref ir_int_type(Ir *ir, uint32_t width, bool is_signed);
Ref ir_float_type(Ir *ir, uint32_t width);
/* The scalar itself for a count of 1. */
Ref ir_vector_type(Ir *ir, Ref scalar, uint32_t count);
Ref ir_pointer_type(Ir *ir, uint32_t storage_class, Ref pointee);

static inline bool ir_is_pointer_type(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypePointer || ir_op(ir, type) == OpTypeUntypedPointerKHR;
}
static inline bool ir_is_physical_pointer_type(const Ir *ir, Ref type) {
  return ir_is_pointer_type(ir, type) && pointer_type_storage_class(ir, type) == StorageClassPhysicalStorageBuffer;
}
static inline bool ir_is_array_type(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypeArray || ir_op(ir, type) == OpTypeRuntimeArray;
}
static inline Ref innermost_element(const Ir *ir, Ref type) {
  while (ir_is_array_type(ir, type)) type = array_type_element(ir, type);
  return type;
}
/* These two take a pointer value. An untyped one has no pointee. */
static inline Ref ir_pointee(const Ir *ir, Ref pointer) {
  return ir_op(ir, ir_type(ir, pointer)) == OpTypePointer ? pointer_type_pointee(ir, ir_type(ir, pointer)) : 0;
}
static inline uint32_t ir_storage_class(const Ir *ir, Ref pointer) {
  return pointer_type_storage_class(ir, ir_type(ir, pointer));
}

/* The components of a vector type; 1 for any other. */
static inline uint32_t ir_lane_count(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypeVector ? vector_type_count(ir, type) : 1;
}
/* The component type of a vector or matrix; any other type itself. */
static inline Ref ir_scalar_type(const Ir *ir, Ref type) {
  if (ir_op(ir, type) == OpTypeMatrix) type = matrix_type_column(ir, type);
  return ir_op(ir, type) == OpTypeVector ? vector_type_component(ir, type) : type;
}
/* The parts of a struct, array, matrix or vector; 0 for other types, and where the length is not a known constant. */
uint32_t ir_part_count(const Ir *ir, Ref type);
/* 0 if the type has no such part. An array's index is not checked. */
Ref ir_part_type(const Ir *ir, Ref type, uint32_t index);

/* Whether a pass may make a constant or an OpUndef of this type. */
static inline bool ir_type_allows_constant(const Ir *ir, Ref type) {
  return !ir_has_flag(ir, type, TYPE_OPAQUE | TYPE_LOGICAL_POINTER | TYPE_STORAGE_ONLY);
}

/* A bool, integer or float scalar with these bits, or a vector with them in each component. */
Ref ir_constant(Ir *ir, Ref type, uint64_t bits);
Ref ir_uint(Ir *ir, uint32_t value);
Ref ir_bool(Ir *ir, bool value);
Ref ir_null(Ir *ir, Ref type);
Ref ir_undef(Ir *ir, Ref type);
/* What a non-semantic instruction names in place of something that is gone, and was no value. */
Ref ir_lost_name(Ir *ir);

/* A constant whose value is known, though a part of it may be an OpUndef. */
static inline bool ir_is_constant(const Ir *ir, Ref value) { return op_is_known_constant(ir_op(ir, value)); }
/* Such a value may be a part of a constant, but is none itself. */
static inline bool ir_is_undef_or_poison(const Ir *ir, Ref value) {
  return ir_op(ir, value) == OpUndef || ir_op(ir, value) == OpPoisonKHR;
}
/* Reads a known scalar constant of up to 64 bits, zero-extended. */
bool ir_constant_bits(const Ir *ir, Ref value, uint64_t *bits);
/* The same for a scalar, or a vector whose components are all equal. */
bool ir_splat_bits(const Ir *ir, Ref value, uint64_t *bits);
/* A part of a composite constant, a null or an OpUndef; 0 for anything else. */
Ref ir_constant_part(Ir *ir, Ref value, uint32_t index);

/* These take an access chain of any form: see OP_WALKS. */
static inline bool walk_is_untyped(const Ir *ir, Ref chain) {
  return op_form(ir_op(ir, chain)) == FORM_UNTYPED_CHAIN || op_form(ir_op(ir, chain)) == FORM_UNTYPED_ELEMENT_CHAIN;
}
static inline Ref walk_base(const Ir *ir, Ref chain) {
  return walk_is_untyped(ir, chain) ? untyped_chain_base(ir, chain) : chain_base(ir, chain);
}
/* The type that its first index picks a part of. */
static inline Ref walk_base_type(const Ir *ir, Ref chain) {
  return walk_is_untyped(ir, chain) ? untyped_chain_base_type(ir, chain) : ir_pointee(ir, chain_base(ir, chain));
}
static inline uint32_t walk_first_index(const Ir *ir, Ref chain) { return op_row(ir_op(ir, chain))->fixed_args; }
/* The number of the member that an index picks, if it goes into a struct. */
static inline uint32_t picked_member(const Ir *ir, Ref index) {
  uint64_t member = 0;
  ir_constant_bits(ir, index, &member);
  return (uint32_t)member;
}
static inline Ref walked_type(const Ir *ir, Ref type, Ref index) {
  return ir_part_type(ir, type, picked_member(ir, index));
}

#endif
