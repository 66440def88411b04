#include "ir/passage.h"

#include "ir/attributes.h"
#include "ir/operations.h"
#include "ir/types.h"

/* Section 2.16.1. A variable pointer may not lead to a matrix or to an array of blocks, and without the wider
 * capability a choice must stay within one buffer, which a type does not show. */
static bool pointer_may_pass(const Ir *ir, Ref type, Passage passage) {
  Ref pointee = ir_op(ir, type) == OpTypePointer ? pointer_type_pointee(ir, type) : 0;
  if (passage == THROUGH_SELECT || ir_has_flag(ir, pointee, TYPE_MATRIX)) return false;
  if (ir_is_array_type(ir, pointee) && ir_has_flag(ir, array_type_element(ir, pointee), NODE_BLOCK)) return false;
  uint32_t storage_class = pointer_type_storage_class(ir, type);
  if (storage_class == StorageClassStorageBuffer && passage == THROUGH_VARIABLE)
    return ir_has_capability(ir, CapabilityVariablePointersStorageBuffer);
  return (storage_class == StorageClassStorageBuffer || storage_class == StorageClassWorkgroup) &&
         ir_has_capability(ir, CapabilityVariablePointers);
}

static bool may_be_selected(const Ir *ir, Ref type) {
  switch (ir_op(ir, type)) {
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeFloat:
    case OpTypeVector: return true;
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeStruct: return ir->version >= 0x10400;
    default: return false;
  }
}

/* Built-in members belong to inputs and outputs. And from SPIR-V 1.5 on, a Function variable may have no explicit
 * layout (VUID-StandaloneSpirv-None-10684). */
static bool may_be_local(const Ir *ir, Ref type) {
  if (ir->version >= 0x10500 && ir_has_flag(ir, type, TYPE_LAID_OUT)) return false;
  return !ir_has_flag(ir, innermost_element(ir, type), NODE_BUILT_IN);
}

bool ir_type_may_pass(const Ir *ir, Ref type, Passage passage) {
  if (!ir_type_allows_constant(ir, type)) {
    /* A kernel's images, samplers and events are ordinary values, which are left in the variables that hold them. */
    if (!ir_is_pointer_type(ir, type)) return passage == THROUGH_VARIABLE && !ir_has_capability(ir, CapabilityShader);
    return pointer_may_pass(ir, type, passage);
  }
  if (passage == THROUGH_VARIABLE) return may_be_local(ir, type);
  /* Validators let a module of logical addressing hold physical pointers, but not choose among them. */
  if (ir->addressing_model == AddressingModelLogical && ir_is_pointer_type(ir, type)) return false;
  return passage == THROUGH_PHI || may_be_selected(ir, type);
}

/* Any other pointer may lead into a matrix, or be asked for its array's length. */
static bool is_variable_pointer(const Ir *ir, Ref pointer) {
  while (op_form(ir_op(ir, pointer)) == FORM_CHAIN || ir_op(ir, pointer) == OpCopyObject)
    pointer = chain_base(ir, pointer);
  uint32_t op = ir_op(ir, pointer);
  return op == OpPhi || op == OpSelect || op == OpLoad || op == OpFunctionCall || op == OpPtrAccessChain;
}

/* Only the access chains from its struct say how a matrix behind a physical pointer is laid out (section 2.16.1). */
static bool needs_its_chains(const Ir *ir, Ref pointer) {
  if (!ir_is_physical_pointer_type(ir, ir_type(ir, pointer))) return false;
  for (; ir_is(ir, pointer, OP_WALKS); pointer = walk_base(ir, pointer)) {
    Ref type = walk_base_type(ir, pointer);
    for (uint32_t at = walk_first_index(ir, pointer); ir_has_flag(ir, type, TYPE_MATRIX); at++) {
      if (ir_op(ir, innermost_element(ir, type)) == OpTypeMatrix) return true;
      if (at == ir_arg_count(ir, pointer)) break;
      type = walked_type(ir, type, ir_arg(ir, pointer, at));
    }
  }
  return false;
}

/* Section 2.16.1. */
bool ir_pointer_may_be_passed(const Ir *ir, Ref pointer) {
  if (!ir_has_flag(ir, ir_type(ir, pointer), TYPE_LOGICAL_POINTER)) return true;
  bool is_declared = ir_is(ir, pointer, OP_DECLARES) || ir_op(ir, pointer) == OpFunctionParameter;
  switch (ir_storage_class(ir, pointer)) {
    case StorageClassUniformConstant: return true;
    case StorageClassStorageBuffer: return ir_has_capability(ir, CapabilityVariablePointersStorageBuffer);
    case StorageClassWorkgroup: return is_declared || ir_has_capability(ir, CapabilityVariablePointers);
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassAtomicCounter:
    case StorageClassTileImageEXT:
    case StorageClassTileAttachmentQCOM: return is_declared;
    default: return false;
  }
}

bool ir_is_mere_name(const Ir *ir, Ref result) {
  return ir_op(ir, ir_type(ir, result)) == OpTypeVoid || set_is_non_semantic(ir_set_of(ir, result));
}

bool ir_value_may_pass(const Ir *ir, Ref value, Passage passage) {
  Ref type = ir_type(ir, value);
  return ir_type_may_pass(ir, type, passage) && !ir_has_rounding_mode(ir, value) && !ir_is_mere_name(ir, value) &&
         (ir_has_flag(ir, type, TYPE_LOGICAL_POINTER) ? is_variable_pointer(ir, value) : !needs_its_chains(ir, value));
}
