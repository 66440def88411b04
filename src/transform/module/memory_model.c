/* Moves a module from the GLSL450 memory model to Vulkan's, where Coherent and Volatile are said by each access instead
 * of by the memory. A value's mark holds the NODE_COHERENT and NODE_VOLATILE of the memory that it may lead to. */
#include "analysis/memory.h"
#include "ir/uses.h"
#include "transform/module/module.h"

enum { QUALIFIERS = NODE_COHERENT | NODE_VOLATILE };

typedef struct Tracer {
  Ir *ir;
  Words pending;
  Map members; /* from a struct and a member's number to its qualifiers */
  Marks qualifiers;
} Tracer;

static bool leads_to_memory(const Ir *ir, Ref type) {
  return ir_is_pointer_type(ir, type) || ir_has_flag(ir, type, TYPE_OPAQUE | TYPE_LOGICAL_POINTER);
}

static void qualify(Tracer *tracer, Ref value, uint32_t qualifiers) {
  Ir *ir = tracer->ir;
  if (!value || !(qualifiers & ~mark_of(tracer->qualifiers, value))) return;
  set_mark(tracer->qualifiers, value, mark_of(tracer->qualifiers, value) | qualifiers);
  vec_push(ir->scratch, tracer->pending, value);
}

static void take_decorations(Tracer *tracer, Ref target) {
  Ir *ir = tracer->ir;
  ir_each_attribute (ir, attribute, target) {
    int32_t decoration = ir_attribute_decoration(ir, attribute), member = ir_attribute_member(ir, attribute);
    if (decoration != DecorationCoherent && decoration != DecorationVolatile) continue;
    uint32_t qualifier = decoration == DecorationCoherent ? NODE_COHERENT : NODE_VOLATILE;
    uint64_t key = map_key(target, (uint32_t)member);
    map_put(ir->scratch, &tracer->members, key, map_get(&tracer->members, key) | qualifier);
    if (member == NO_MEMBER && ir_type(ir, target)) qualify(tracer, target, qualifier);
    ir_detach(ir, attribute);
  }
}

/* Those of the members that an access chain passes through. */
static uint32_t chain_qualifiers(const Tracer *tracer, Ref chain) {
  const Ir *ir = tracer->ir;
  uint32_t op = ir_op(ir, chain), qualifiers = 0;
  bool is_untyped = op == OpUntypedAccessChainKHR || op == OpUntypedInBoundsAccessChainKHR ||
                    op == OpUntypedPtrAccessChainKHR || op == OpUntypedInBoundsPtrAccessChainKHR;
  bool has_element = op == OpPtrAccessChain || op == OpInBoundsPtrAccessChain || op == OpUntypedPtrAccessChainKHR ||
                     op == OpUntypedInBoundsPtrAccessChainKHR;
  if (!is_untyped && !has_element && !op_is_access_chain(op)) return 0;
  Ref type = is_untyped ? ir_arg(ir, chain, 0) : ir_pointee(ir, ir_arg(ir, chain, 0));
  for (uint32_t i = 1 + is_untyped + has_element; i < ir_arg_count(ir, chain); i++) {
    uint64_t index = 0;
    ir_constant_bits(ir, ir_arg(ir, chain, i), &index);
    if (ir_op(ir, type) == OpTypeStruct)
      qualifiers |= map_get(&tracer->members, map_key(type, (uint32_t)index)) |
                    map_get(&tracer->members, map_key(type, (uint32_t)NO_MEMBER));
    type = ir_part_type(ir, type, (uint32_t)index);
  }
  return qualifiers;
}

static void pass_on(Tracer *tracer, Ref value, Ref user) {
  Ir *ir = tracer->ir;
  uint32_t op = ir_op(ir, user), qualifiers = mark_of(tracer->qualifiers, value);
  Ref first = ir_arg(ir, user, 0);
  if (op == OpFunctionCall && first != value && ir_op(ir, first) == OpFunction) {
    const Words *parameters = &ir_function(ir, first)->parameters;
    for (uint32_t i = 0; i < parameters->count; i++)
      if (ir_arg(ir, user, i + 1) == value) qualify(tracer, parameters->items[i], qualifiers);
  } else if (op == OpReturnValue) {
    qualify(tracer, ir_parent(ir, ir_parent(ir, user)), qualifiers);
  } else if (op == OpStore) {
    Ref holder = first != value ? pointer_root(ir, first) : 0;
    uint32_t storage_class = ir_storage_class(ir, holder);
    if (storage_class == StorageClassFunction || storage_class == StorageClassPrivate)
      qualify(tracer, holder, qualifiers);
  } else if (leads_to_memory(ir, ir_type(ir, user))) {
    qualify(tracer, user, qualifiers);
  }
}

