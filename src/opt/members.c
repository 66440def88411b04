/* Removes the struct members that nothing uses.
 *
 * Where a layout is explicit the others keep their offsets, so memory is unchanged. A struct keeps all its members
 * where its size or its shape matters to anything else, and so does every type that is touched by an instruction that
 * is not understood here. */
#include "analysis/memory.h"
#include "ir/implications.h"
#include "opt/components.h"
#include "opt/specialize.h"

/* A struct's mark is 1 + where its members start in `members`, shifted past these flags; other types have flags only.
 */
enum { WHOLE = 1, SHRINKS = 2, LACKS_LAYOUT = 4, FLAG_BITS = 3 };

typedef struct Trimmer {
  Ir *ir;
  Words members; /* first whether each is used; then its new number plus 1, or 0 */
  Words pending;
  bool renumbers; /* the second of the two walks */
  Marks states;
} Trimmer;

static uint32_t *members_of(const Trimmer *trimmer, Ref type) {
  return trimmer->members.items + (mark_of(trimmer->states, type) >> FLAG_BITS) - 1;
}
static bool shrinks(const Ir *ir, Marks states, Ref type) {
  return ir_op(ir, type) == OpTypeStruct && mark_of(states, type) & SHRINKS;
}

static void keep_whole(Trimmer *trimmer, Ref type) {
  Ir *ir = trimmer->ir;
  if (!type || mark_of(trimmer->states, type) & WHOLE || trimmer->renumbers) return;
  vec_push(ir->scratch, trimmer->pending, type);
  while (trimmer->pending.count) {
    type = vec_pop(trimmer->pending);
    if (!opcode_is_type(ir_op(ir, type)) || mark_of(trimmer->states, type) & WHOLE) continue;
    set_mark(trimmer->states, type, mark_of(trimmer->states, type) | WHOLE);
    words_append(ir->scratch, &trimmer->pending, ir_args(ir, type).items, ir_arg_count(ir, type));
  }
}

static void keep_all_types(Trimmer *trimmer, Ref inst) {
  const Ir *ir = trimmer->ir;
  keep_whole(trimmer, ir_type(ir, inst));
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    /* The driver calls such a function, and may step through memory by the size of what a parameter points to. */
    if (ir_op(ir, arg) == OpFunction) keep_whole(trimmer, ir_function(ir, arg)->signature);
    keep_whole(trimmer, ir_type(ir, arg) ? ir_type(ir, arg) : opcode_is_type(ir_op(ir, arg)) ? arg : 0);
  }
}

/* The first walk notes the member as used. The second returns its new number, or NO_MEMBER. */
static uint32_t touch(Trimmer *trimmer, Ref type, uint32_t index, bool is_use) {
  const Ir *ir = trimmer->ir;
  if (ir_op(ir, type) != OpTypeStruct || index >= ir_arg_count(ir, type)) return index;
  if (trimmer->renumbers) return shrinks(ir, trimmer->states, type) ? members_of(trimmer, type)[index] - 1 : index;
  members_of(trimmer, type)[index] |= is_use;
  return index;
}

static void visit_chain(Trimmer *trimmer, Ref chain, uint32_t first_index) {
  Ir *ir = trimmer->ir;
  Ref type = ir_pointee(ir, chain_base(ir, chain));
  for (uint32_t i = first_index; i < ir_arg_count(ir, chain) && type; i++) {
    Ref index = ir_arg(ir, chain, i);
    uint64_t member = 0;
    if (ir_op(ir, type) == OpTypeStruct) {
      if (!ir_constant_bits(ir, index, &member) || member > INT32_MAX) keep_whole(trimmer, type);
      uint32_t number = touch(trimmer, type, (uint32_t)member, true);
      if (number != (uint32_t)member) ir_set_arg(ir, chain, i, ir_constant(ir, ir_type(ir, index), number));
    }
    type = ir_part_type(ir, type, (uint32_t)member);
  }
  if (!type || type != ir_pointee(ir, chain)) keep_all_types(trimmer, chain);
}

