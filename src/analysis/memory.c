#include "analysis/memory.h"

#include "ir/attributes.h"
#include "ir/types.h"

Ref remembered_root(const Ir *ir, Marks roots, Ref pointer) {
  Ref root = pointer;
  while (op_extends_pointer(ir_op(ir, root)))
    root = is_marked(roots, root) ? mark_of(roots, root) : chain_base(ir, root);
  for (; pointer != root && !is_marked(roots, pointer); pointer = chain_base(ir, pointer))
    set_mark(roots, pointer, root);
  return root;
}

bool has_constant_place(const Ir *ir, Ref pointer) {
  for (; op_is_access_chain(ir_op(ir, pointer)); pointer = chain_base(ir, pointer)) {
    Span indexes = chain_indexes(ir, pointer);
    for (uint32_t i = 0; i < indexes.count; i++)
      if (!ir_is_constant(ir, indexes.items[i])) return false;
  }
  return ir_op(ir, pointer) == OpVariable;
}

bool has_fixed_place(const Ir *ir, Ref pointer) {
  for (; op_is_access_chain(ir_op(ir, pointer)); pointer = chain_base(ir, pointer)) {
    Ref type = ir_pointee(ir, chain_base(ir, pointer));
    for (uint32_t i = CHAIN_INDEXES; i < ir_arg_count(ir, pointer); i++) {
      uint64_t index;
      if (!ir_constant_bits(ir, ir_arg(ir, pointer, i), &index) || index >= ir_part_count(ir, type)) return false;
      type = ir_part_type(ir, type, (uint32_t)index);
    }
  }
  return ir_op(ir, pointer) == OpVariable;
}

bool is_always_readable(const Ir *ir, Ref pointer) {
  if (!has_fixed_place(ir, pointer)) return false;
  Ref variable = pointer_root(ir, pointer);
  uint32_t storage_class = ir_storage_class(ir, variable);
  if (storage_class == StorageClassInput) return ir_op(ir, ir_pointee(ir, variable)) != OpTypeArray;
  return storage_class == StorageClassFunction || storage_class == StorageClassPrivate ||
         storage_class == StorageClassPushConstant;
}

/* Where the variable is not known, it may be any that the module has decorated. Only a block is sure to be no member
 * of another struct, whose decorations would cover it. */
static uint32_t memory_flags(const Ir *ir, Ref pointer) {
  if (!ir->qualifiers) return 0;
  Ref root = pointer_root(ir, pointer);
  uint32_t flags = ir_node(ir, root)->flags | ir_node(ir, ir_pointee(ir, root))->flags;
  uint32_t storage_class = ir_storage_class(ir, root);
  bool is_known =
      ir_op(ir, root) == OpVariable || storage_class == StorageClassFunction || storage_class == StorageClassPrivate ||
      storage_class == StorageClassUniformConstant ||
      (storage_class == StorageClassPhysicalStorageBuffer && ir_has_flag(ir, ir_pointee(ir, root), NODE_BLOCK));
  return is_known ? flags : flags | ir->qualifiers;
}

static uint32_t flags_on_the_way(const Ir *ir, Ref access) {
  return memory_flags(ir, access_pointer(ir, access)) | ir_node(ir, access)->flags;
}

bool pointer_is_volatile(const Ir *ir, Ref pointer) { return memory_flags(ir, pointer) & NODE_VOLATILE; }

bool access_is_volatile(const Ir *ir, Ref access) {
  return access_mask(ir, access) & MemoryAccessVolatile || flags_on_the_way(ir, access) & NODE_VOLATILE;
}