static Marks trace_qualifiers(Ir *ir) {
  Tracer tracer = {.ir = ir};
  Uses uses = ir_find_uses(ir, ir->scratch);
  tracer.qualifiers = ir_new_marks(ir);
  for (Ref ref = 1; ref < ir->node_count; ref++) take_decorations(&tracer, ref);
  each_inst_of_module (ir, inst) qualify(&tracer, inst, chain_qualifiers(&tracer, inst));
  while (tracer.pending.count) {
    Ref value = vec_pop(tracer.pending);
    Span users = ir_users(&uses, value);
    for (uint32_t i = 0; i < users.count; i++) pass_on(&tracer, value, users.items[i]);
  }
  return tracer.qualifiers;
}

/* ---- Accesses ---- */

/* What to add to one set of memory operands. */
typedef struct Access {
  uint32_t mask;
  Ref scope;
} Access;

static bool is_shared(const Ir *ir, Ref pointer) {
  uint32_t storage_class = ir_storage_class(ir, pointer);
  return storage_class == StorageClassUniform || storage_class == StorageClassWorkgroup ||
         storage_class == StorageClassCrossWorkgroup || storage_class == StorageClassImage ||
         storage_class == StorageClassStorageBuffer || storage_class == StorageClassPhysicalStorageBuffer;
}

/* An access to a whole struct takes on what any of its members has. */
static uint32_t qualifiers_of(const Ir *ir, Marks traced, Ref pointer) {
  return mark_of(traced, pointer) | (ir_node(ir, ir_pointee(ir, pointer))->flags & QUALIFIERS);
}

static Access access_through(Ir *ir, Marks traced, Ref pointer, bool writes) {
  uint32_t qualifiers = qualifiers_of(ir, traced, pointer);
  Access access = {qualifiers & NODE_VOLATILE ? MemoryAccessVolatile : 0, 0};
  bool in_workgroup = ir_storage_class(ir, pointer) == StorageClassWorkgroup; /* always coherent in GLSL450 */
  if (!in_workgroup && !(qualifiers & NODE_COHERENT && is_shared(ir, pointer))) return access;
  access.mask |=
      MemoryAccessNonPrivatePointer | (writes ? MemoryAccessMakePointerAvailable : MemoryAccessMakePointerVisible);
  access.scope = ir_uint(ir, in_workgroup ? ScopeWorkgroup : ScopeQueueFamily);
  return access;
}

/* Appends the memory operands that start the span, with more bits in their mask, and returns what follows them. */
static Span append_operands(Ir *ir, Words *literals, Span old, uint32_t more) {
  uint32_t mask = old.count ? old.items[0] : 0;
  bool has_alignment = mask & MemoryAccessAligned && old.count > 1;
  vec_push(ir->scratch, *literals, mask | more);
  if (has_alignment) vec_push(ir->scratch, *literals, old.items[1]);
  return span_from(old, 1 + has_alignment);
}

/* The scopes that are not 0 go after the first `fixed` args. */
static void set_operands(Ir *ir, Ref inst, uint32_t fixed, Span scopes, Span literals) {
  Words args = {0};
  Span old = ir_args(ir, inst), rest = span_from(old, fixed);
  words_append(ir->scratch, &args, old.items, old.count - rest.count);
  for (uint32_t i = 0; i < scopes.count; i++)
    if (scopes.items[i]) vec_push(ir->scratch, args, scopes.items[i]);
  words_append(ir->scratch, &args, rest.items, rest.count);
  ir_rewrite(ir, inst, ir_op(ir, inst), span_of(args), literals);
}

static void upgrade_access(Ir *ir, Marks traced, Ref inst, uint32_t fixed, bool writes) {
  Access access = access_through(ir, traced, ir_arg(ir, inst, 0), writes);
  if (!access.mask) return;
  Words literals = {0};
  append_operands(ir, &literals, ir_literals(ir, inst), access.mask);
  set_operands(ir, inst, fixed, LIST(access.scope), span_of(literals));
}