/* Returns false if the path leads into a member that is gone. */
static bool visit_path(Trimmer *trimmer, Ref inst, Ref type, bool is_use) {
  Ir *ir = trimmer->ir;
  for (uint32_t i = ir_op(ir, inst) == OpSpecConstantOp; i < ir_literals(ir, inst).count; i++) {
    uint32_t index = ir_literal(ir, inst, i), number = touch(trimmer, type, index, is_use);
    if (number != index && number == (uint32_t)NO_MEMBER) return false;
    ir_set_literal(ir, inst, i, number);
    type = ir_part_type(ir, type, index);
  }
  return true;
}

/* For a struct type, or a composite of it. */
static void drop_args(Trimmer *trimmer, Ref ref, Ref type) {
  Ir *ir = trimmer->ir;
  if (!shrinks(ir, trimmer->states, type)) return;
  Node *node = ir_node(ir, ref);
  uint16_t kept = 0;
  for (uint32_t i = 0; i < MIN(node->arg_count, ir_arg_count(ir, type)); i++)
    if (members_of(trimmer, type)[i]) node->words[kept++] = node->words[i];
  node->arg_count = kept;
}

static bool is_private_memory(uint32_t storage_class) {
  return storage_class == StorageClassFunction || storage_class == StorageClassPrivate;
}

static bool is_buffer(uint32_t storage_class) {
  return storage_class == StorageClassUniform || storage_class == StorageClassPushConstant ||
         storage_class == StorageClassStorageBuffer;
}

/* Whether removing a member, at any depth, could move something. Takes the types in order. */
static bool lacks_layout(const Ir *ir, Marks states, Ref type) {
  if (ir_is_array_type(ir, type)) {
    Ref element = array_type_element(ir, type);
    bool may_shrink = ir_op(ir, element) == OpTypeStruct || ir_is_array_type(ir, element);
    return mark_of(states, element) & LACKS_LAYOUT ||
           (may_shrink && !ir_has_decoration(ir, type, DecorationArrayStride));
  }
  if (ir_op(ir, type) != OpTypeStruct) return false;
  uint32_t offsets = 0, count = ir_arg_count(ir, type);
  ir_each_attribute (ir, each, type)
    offsets += ir_attribute_member(ir, each) != NO_MEMBER && ir_attribute_decoration(ir, each) == DecorationOffset;
  for (uint32_t i = 0; i < count; i++)
    if (mark_of(states, ir_arg(ir, type, i)) & LACKS_LAYOUT) return true;
  return count > 1 && offsets < count;
}

/* Only Vulkan demands offsets and strides of a buffer. Without them its layout follows from its members. And GLSL can
 * give offsets only to a block's own members, so a cross-compiler could not express a hole further in. */
static void keep_layout(Trimmer *trimmer, Ref held) {
  const Ir *ir = trimmer->ir;
  if (mark_of(trimmer->states, held) & LACKS_LAYOUT || !ir_has_flag(ir, held, NODE_BLOCK | NODE_BUFFER_BLOCK)) {
    keep_whole(trimmer, held);
    return;
  }
  for (uint32_t i = 0; i < ir_arg_count(ir, held); i++)
    if (!ir_is_pointer_type(ir, ir_arg(ir, held, i))) keep_whole(trimmer, ir_arg(ir, held, i));
}

static void keep_layouts(Trimmer *trimmer) {
  Ir *ir = trimmer->ir;
  ir_each (ir, global, ir->globals)
    if (lacks_layout(ir, trimmer->states, global)) add_mark(trimmer->states, global, LACKS_LAYOUT);
  ir_each (ir, global, ir->globals) {
    Ref held =
        ir_op(ir, global) == OpVariable && is_buffer(variable_storage_class(ir, global)) ? ir_pointee(ir, global) : 0;
    while (ir_is_array_type(ir, held)) held = array_type_element(ir, held); /* of descriptors */
    if (ir_op(ir, global) == OpTypePointer &&
        pointer_type_storage_class(ir, global) == StorageClassPhysicalStorageBuffer)
      held = pointer_type_pointee(ir, global);
    if (held) keep_layout(trimmer, held);
  }
}

