/* Hands each instruction to its rules on memory, decorations and interfaces, and gathers what those rules share. */
#include "val/interface.h"

/* ---- Types ---- */

uint32_t plain_type_traits(const Shape *type) {
  if (!type->id || type->form & (FORM_SCALAR | FORM_MATRIX | FORM_COOPERATIVE_MATRIX)) return 0;
  if (type->form == FORM_VECTOR) return type->count ? 0 : TRAIT_SPEC_VECTOR;
  switch (type->storage) {
    case NO_STORAGE: return TRAIT_NO_LOCATION | (is_descriptor(type) ? TRAIT_DESCRIPTOR : 0);
    case StorageClassPhysicalStorageBuffer: return 0;
    case StorageClassWorkgroup: return TRAIT_WORKGROUP_POINTER | TRAIT_NO_LOCATION;
    case StorageClassStorageBuffer: return TRAIT_BUFFER_POINTER | TRAIT_NO_LOCATION;
    default: return TRAIT_OTHER_POINTER | TRAIT_NO_LOCATION;
  }
}

static void describe_struct(const Validator *v, const Shape *type, TypeInfo *info) {
  const uint64_t layout_kinds = decoration_bit(DecorationOffset) | decoration_bit(DecorationMatrixStride) |
                                decoration_bit(DecorationRowMajor) | decoration_bit(DecorationColMajor);
  for (uint32_t i = 0; i < type->count; i++) {
    const Shape *member = val_member(v, type, i);
    const Decorated *list = val_member_decorations(v, type, i);
    info->traits |= type_traits(member);
    info->member_kinds |= kinds_in(list);
    if (list_has(v, list, DecorationOffsetIdEXT)) info->traits |= TRAIT_LAYOUT;
  }
  if (info->member_kinds & layout_kinds || is_block(type)) info->traits |= TRAIT_LAYOUT;
}

static void describe_array(const Validator *v, const Shape *type, const Decorated *list, TypeInfo *info) {
  info->traits = type_traits(type->element);
  info->innermost = innermost(type->element);
  if (list_has(v, list, DecorationArrayStride) || list_has(v, list, DecorationArrayStrideIdEXT))
    info->traits |= TRAIT_LAYOUT;
}

void tally_aggregates(Validator *v) {
  v->interface->has_tallies = true;
  vec_each (Shape *, each, v->aggregates) {
    const Shape *type = *each;
    if (type->form != FORM_STRUCT) type->info->tally = tally_repeat(type_tally(v, type->element), type->count);
    for (uint32_t i = 0; type->form == FORM_STRUCT && i < type->count; i++)
      type->info->tally = tally_append(type->info->tally, type_tally(v, val_member(v, type, i)));
  }
}

void val_interface_begin(Validator *v) {
  InterfaceState *state = v->interface = arena_new(v->arena, InterfaceState);
  state->logical =
      v->addressing_model == AddressingModelLogical || v->addressing_model == AddressingModelPhysicalStorageBuffer64;
  state->strictly_logical = state->logical && !val_option(v, SPRY_OPTION_RELAX_LOGICAL_POINTER) &&
                            !val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION);
  TypeInfo *info = arena_array(v->arena, TypeInfo, v->aggregates.count);
  for (uint32_t i = 0; i < v->aggregates.count; i++, info++) {
    Shape *type = v->aggregates.items[i];
    const Decorated *list = val_decorations(v, type->id);
    *info = (TypeInfo){.innermost = type, .own_kinds = kinds_in(list)};
    type->info = info;
    if (type->form == FORM_STRUCT)
      describe_struct(v, type, info);
    else
      describe_array(v, type, list, info);
  }
  check_decoration_targets(v);
}

/* ---- Helpers ---- */

/* NULL at a root. Only earlier instructions count, since dominance may not have been checked yet. */
static const Inst *pointer_source(const Validator *v, const Inst *inst) {
  uint32_t word =
      inst->opcode == OpCopyObject || inst->opcode == OpRawAccessChainNV ? 3 : chain_form(inst->opcode).base;
  const Inst *source = word ? val_def(v, inst->words[word]) : NULL;
  return source && source->id && source < inst ? source : NULL;
}