static void upgrade_copy(Ir *ir, Marks traced, Ref copy) {
  Ref target = ir_arg(ir, copy, 0), source = ir_arg(ir, copy, 1);
  Access write = access_through(ir, traced, target, true), read = access_through(ir, traced, source, false);
  if (!write.mask && !read.mask) return;
  Words literals = {0};
  Span first = ir_literals(ir, copy), second = append_operands(ir, &literals, first, write.mask);
  if (!second.count) second = first;
  Ref type = ir_pointee(ir, source) ? ir_pointee(ir, source) : ir_pointee(ir, target);
  if ((write.scope || read.scope) && is_shared(ir, target) != is_shared(ir, source) &&
      ir_op(ir, copy) == OpCopyMemory && type) {
    /* NonPrivatePointer on a copy would speak of the private side too. */
    Cursor cursor = ir_before(ir, copy);
    Ref load = ir_emit(&cursor, OpLoad, type, LIST(source), second);
    upgrade_access(ir, traced, load, 1, false);
    ir_rewrite(ir, copy, OpStore, LIST(target, load), first);
    upgrade_access(ir, traced, copy, 2, true);
    return;
  }
  if (ir->version >= 0x10400) {
    append_operands(ir, &literals, second, read.mask);
  } else {
    literals.items[0] |= read.mask;
  }
  set_operands(ir, copy, ir_op(ir, copy) == OpCopyMemory ? 2 : 3, LIST(write.scope, read.scope), span_of(literals));
}

static void upgrade_texel_access(Ir *ir, Marks traced, Ref inst, uint32_t coherent_bit) {
  uint32_t qualifiers = mark_of(traced, ir_arg(ir, inst, 0)), mask = ir_literal(ir, inst, 0);
  if (!qualifiers) return;
  if (qualifiers & NODE_VOLATILE) mask |= ImageOperandsVolatileTexel;
  if (qualifiers & NODE_COHERENT) mask |= ImageOperandsNonPrivateTexel | coherent_bit;
  Ref scope = qualifiers & NODE_COHERENT ? ir_uint(ir, ScopeQueueFamily) : 0;
  set_operands(ir, inst, ir_arg_count(ir, inst), LIST(scope), LIST(mask));
}

/* Modf and Frexp write through a pointer, and have no memory operands; a store has. */
static void upgrade_second_result(Ir *ir, Marks traced, Ref inst, uint32_t struct_form) {
  Ref pointer = ir_arg(ir, inst, 1), second_type = ir_pointee(ir, pointer);
  if (!second_type || !ir_type(ir, inst) || !access_through(ir, traced, pointer, true).mask) return;
  Cursor cursor = ir_before(ir, inst);
  Ref type = ir_add_global(ir, OpTypeStruct, 0, LIST(ir_type(ir, inst), second_type), NONE);
  Ref pair = ir_emit(&cursor, OP_GLSL + struct_form, type, LIST(ir_arg(ir, inst, 0)), NONE);
  Ref second = ir_emit(&cursor, OpCompositeExtract, second_type, LIST(pair), LIST(1));
  upgrade_access(ir, traced, ir_emit(&cursor, OpStore, 0, LIST(pointer, second), NONE), 2, true);
  ir_rewrite(ir, inst, OpCompositeExtract, LIST(pair), LIST(0));
}

/* ---- Atomics and barriers ---- */

static void set_constant_arg(Ir *ir, Ref inst, uint32_t at, uint64_t value) {
  ir_set_arg(ir, inst, at, ir_constant(ir, ir_type(ir, ir_arg(ir, inst, at)), value));
}

/* Device, in GLSL450, means what Vulkan's model calls QueueFamily. */
static void upgrade_scope(Ir *ir, Ref inst, uint32_t at) {
  uint64_t scope;
  if (!ir_constant_bits(ir, ir_arg(ir, inst, at), &scope)) {
    ir_add_capability(ir, CapabilityVulkanMemoryModelDeviceScope);
  } else if (scope == ScopeDevice) {
    set_constant_arg(ir, inst, at, ScopeQueueFamily);
  }
}

/* Vulkan's model has no sequential consistency; `strongest` takes its place. */
static void upgrade_semantics(Ir *ir, Ref inst, uint32_t at, uint32_t strongest, uint32_t more) {
  uint64_t old;
  if (!ir_constant_bits(ir, ir_arg(ir, inst, at), &old)) return;
  uint64_t semantics = old | more;
  if (old & MemorySemanticsSequentiallyConsistent)
    semantics = (semantics & ~(uint64_t)MemorySemanticsSequentiallyConsistent) | strongest;
  if (semantics != old) set_constant_arg(ir, inst, at, semantics);
}

