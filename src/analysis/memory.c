#include "analysis/memory.h"

#include "ir/attributes.h"
#include "ir/types.h"

/* Where the variable is not known, it may be any that the module has decorated. */
static uint32_t memory_flags(const Ir *ir, Ref pointer) {
  if (!ir->qualifiers) return 0;
  Ref root = pointer_root(ir, pointer);
  uint32_t flags = ir_node(ir, root)->flags | ir_node(ir, ir_pointee(ir, root))->flags;
  uint32_t storage_class = ir_storage_class(ir, root);
  bool is_known =
      ir_op(ir, root) == OpVariable || storage_class == StorageClassFunction || storage_class == StorageClassPrivate ||
      storage_class == StorageClassUniformConstant ||
      (storage_class == StorageClassPhysicalStorageBuffer && ir_op(ir, ir_pointee(ir, root)) == OpTypeStruct);
  return is_known ? flags : flags | ir->qualifiers;
}

static uint32_t flags_on_the_way(const Ir *ir, Ref access) {
  return memory_flags(ir, ir_arg(ir, access, 0)) | ir_node(ir, access)->flags;
}

bool pointer_is_volatile(const Ir *ir, Ref pointer) { return memory_flags(ir, pointer) & NODE_VOLATILE; }

bool access_is_volatile(const Ir *ir, Ref access) {
  return ir_literal(ir, access, 0) & MemoryAccessVolatile || flags_on_the_way(ir, access) & NODE_VOLATILE;
}

bool access_is_plain(const Ir *ir, Ref access) {
  uint32_t hints = MemoryAccessAligned | MemoryAccessNontemporal;
  return !(ir_literal(ir, access, 0) & ~hints) && !(flags_on_the_way(ir, access) & (NODE_VOLATILE | NODE_COHERENT));
}

/* These can change under the shader: by a demotion, a reported hit, or the repacking of rays. */
static bool built_in_may_change(const Ir *ir, uint32_t built_in) {
  switch (built_in) {
    case BuiltInHelperInvocation:
    case BuiltInRayTmaxKHR:
    case BuiltInHitTNV: return true;
    case BuiltInSMIDNV:
    case BuiltInWarpIDNV:
    case BuiltInSubgroupSize:
    case BuiltInSubgroupLocalInvocationId:
    case BuiltInSubgroupEqMask:
    case BuiltInSubgroupGeMask:
    case BuiltInSubgroupGtMask:
    case BuiltInSubgroupLeMask:
    case BuiltInSubgroupLtMask:
      return ir_has_capability(ir, CapabilityRayTracingKHR) || ir_has_capability(ir, CapabilityRayTracingNV);
    default: return false;
  }
}

static Ref block_of(const Ir *ir, Ref variable) {
  Ref type = ir_pointee(ir, variable);
  while (ir_is_array_type(ir, type)) type = ir_arg(ir, type, 0);
  return type;
}

/* Block and BufferBlock come first or last as a rule, and a struct may have thousands of member decorations between. */
static bool is_uniform_block(const Ir *ir, Ref type) {
  Ref first = ir_node(ir, type)->attributes;
  for (Ref front = first, back = ir_node(ir, first)->prev; front;
       front = ir_node(ir, front)->next, back = ir_node(ir, back)->prev) {
    for (int end = 0; end < 2; end++) {
      Ref attribute = end ? back : front;
      if (ir_op(ir, attribute) != OpDecorate) continue;
      if (ir_literal(ir, attribute, 0) == DecorationBlock) return true;
      if (ir_literal(ir, attribute, 0) == DecorationBufferBlock) return false;
    }
  }
  return false;
}

bool root_is_read_only(const Ir *ir, Ref root) {
  uint32_t built_in;
  if (ir_op(ir, root) != OpVariable) return false;
  switch (ir_storage_class(ir, root)) {
    case StorageClassUniformConstant:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR: return true;
    case StorageClassInput:
      return !ir_decoration_value(ir, root, DecorationBuiltIn, &built_in) || !built_in_may_change(ir, built_in);
    case StorageClassUniform: return is_uniform_block(ir, block_of(ir, root));
    case StorageClassTaskPayloadWorkgroupEXT:
      ir_each (ir, entry_point, ir->entry_points)
        if (ir_literal(ir, entry_point, 0) != ExecutionModelMeshEXT) return false;
      return ir->entry_points.count;
    default: return false;
  }
}

Ref alias_class(const Ir *ir, Ref root) {
  bool is_variable = ir_op(ir, root) == OpVariable;
  switch (ir_storage_class(ir, root)) {
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
    case StorageClassCrossWorkgroup: return ALIAS_BUFFERS;
    case StorageClassWorkgroup:
      if (is_variable && ir_has_flag(ir, ir_pointee(ir, root), NODE_DECORATED) &&
          is_uniform_block(ir, block_of(ir, root)))
        return ALIAS_SHARED_BLOCKS;
      return is_variable && !ir_has_decoration(ir, root, DecorationAliased) ? root : ALIAS_ANY;
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassOutput: return is_variable && !ir_has_decoration(ir, root, DecorationAliased) ? root : ALIAS_ANY;
    default: return ALIAS_ANY;
  }
}

bool indexes_descriptors(const Ir *ir, Ref variable) {
  uint32_t storage_class = ir_storage_class(ir, variable);
  return ir_op(ir, variable) == OpVariable && block_of(ir, variable) != ir_pointee(ir, variable) &&
         (storage_class == StorageClassUniform || storage_class == StorageClassStorageBuffer);
}

bool pointers_may_overlap(const Ir *ir, Ref a, Ref b) {
  Ref class_a = alias_class(ir, pointer_root(ir, a)), class_b = alias_class(ir, pointer_root(ir, b));
  if (class_a != class_b) return class_a == ALIAS_ANY || class_b == ALIAS_ANY;
  if (!op_is_access_chain(ir_op(ir, a)) || !op_is_access_chain(ir_op(ir, b)) || ir_arg(ir, a, 0) != ir_arg(ir, b, 0))
    return true;
  if (indexes_descriptors(ir, ir_arg(ir, a, 0)) && ir_arg(ir, a, 1) != ir_arg(ir, b, 1)) return true;
  /* Two parts of one object differ if any index does, so long as indexes stay in bounds, as a kernel's need not. */
  if (ir->addressing_model == AddressingModelPhysical32 || ir->addressing_model == AddressingModelPhysical64)
    return true;
  for (uint32_t i = 1; i < MIN(ir_arg_count(ir, a), ir_arg_count(ir, b)); i++) {
    uint64_t index_a, index_b;
    if (ir_constant_bits(ir, ir_arg(ir, a, i), &index_a) && ir_constant_bits(ir, ir_arg(ir, b, i), &index_b) &&
        index_a != index_b)
      return false;
  }
  return true;
}
