/* Moves a module from the GLSL450 memory model to Vulkan's, where Coherent and Volatile are said by each access instead
 * of by the memory.
 *
 * An access that may reach coherent memory makes its write available, or its read visible, to the queue family; that is
 * what Coherent meant. Saying so of an access that does not is harmless, so where a pointer may lead to several places
 * it takes the qualifiers of all. An instruction that reaches such memory and has no operand to say so is refused. */
#include "grammar/semantics.h"
#include "transform/module/module.h"
#include "transform/module/qualifiers.h"
#include "transform/variables.h"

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

/* An access to a whole struct takes on what any of its members has. Through an untyped pointer, the access says what
 * it reaches. */
static uint32_t qualifiers_of(const Ir *ir, Marks traced, Ref pointer, Ref accessed) {
  Ref held = held_type(ir, behind_copies(ir, pointer));
  return mark_of(traced, pointer) | ((ir_node(ir, held)->flags | ir_node(ir, accessed)->flags) & MEMORY_QUALIFIERS);
}

static Access access_through(Ir *ir, Marks traced, Ref pointer, Ref accessed, bool writes) {
  uint32_t qualifiers = qualifiers_of(ir, traced, pointer, accessed);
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

/* How many ids come before the instruction's memory operands; 0 if it takes none. */
static uint32_t args_before_memory_operands(uint32_t op) {
  const GrammarEntry *entry = op < OP_GLSL ? grammar_opcode(op) : NULL;
  for (uint32_t i = 0, ids = 0; entry && i < entry->operand_count; i++) {
    if (entry_operands(entry)[i].kind == KindMemoryAccess) return ids;
    ids += entry_operands(entry)[i].kind == KindIdRef;
  }
  return 0;
}

/* For loads and stores of every kind: of cooperative matrices and vectors too. */
static void upgrade_access(Ir *ir, Marks traced, Ref inst) {
  bool writes = !ir_type(ir, inst);
  Ref pointer = access_pointer(ir, inst);
  Access access = access_through(ir, traced, pointer, ir_type(ir, writes ? store_value(ir, inst) : inst), writes);
  if (!access.mask) return;
  uint32_t fixed = args_before_memory_operands(ir_op(ir, inst));
  if (ir_arg_count(ir, inst) < fixed)
    refuse_to(ir, "upgrade an access to", pointer_root(ir, pointer),
              "it has no stride, which memory operands must follow");
  /* DXC writes some accesses for Vulkan's model already. Such a one keeps its own scope. */
  if (access_mask(ir, inst) & access.mask & (MemoryAccessMakePointerAvailable | MemoryAccessMakePointerVisible))
    access.scope = 0;
  Words literals = {0};
  Span rest = append_operands(ir, &literals, ir_literals(ir, inst), access.mask);
  words_append(ir->scratch, &literals, rest.items, rest.count);
  set_operands(ir, inst, fixed, LIST(access.scope), span_of(literals));
}

static void upgrade_copy(Ir *ir, Marks traced, Ref copy) {
  Ref target = copy_target(ir, copy), source = copy_source(ir, copy);
  Ref type = ir_pointee(ir, source) ? ir_pointee(ir, source) : ir_pointee(ir, target);
  Access write = access_through(ir, traced, target, type, true), read = access_through(ir, traced, source, type, false);
  if (!write.mask && !read.mask) return;
  uint32_t fixed = args_before_memory_operands(ir_op(ir, copy));
  if (ir_arg_count(ir, copy) > fixed)
    refuse_to(ir, "upgrade a copy to", pointer_root(ir, target), "it has memory operands with ids of its own");
  Words literals = {0};
  Span first = ir_literals(ir, copy), second = append_operands(ir, &literals, first, write.mask);
  if (!second.count) second = first;
  bool has_private_side = (write.scope || read.scope) && is_shared(ir, target) != is_shared(ir, source);
  if (has_private_side && ir_op(ir, copy) == OpCopyMemory && type) {
    /* NonPrivatePointer on a copy would speak of the private side too. */
    Cursor cursor = ir_before(ir, copy);
    Ref load = ir_emit(&cursor, OpLoad, type, LIST(source), second);
    upgrade_access(ir, traced, load);
    ir_rewrite(ir, copy, OpStore, LIST(target, load), first);
    upgrade_access(ir, traced, copy);
    return;
  }
  if (ir->version >= 0x10400) {
    append_operands(ir, &literals, second, read.mask);
  } else if (has_private_side) {
    refuse_to(ir, "upgrade a copy to", pointer_root(ir, target),
              "only one side is shared, and before SPIR-V 1.4 both have the same memory operands");
  } else {
    literals.items[0] |= read.mask;
  }
  set_operands(ir, copy, fixed, LIST(write.scope, read.scope), span_of(literals));
}

static void upgrade_texel_access(Ir *ir, Marks traced, Ref inst, uint32_t coherent_bit) {
  uint32_t qualifiers = mark_of(traced, texel_image(ir, inst)), mask = texel_mask(ir, inst);
  if (!qualifiers) return;
  if (qualifiers & NODE_VOLATILE) mask |= ImageOperandsVolatileTexel;
  if (qualifiers & NODE_COHERENT) mask |= ImageOperandsNonPrivateTexel | coherent_bit;
  bool has_scope = texel_mask(ir, inst) & coherent_bit;
  Ref scope = qualifiers & NODE_COHERENT && !has_scope ? ir_uint(ir, ScopeQueueFamily) : 0;
  set_operands(ir, inst, ir_arg_count(ir, inst), LIST(scope), LIST(mask));
}

static void upgrade_second_result(Ir *ir, Marks traced, Ref inst) {
  Ref pointer = binary_right(ir, inst);
  if (ir_pointee(ir, pointer) && ir_type(ir, inst) && access_through(ir, traced, pointer, 0, true).mask)
    upgrade_access(ir, traced, store_second_result(ir, inst));
}

static void check_other_access(Ir *ir, Marks traced, Ref inst) {
  switch (ir_op(ir, inst)) {
    case OpTensorReadARM:
    case OpTensorWriteARM:
    case OpCooperativeVectorMatrixMulNV:
    case OpCooperativeVectorMatrixMulAddNV: break;
    default: return;
  }
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
    if (mark_of(traced, ir_arg(ir, inst, i)))
      refuse_to(ir, "upgrade an access to", pointer_root(ir, ir_arg(ir, inst, i)),
                arena_printf(ir->scratch, "it is coherent or volatile, and used by %s", opcode_name(ir_op(ir, inst))));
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

static bool is_scope(const Ir *ir, Ref value, uint32_t wanted) {
  uint64_t scope;
  return ir_constant_bits(ir, value, &scope) && scope == wanted;
}

static uint32_t strongest_order(uint32_t op) {
  switch (op) {
    case OpAtomicLoad:
    case OpControlBarrierWaitEXT: return MemorySemanticsAcquire;
    case OpAtomicStore:
    case OpAtomicFlagClear:
    case OpControlBarrierArriveEXT: return MemorySemanticsRelease;
    default: return MemorySemanticsAcquireRelease;
  }
}

/* This model has no sequential consistency; `strongest` takes its place. It wants both an order and a class of memory,
 * or neither. One alone orders nothing, so an atomic loses it. A barrier gets the other, since early compilers left the
 * order out. Within one invocation there is nothing to order. */
static uint64_t upgraded_semantics(const Ir *ir, uint32_t op, Ref scope, uint64_t semantics, uint32_t strongest) {
  uint64_t order = semantics & SEMANTIC_ORDERS, classes = semantics & SEMANTIC_VULKAN_CLASSES;
  uint64_t rest = semantics & ~(order | classes);
  bool is_relaxed = op_form(op) == FORM_ATOMIC ? !order || !classes : op != OpMemoryBarrier && !order && !classes;
  if (is_relaxed || is_scope(ir, scope, ScopeInvocation)) return rest;
  if (!order || order & MemorySemanticsSequentiallyConsistent) order = strongest;
  return rest | order | (classes ? classes : MemorySemanticsUniformMemory);
}

/* Returns the new semantics; 0 if they are not known. */
static uint64_t upgrade_semantics(Ir *ir, Ref inst, Ref scope, uint32_t at, uint32_t strongest, uint64_t more) {
  uint64_t old;
  if (!ir_constant_bits(ir, ir_arg(ir, inst, at), &old)) return 0;
  uint64_t semantics = upgraded_semantics(ir, ir_op(ir, inst), scope, old | more, strongest);
  if (semantics != old) set_constant_arg(ir, inst, at, semantics);
  return semantics;
}

static void upgrade_atomic(Ir *ir, Marks traced, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  uint64_t more = qualifiers_of(ir, traced, atomic_pointer(ir, inst), 0) & NODE_VOLATILE ? MemorySemanticsVolatile : 0;
  upgrade_scope(ir, inst, ATOMIC_SCOPE);
  Ref scope = atomic_scope(ir, inst);
  /* An exchange must order all the memory that a failed one does. */
  if (op == OpAtomicCompareExchange || op == OpAtomicCompareExchangeWeak)
    more |= upgrade_semantics(ir, inst, scope, ATOMIC_SEMANTICS + 1, MemorySemanticsAcquire, more) &
            SEMANTIC_VULKAN_CLASSES;
  upgrade_semantics(ir, inst, scope, ATOMIC_SEMANTICS, strongest_order(op), more);
}

static void upgrade_barrier(Ir *ir, Ref inst, uint32_t scope_at) {
  upgrade_scope(ir, inst, scope_at);
  Ref scope = ir_arg(ir, inst, scope_at);
  if (ir_op(ir, inst) == OpMemoryBarrier && is_scope(ir, scope, ScopeInvocation)) {
    ir_remove(ir, inst);
  } else {
    upgrade_semantics(ir, inst, scope, scope_at + 1, strongest_order(ir_op(ir, inst)), 0);
  }
}

/* In GLSL450 a control barrier of a tessellation control shader orders the outputs of the invocations that meet there,
 * without saying so. */
static void order_outputs(Ir *ir, Ref barrier) {
  uint64_t scope, semantics;
  if (!ir_constant_bits(ir, control_barrier_memory(ir, barrier), &scope) ||
      !ir_constant_bits(ir, control_barrier_semantics(ir, barrier), &semantics))
    return;
  bool is_of_subgroup = is_scope(ir, control_barrier_execution(ir, barrier), ScopeSubgroup);
  if (scope == ScopeInvocation || scope == ScopeSubgroup)
    set_constant_arg(ir, barrier, CONTROL_BARRIER_MEMORY, is_of_subgroup ? ScopeSubgroup : ScopeWorkgroup);
  set_constant_arg(
      ir, barrier, CONTROL_BARRIER_SEMANTICS,
      (semantics & ~(uint64_t)SEMANTIC_ORDERS) | MemorySemanticsAcquireRelease | MemorySemanticsOutputMemory);
}

static void upgrade_instruction(Ir *ir, Marks traced, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  switch (op) {
    case OpCopyMemory:
    case OpCopyMemorySized: upgrade_copy(ir, traced, inst); break;
    case OpImageRead:
    case OpImageSparseRead: upgrade_texel_access(ir, traced, inst, ImageOperandsMakeTexelVisible); break;
    case OpImageWrite: upgrade_texel_access(ir, traced, inst, ImageOperandsMakeTexelAvailable); break;
    case OP_GLSL + GlslModf:
    case OP_GLSL + GlslFrexp: upgrade_second_result(ir, traced, inst); break;
    default:
      if (op_form(op) == FORM_MEMORY_BARRIER) upgrade_barrier(ir, inst, MEMORY_BARRIER_MEMORY);
      if (op_form(op) == FORM_CONTROL_BARRIER) upgrade_barrier(ir, inst, CONTROL_BARRIER_MEMORY);
      if (op_form(op) == FORM_ATOMIC) upgrade_atomic(ir, traced, inst);
      if (args_before_memory_operands(op)) upgrade_access(ir, traced, inst);
      check_other_access(ir, traced, inst);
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
  Marks traced = take_memory_qualifiers(ir);
  ir_each (ir, function, ir->functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function)) upgrade_instruction(ir, traced, inst);
  for (Ref ref = 1; ref < ir->node_count; ref++) ir_node(ir, ref)->flags &= ~MEMORY_QUALIFIERS;
  Words functions = functions_of_models(ir, LIST(ExecutionModelTessellationControl));
  ir_each (ir, function, functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      if (ir_op(ir, inst) == OpControlBarrier) order_outputs(ir, inst);
  return true;
}