bool access_is_plain(const Ir *ir, Ref access) {
  uint32_t hints = MemoryAccessAligned | MemoryAccessNontemporal;
  return !(access_mask(ir, access) & ~hints) && !(flags_on_the_way(ir, access) & (NODE_VOLATILE | NODE_COHERENT));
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

static Ref block_of(const Ir *ir, Ref variable) { return innermost_element(ir, ir_pointee(ir, variable)); }

bool root_is_read_only(const Ir *ir, Ref root) {
  uint32_t built_in;
  if (ir_op(ir, root) != OpVariable) return false;
  if (ir_has_flag(ir, root, NODE_READ_ONLY)) return true;
  switch (ir_storage_class(ir, root)) {
    case StorageClassUniformConstant:
    case StorageClassPushConstant:
    case StorageClassShaderRecordBufferKHR: return true;
    case StorageClassInput:
      return !ir_has_flag(ir, root, NODE_BUILT_IN) || !ir_decoration_value(ir, root, DecorationBuiltIn, &built_in) ||
             !built_in_may_change(ir, built_in);
    case StorageClassUniform:
      return (ir_node(ir, block_of(ir, root))->flags & (NODE_BLOCK | NODE_BUFFER_BLOCK)) == NODE_BLOCK;
    case StorageClassTaskPayloadWorkgroupEXT:
      ir_each (ir, entry_point, ir->entry_points)
        if (entry_point_model(ir, entry_point) != ExecutionModelMeshEXT) return false;
      return ir->entry_points.count && !ir->has_linkage;
    default: return false;
  }
}

Ref alias_class(const Ir *ir, Ref root) {
  bool is_variable = ir_op(ir, root) == OpVariable;
  switch (ir_storage_class(ir, root)) {
    case StorageClassUniform:
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer:
    case StorageClassCrossWorkgroup: return ir_has_flag(ir, root, NODE_UNALIASED) ? root : ALIAS_BUFFERS;
    case StorageClassWorkgroup:
      if (is_variable && ir_has_flag(ir, block_of(ir, root), NODE_BLOCK)) return ALIAS_SHARED_BLOCKS;
      return is_variable && !ir_has_flag(ir, root, NODE_ALIASED) ? root : ALIAS_ANY;
    case StorageClassFunction:
    case StorageClassPrivate:
    case StorageClassOutput: return is_variable && !ir_has_flag(ir, root, NODE_ALIASED) ? root : ALIAS_ANY;
    default: return ALIAS_ANY;
  }
}

static uint32_t dimensions_around_buffer(const Ir *ir, Ref pointer, Ref type) {
  uint32_t storage_class = ir_storage_class(ir, pointer), dimensions = 0;
  if (storage_class != StorageClassUniform && storage_class != StorageClassStorageBuffer) return 0;
  for (; ir_is_array_type(ir, type); type = array_type_element(ir, type)) dimensions++;
  return ir_op(ir, pointer) == OpVariable || ir_has_flag(ir, type, NODE_BLOCK | NODE_BUFFER_BLOCK) ? dimensions : 0;
}

uint32_t descriptor_dimensions(const Ir *ir, Ref pointer) {
  return dimensions_around_buffer(ir, pointer, ir_pointee(ir, pointer));
}

Span descriptor_indexes(const Ir *ir, Ref chain) {
  const OperationRow *row = ir_row(ir, chain);
  if (row->form != FORM_CHAIN && row->form != FORM_UNTYPED_CHAIN) return NONE;
  Ref base = ir_arg(ir, chain, row->fixed_args - 1u);
  Ref type = row->form == FORM_CHAIN ? ir_pointee(ir, base) : untyped_chain_base_type(ir, chain);
  Span indexes = span_from(ir_args(ir, chain), row->fixed_args);
  if (holds_bound_handles(ir_storage_class(ir, base)) && ir_has_flag(ir, type, TYPE_OPAQUE)) return indexes;
  uint32_t dimensions = dimensions_around_buffer(ir, base, type);
  return (Span){indexes.items, MIN(indexes.count, dimensions)};
}

static bool has_run_time_index(const Ir *ir, Span indexes) {
  for (uint32_t i = 0; i < indexes.count; i++)
    if (ir_parent(ir, indexes.items[i])) return true;
  return false;
}

/* Takes a pointer or a handle. One that cannot be traced in a few steps may have any index. */
static bool comes_by_uniform_index(const Ir *ir, Ref value, uint32_t steps) {
  Ref type = ir_type(ir, value);
  uint32_t storage_class =
      ir_is_pointer_type(ir, type) ? pointer_type_storage_class(ir, type) : StorageClassUniformConstant;
  bool is_push_constant = storage_class == StorageClassPushConstant;
  if (!ir_parent(ir, value) || (!is_push_constant && !ir_has_flag(ir, type, TYPE_OPAQUE | TYPE_LOGICAL_POINTER)) ||
      storage_class == StorageClassFunction || storage_class == StorageClassPrivate)
    return false;
  const OperationRow *row = ir_row(ir, value);
  if (!steps) return true;
  if (row_traits(row) & OP_WALKS) {
    Span indexes = is_push_constant ? span_from(ir_args(ir, value), row->fixed_args) : descriptor_indexes(ir, value);
    if (has_run_time_index(ir, indexes)) return true;
    return comes_by_uniform_index(ir, walk_base(ir, value), steps - 1);
  }
  switch (ir_op(ir, value)) {
    case OpSampledImage:
      return comes_by_uniform_index(ir, sampled_image(ir, value), steps - 1) ||
             comes_by_uniform_index(ir, sampled_sampler(ir, value), steps - 1);
    case OpLoad:
      return ir_storage_class(ir, load_pointer(ir, value)) != StorageClassUniformConstant ||
             comes_by_uniform_index(ir, load_pointer(ir, value), steps - 1);
    case OpImage:
    case OpCopyObject: return comes_by_uniform_index(ir, unary_operand(ir, value), steps - 1);
    default: return true;
  }
}

static bool lacks_non_uniform(const Ir *ir, Ref operand) {
  enum { MAX_STEPS = 8 };
  bool is_excused =
      ir_has_flag(ir, operand, NODE_NON_UNIFORM) && ir_storage_class(ir, operand) != StorageClassPushConstant;
  return !is_excused && comes_by_uniform_index(ir, operand, MAX_STEPS);
}

bool needs_uniform_index(const Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  if (op == OpUntypedArrayLengthKHR) return lacks_non_uniform(ir, untyped_length_block(ir, inst));
  if (op == OpCopyMemory && lacks_non_uniform(ir, copy_source(ir, inst))) return true;
  return ir_is(ir, inst, OP_ACCESSES) && lacks_non_uniform(ir, access_pointer(ir, inst));
}

bool may_observe_others(const Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  if (op == OpImageRead || op == OpImageSparseRead)
    return ir->qualifiers || texel_mask(ir, inst) & ImageOperandsNonPrivateTexel;
  if (op == OpCopyMemory)
    return memory_flags(ir, copy_source(ir, inst)) & NODE_COHERENT || is_always_coherent(ir, copy_source(ir, inst));
  return op == OpLoad && (!access_is_plain(ir, inst) || is_always_coherent(ir, load_pointer(ir, inst)));
}

bool pointers_may_overlap(const Ir *ir, Ref a, Ref b) {
  Ref class_a = alias_class(ir, pointer_root(ir, a)), class_b = alias_class(ir, pointer_root(ir, b));
  if (class_a != class_b) return class_a == ALIAS_ANY || class_b == ALIAS_ANY;
  if (!op_is_access_chain(ir_op(ir, a)) || !op_is_access_chain(ir_op(ir, b)) || chain_base(ir, a) != chain_base(ir, b))
    return true;
  for (uint32_t i = descriptor_dimensions(ir, chain_base(ir, a)); i--;)
    if (ir_arg(ir, a, CHAIN_INDEXES + i) != ir_arg(ir, b, CHAIN_INDEXES + i)) return true;
  /* Two parts of one object differ if any index does, so long as indexes stay in bounds, as a kernel's need not. */
  if (ir->addressing_model == AddressingModelPhysical32 || ir->addressing_model == AddressingModelPhysical64)
    return true;
  for (uint32_t i = CHAIN_INDEXES; i < MIN(ir_arg_count(ir, a), ir_arg_count(ir, b)); i++) {
    uint64_t index_a, index_b;
    if (ir_constant_bits(ir, ir_arg(ir, a, i), &index_a) && ir_constant_bits(ir, ir_arg(ir, b, i), &index_b) &&
        index_a != index_b)
      return false;
  }
  return true;
}