const Inst *pointer_root(Validator *v, uint32_t id) {
  enum { SHORT_PATH = 4 };
  const Inst *start = val_def(v, id);
  for (uint32_t step = 0; step < SHORT_PATH; step++) {
    const Inst *source = pointer_source(v, start);
    if (!source) return start;
    start = source;
  }
  InterfaceState *state = v->interface;
  if (!state->roots) {
    state->roots = arena_array(v->arena, const Inst *, v->index.inst_count);
    for (uint32_t i = 0; i < v->index.inst_count; i++) {
      const Inst *source = pointer_source(v, &v->index.insts[i]);
      state->roots[i] = source ? state->roots[index_number(&v->index, source)] : &v->index.insts[i];
    }
  }
  return state->roots[index_number(&v->index, start)];
}

bool only_mentions(const Inst *user) {
  uint32_t opcode_class = grammar_opcode(user->opcode)->opcode_class;
  return opcode_class == CLASS_ANNOTATION || opcode_class == CLASS_DEBUG ||
         (inst_is_extended(user) && (set_is_non_semantic(user->set) || set_is_debug_info(user->set)));
}

/* ---- Dispatch ---- */

static void check_operands(Validator *v, const Inst *inst) {
  switch (inst->opcode) {
    case OpLoad: check_load(v, inst); break;
    case OpStore: check_store(v, inst); break;
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR: check_access_chain(v, inst); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
      check_access_chain(v, inst);
      check_logical_operands(v, inst);
      break;
    case OpVariable:
    case OpUntypedVariableKHR: check_variable(v, inst); break;
    case OpCopyMemory:
    case OpCopyMemorySized: check_copy_memory(v, inst); break;
    case OpRawAccessChainNV: check_raw_access_chain(v, inst); break;
    case OpArrayLength:
    case OpUntypedArrayLengthKHR: check_array_length(v, inst); break;
    case OpBufferPointerEXT: check_buffer_pointer(v, inst); break;
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff: check_pointer_comparison(v, inst); break;

    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixLoadNV:
    case OpCooperativeMatrixLoadTensorNV:
    case OpCooperativeVectorLoadNV:
    case OpPredicatedLoadINTEL: check_other_access(v, inst, 3, false); break;
    case OpCooperativeMatrixStoreKHR:
    case OpCooperativeMatrixStoreNV:
    case OpCooperativeMatrixStoreTensorNV:
    case OpCooperativeVectorStoreNV:
    case OpPredicatedStoreINTEL: check_other_access(v, inst, 1, true); break;

    /* These take operands of any type, or pointers, but not logical ones. Those that also give a pointer are refused
     * for their result. */
    case OpCompositeConstruct:
    case OpCompositeInsert:
    case OpConstantComposite:
    case OpSpecConstantComposite:
      if (val_result_type(v, inst)->holds & HOLDS_LOGICAL_POINTER) check_logical_operands(v, inst);
      break;
    case OpBitcast:
    case OpConvertPtrToU:
    case OpReturnValue: check_logical_operands(v, inst); break;

    case OpSamplerImageAddressingModeNV: v->interface->bindless_handle_size = inst->words[1] / 8; break;
    case OpDecorationGroup:
    case OpGroupDecorate:
    case OpGroupMemberDecorate: check_annotation(v, inst); break;
    default: break;
  }
}

void val_interface_instruction(Validator *v, const Inst *inst) {
  check_operands(v, inst);
  const Shape *type = val_result_type(v, inst);
  if (type->form != FORM_POINTER) return;
  if (type->storage == StorageClassPhysicalStorageBuffer)
    require_layout(v, type->element, type->storage, inst);
  else if (inst->opcode != OpAccessChain && inst->opcode != OpVariable)
    check_logical_result(v, inst);
}

void val_interface_module(Validator *v) {
  check_decorations(v);
  check_resources(v);
  check_block_layouts(v);
  check_entry_interfaces(v);
  check_built_ins(v);
  check_storage_uses(v);
  check_variable_pointers(v);
}