static void upgrade_atomic(Ir *ir, Marks traced, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  uint32_t more = qualifiers_of(ir, traced, ir_arg(ir, inst, 0)) & NODE_VOLATILE ? MemorySemanticsVolatile : 0;
  upgrade_scope(ir, inst, 1);
  upgrade_semantics(ir, inst, 2,
                    op == OpAtomicLoad    ? MemorySemanticsAcquire
                    : op == OpAtomicStore ? MemorySemanticsRelease
                                          : MemorySemanticsAcquireRelease,
                    more);
  if (op == OpAtomicCompareExchange || op == OpAtomicCompareExchangeWeak)
    upgrade_semantics(ir, inst, 3, MemorySemanticsAcquire, more);
}

static void upgrade_barrier(Ir *ir, Ref inst, uint32_t scope_at) {
  upgrade_scope(ir, inst, scope_at);
  upgrade_semantics(ir, inst, scope_at + 1, MemorySemanticsAcquireRelease, 0);
}

/* In GLSL450 a control barrier of a tessellation control shader orders the patch's outputs without saying so. */
static void order_outputs(Ir *ir, Ref barrier) {
  uint32_t orders = MemorySemanticsAcquire | MemorySemanticsRelease | MemorySemanticsAcquireRelease;
  uint64_t scope, semantics;
  if (!ir_constant_bits(ir, ir_arg(ir, barrier, 1), &scope) ||
      !ir_constant_bits(ir, ir_arg(ir, barrier, 2), &semantics))
    return;
  if (scope == ScopeInvocation || scope == ScopeSubgroup) set_constant_arg(ir, barrier, 1, ScopeWorkgroup);
  set_constant_arg(ir, barrier, 2,
                   (semantics & ~(uint64_t)orders) | MemorySemanticsAcquireRelease | MemorySemanticsOutputMemory);
}

static void upgrade_instruction(Ir *ir, Marks traced, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  switch (op) {
    case OpLoad: upgrade_access(ir, traced, inst, 1, false); break;
    case OpStore: upgrade_access(ir, traced, inst, 2, true); break;
    case OpCooperativeVectorLoadNV: upgrade_access(ir, traced, inst, 2, false); break;
    case OpCooperativeVectorStoreNV: upgrade_access(ir, traced, inst, 3, true); break;
    case OpCooperativeMatrixLoadNV: upgrade_access(ir, traced, inst, 3, false); break;
    case OpCooperativeMatrixStoreNV: upgrade_access(ir, traced, inst, 4, true); break;
    case OpCopyMemory:
    case OpCopyMemorySized: upgrade_copy(ir, traced, inst); break;
    case OpImageRead:
    case OpImageSparseRead: upgrade_texel_access(ir, traced, inst, ImageOperandsMakeTexelVisible); break;
    case OpImageWrite: upgrade_texel_access(ir, traced, inst, ImageOperandsMakeTexelAvailable); break;
    case OP_GLSL + GlslModf: upgrade_second_result(ir, traced, inst, GlslModfStruct); break;
    case OP_GLSL + GlslFrexp: upgrade_second_result(ir, traced, inst, GlslFrexpStruct); break;
    case OpMemoryBarrier: upgrade_barrier(ir, inst, 0); break;
    case OpControlBarrier:
    case OpControlBarrierArriveEXT:
    case OpControlBarrierWaitEXT: upgrade_barrier(ir, inst, 1); break;
    default:
      if (op < OP_GLSL && grammar_opcode(op)->opcode_class == CLASS_ATOMIC) upgrade_atomic(ir, traced, inst);
  }
}

bool upgrade_memory_model(Ir *ir) {
  bool is_logical =
      ir->addressing_model == AddressingModelLogical || ir->addressing_model == AddressingModelPhysicalStorageBuffer64;
  if (ir->memory_model != MemoryModelGLSL450 || !is_logical) return false;
  require_spirv_1_3(ir, "the Vulkan memory model");
  ir->memory_model = MemoryModelVulkan;
  ir_add_capability(ir, CapabilityVulkanMemoryModel);
  if (ir->version < 0x10500) ir_add_extension(ir, "SPV_KHR_vulkan_memory_model");
  Marks traced = trace_qualifiers(ir);
  each_inst_of_module (ir, inst) upgrade_instruction(ir, traced, inst);
  for (Ref ref = 1; ref < ir->node_count; ref++) ir_node(ir, ref)->flags &= ~QUALIFIERS;
  Words functions = functions_of_models(ir, LIST(ExecutionModelTessellationControl));
  ir_each (ir, function, functions)
    each_inst_of_function (ir, inst, function)
      if (ir_op(ir, inst) == OpControlBarrier) order_outputs(ir, inst);
  return true;
}