static void keep_decorated(Trimmer *trimmer, Ref type) {
  const Ir *ir = trimmer->ir;
  ir_each_attribute (ir, each, type) {
    int32_t decoration = ir_attribute_decoration(ir, each);
    if (decoration != NO_DECORATION && decoration_implies((uint32_t)decoration) & IMPLIES_WHOLE)
      keep_whole(trimmer, type);
  }
}

/* Whether only the module's own accesses, and explicit offsets, say what is in it. */
static bool may_lose_members(const Ir *ir, Ref variable) {
  uint32_t storage_class = variable_storage_class(ir, variable);
  if (ir_must_stay_whole(ir, variable) || ir_has_hidden_use(ir, variable)) return false;
  if (is_private_memory(storage_class)) return true;
  /* Blocks of shared memory overlap, so each must keep its size. */
  if (storage_class == StorageClassWorkgroup) return alias_class(ir, variable) != ALIAS_SHARED_BLOCKS;
  if (job_option(ir->job, SPRY_OPTION_PRESERVE_BINDINGS) || job_option(ir->job, SPRY_OPTION_PRESERVE_INTERFACE))
    return false;
  return is_buffer(storage_class);
}

static void visit(Trimmer *trimmer, Ref inst) {
  Ir *ir = trimmer->ir;
  Ref type = ir_type(ir, inst), pointer = access_pointer(ir, inst);
  bool is_understood = true;
  uint32_t op = ir_op(ir, inst), computed = op == OpSpecConstantOp ? spec_op_opcode(ir, inst) : 0;
  switch (computed == OpCompositeExtract || computed == OpCompositeInsert ? computed : op) {
    case OpAccessChain:
    case OpInBoundsAccessChain: visit_chain(trimmer, inst, CHAIN_INDEXES); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: visit_chain(trimmer, inst, ELEMENT_CHAIN_INDEXES); break;
    case OpArrayLength: visit_path(trimmer, inst, ir_pointee(ir, length_block(ir, inst)), true); break;
    case OpCompositeExtract: visit_path(trimmer, inst, ir_type(ir, extract_composite(ir, inst)), true); break;
    case OpCompositeInsert:
      if (!visit_path(trimmer, inst, type, false)) ir_replace(ir, inst, insert_composite(ir, inst));
      break;
    case OpCompositeConstruct:
    case OpConstantComposite:
    case OpSpecConstantComposite: drop_args(trimmer, inst, type); break;
    case OpVariable: is_understood = may_lose_members(ir, inst); break;
    case OpLoad: is_understood = ir_pointee(ir, pointer) == type && !access_is_volatile(ir, inst); break;
    case OpStore:
      is_understood = is_private_memory(ir_storage_class(ir, pointer)) &&
                      ir_type(ir, store_value(ir, inst)) == ir_pointee(ir, pointer);
      break;
    case OpCopyObject:
    case OpPhi:
    case OpSelect:
    case OpFunctionCall:
    case OpReturnValue:
    case OpConstantNull:
    case OpUndef: break;
    default: is_understood = false;
  }
  if (!is_understood && !trimmer->renumbers && !set_is_debug_info(ir_set_of(ir, inst))) keep_all_types(trimmer, inst);
}

static void visit_module(Trimmer *trimmer) {
  Ir *ir = trimmer->ir;
  ir_each (ir, global, ir->globals)
    if (ir_type(ir, global)) visit(trimmer, global);
  ir_each (ir, function, ir->functions)
    ir_each (ir, block, ir_function(ir, function)->blocks)
      ir_each_inst (ir, inst, block) visit(trimmer, inst);
}

/* A struct keeps at least one member. */
static bool number_members(Trimmer *trimmer, Ref type) {
  Ir *ir = trimmer->ir;
  uint32_t *members = members_of(trimmer, type), count = ir_arg_count(ir, type), kept = 0;
  if (mark_of(trimmer->states, type) & WHOLE || count < 2) return false;
  for (uint32_t i = 0; i < count; i++) members[i] = members[i] ? ++kept : 0;
  if (!kept) members[0] = 1;
  if (kept < count) set_mark(trimmer->states, type, mark_of(trimmer->states, type) | SHRINKS);
  return kept < count;
}

static void shrink_struct(Trimmer *trimmer, Ref type) {
  Ir *ir = trimmer->ir;
  ir_each_attribute (ir, attribute, type) {
    if (ir_attribute_member(ir, attribute) == NO_MEMBER) continue;
    uint32_t number = touch(trimmer, type, (uint32_t)ir_attribute_member(ir, attribute), false);
    if (number == (uint32_t)NO_MEMBER) {
      ir_detach(ir, attribute);
    } else {
      ir_set_literal(ir, attribute, 0, number);
    }
  }
  drop_args(trimmer, type, type);
}

/* ---- Debug information ---- */

/* Marks the types that hold a struct whose members have moved, since no offsets keep them in place. */
static void mark_moved_types(Ir *ir, Marks states) {
  ir_each (ir, type, ir->globals) {
    if (!opcode_is_type(ir_op(ir, type))) continue;
    bool has_moved = shrinks(ir, states, type);
    for (uint32_t i = 0; i < ir_arg_count(ir, type); i++) has_moved |= mark_of(states, ir_arg(ir, type, i)) == SHRINKS;
    bool is_laid_out = ir_op(ir, type) == OpTypePointer && !is_private_memory(pointer_type_storage_class(ir, type)) &&
                       pointer_type_storage_class(ir, type) != StorageClassWorkgroup;
    set_mark(states, type, has_moved && !is_laid_out ? SHRINKS : 0);
  }
}

static bool has_moved(const Ir *ir, Marks states, Ref value) { return mark_of(states, ir_type(ir, value)) == SHRINKS; }

static void forget_moved_variables(Ir *ir, Marks states) {
  mark_moved_types(ir, states);
  ir_each (ir, global, ir->globals)
    for (uint32_t i = 1; ir_is_debug(ir, global, ShaderDebugGlobalVariable) && i < ir_arg_count(ir, global); i++)
      if (has_moved(ir, states, ir_arg(ir, global, i)))
        ir_set_arg(ir, global, i, ir_debug_global(ir, global, ShaderDebugInfoNone, NONE, NONE));
  ir_each (ir, function, ir->functions)
    ir_each (ir, block, ir_function(ir, function)->blocks)
      ir_each_inst (ir, inst, block)
        ir_each_record (ir, record, inst)
          if (has_moved(ir, states, ir_arg(ir, record, RECORD_VALUE))) ir_node(ir, record)->flags |= NODE_DEAD;
}

bool drop_dead_members(Ir *ir) {
  /* Elsewhere a struct's layout follows from its members, or other modules share it. */
  bool is_physical =
      ir->addressing_model == AddressingModelPhysical32 || ir->addressing_model == AddressingModelPhysical64;
  if (is_physical || !ir_is_structured(ir) || ir_has_capability(ir, CapabilityLinkage)) return false;
  Trimmer trimmer = {ir};
  Words structs = {0};
  trimmer.states = ir_new_marks(ir);
  ir_each (ir, global, ir->globals) {
    if (ir_op(ir, global) != OpTypeStruct) continue;
    set_mark(trimmer.states, global, (trimmer.members.count + 1) << FLAG_BITS);
    for (uint32_t i = 0; i < ir_arg_count(ir, global); i++) vec_push(ir->scratch, trimmer.members, 0);
    vec_push(ir->scratch, structs, global);
  }
  if (trimmer.members.count < 2) return false;
  keep_layouts(&trimmer);
  vec_each (Ref, type, structs) keep_decorated(&trimmer, *type);
  visit_module(&trimmer);
  vec_each (Ref, type, structs) trimmer.renumbers |= number_members(&trimmer, *type);
  if (!trimmer.renumbers) return false;
  visit_module(&trimmer);
  vec_each (Ref, type, structs)
    if (shrinks(ir, trimmer.states, *type)) shrink_struct(&trimmer, *type);
  if (ir->imports[SET_SHADER_DEBUG] || ir->imports[SET_OPENCL_DEBUG] || ir->imports[SET_DEBUG_INFO])
    forget_moved_variables(ir, trimmer.states);
  unify_constants(ir);
  return true;
}
