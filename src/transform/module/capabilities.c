/* Removes the capabilities that nothing in the module needs, their extensions, and an addressing model
 * for physical pointers where there are none.
 *
 * A capability only permits; it changes what no instruction does. So one may go once all its needs are known, and only
 * those in the table below are: any other stays. The pass reads the module as written, since that has every operand's
 * kind and no type that goes unwritten. */
#include "base/bits.h"
#include "grammar/target.h"
#include "ir/module.h"
#include "transform/module/module.h"

/* Every need for one of these is either in the grammar or in a rule below. Any other capability stays. */
static const uint16_t trimmable[] = {
    CapabilityClipDistance,
    CapabilityComputeDerivativeGroupLinearKHR,
    CapabilityComputeDerivativeGroupQuadsKHR,
    CapabilityCullDistance,
    CapabilityDemoteToHelperInvocation,
    CapabilityDenormFlushToZero,
    CapabilityDenormPreserve,
    CapabilityDerivativeControl,
    CapabilityDeviceGroup,
    CapabilityDrawParameters,
    CapabilityFloat16,
    CapabilityFloat64,
    CapabilityFragmentBarycentricKHR,
    CapabilityFragmentShaderPixelInterlockEXT,
    CapabilityFragmentShaderSampleInterlockEXT,
    CapabilityFragmentShaderShadingRateInterlockEXT,
    CapabilityFragmentShadingRateKHR,
    CapabilityGeometry,
    CapabilityGeometryStreams,
    CapabilityGroupNonUniform,
    CapabilityGroupNonUniformArithmetic,
    CapabilityGroupNonUniformBallot,
    CapabilityGroupNonUniformClustered,
    CapabilityGroupNonUniformPartitionedEXT,
    CapabilityGroupNonUniformQuad,
    CapabilityGroupNonUniformShuffle,
    CapabilityGroupNonUniformShuffleRelative,
    CapabilityGroupNonUniformVote,
    CapabilityGroups,
    CapabilityImage1D,
    CapabilityImageBuffer,
    CapabilityImageCubeArray,
    CapabilityImageGatherExtended,
    CapabilityImageMSArray,
    CapabilityImageQuery,
    CapabilityInputAttachment,
    CapabilityInt16,
    CapabilityInt64,
    CapabilityInt64Atomics,
    CapabilityInt8,
    CapabilityInterpolationFunction,
    CapabilityLinkage,
    CapabilityMinLod,
    CapabilityMultiView,
    CapabilityMultiViewport,
    CapabilityPhysicalStorageBufferAddresses,
    CapabilityQuadControlKHR,
    CapabilityRayQueryKHR,
    CapabilityRayTracingKHR,
    CapabilityRayTraversalPrimitiveCullingKHR,
    CapabilityRoundingModeRTE,
    CapabilityRoundingModeRTZ,
    CapabilitySampleRateShading,
    CapabilitySampled1D,
    CapabilitySampledBuffer,
    CapabilitySampledCubeArray,
    CapabilityShaderClockKHR,
    CapabilityShaderLayer,
    CapabilityShaderNonUniform,
    CapabilityShaderViewportIndex,
    CapabilityShaderViewportIndexLayerEXT,
    CapabilitySignedZeroInfNanPreserve,
    CapabilitySparseResidency,
    CapabilityStencilExportEXT,
    CapabilityStorageBuffer16BitAccess,
    CapabilityStorageBuffer8BitAccess,
    CapabilityStorageImageExtendedFormats,
    CapabilityStorageImageMultisample,
    CapabilityStorageImageReadWithoutFormat,
    CapabilityStorageImageWriteWithoutFormat,
    CapabilityStorageInputOutput16,
    CapabilityStoragePushConstant16,
    CapabilityStoragePushConstant8,
    CapabilitySubgroupBallotKHR,
    CapabilitySubgroupVoteKHR,
    CapabilityTessellation,
    CapabilityTransformFeedback,
    CapabilityUniformAndStorageBuffer16BitAccess,
    CapabilityUniformAndStorageBuffer8BitAccess,
    CapabilityVariablePointers,
    CapabilityVariablePointersStorageBuffer,
    CapabilityVulkanMemoryModelDeviceScope,
};

enum { IN_BUFFER, IN_UNIFORM, IN_PUSH_CONSTANT, IN_INTERFACE, STORAGE_KINDS };
/* For 8 bits, then for 16. Shader stands where there is none. */
static const uint16_t small_storage[2][STORAGE_KINDS] = {
    {CapabilityStorageBuffer8BitAccess, CapabilityUniformAndStorageBuffer8BitAccess, CapabilityStoragePushConstant8,
     CapabilityShader},
    {CapabilityStorageBuffer16BitAccess, CapabilityUniformAndStorageBuffer16BitAccess, CapabilityStoragePushConstant16,
     CapabilityStorageInputOutput16},
};
static const uint16_t subgroup_capabilities[] = {CapabilityGroupNonUniform, CapabilitySubgroupBallotKHR,
                                                 CapabilitySubgroupVoteKHR};

/* What a type is or holds. */
enum { HOLDS_8_BITS = 1, HOLDS_16_BITS = 2, HOLDS_LOGICAL_POINTER = 4, HOLDS_BUFFER_BLOCK = 8, HOLDS_OFFSET = 16 };
/* The small numbers that it is, holds or points to. */
enum { NAMES_INT8 = 32, NAMES_INT16 = 64, NAMES_FLOAT16 = 128, NAMES_SMALL = NAMES_INT8 | NAMES_INT16 | NAMES_FLOAT16 };

typedef struct Choice {
  const uint16_t *capabilities;
  uint32_t count;
} Choice;

typedef struct Trimmer {
  Ir *ir;
  const Index *index;
  uint64_t *available, *needed, *needed_extensions;
  Vec(Choice) choices; /* any one of each will do */
  Map seen_choices;
  uint8_t *holds;        /* by instruction number, from -1 */
  uint8_t small_numbers; /* those whose types were declared so far */
} Trimmer;

static const GrammarEntry *capability_entry(uint32_t capability) { return grammar_find(KindCapability, capability); }

/* Recurses only as deep as the grammar chains capabilities. */
static void add_with_implied(uint64_t *set, uint32_t capability) {
  if (!bits_add(set, capability)) return;
  const GrammarEntry *entry = capability_entry(capability);
  for (uint32_t i = 0; i < entry->capability_count; i++) add_with_implied(set, entry_capabilities(entry)[i]);
}

static void need(Trimmer *trimmer, uint32_t capability) {
  if (bits_has(trimmer->available, capability)) bits_add(trimmer->needed, capability);
}

static void need_all(Trimmer *trimmer, const uint16_t *capabilities, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) need(trimmer, capabilities[i]);
}

static void need_one(Trimmer *trimmer, const uint16_t *capabilities, uint32_t count) {
  uint64_t key = hash_bytes(capabilities, count * sizeof *capabilities);
  if (map_get(&trimmer->seen_choices, key)) return;
  map_put(trimmer->ir->scratch, &trimmer->seen_choices, key, true);
  vec_push(trimmer->ir->scratch, trimmer->choices, (Choice){capabilities, count});
}

static bool is_core(const Trimmer *trimmer, const GrammarEntry *entry) {
  return entry->first_version <= version_from_word(trimmer->ir->version);
}

static void need_extensions(Trimmer *trimmer, const GrammarEntry *entry) {
  for (uint32_t i = 0; i < entry->extension_count; i++)
    bits_add(trimmer->needed_extensions, entry_extensions(entry)[i]);
}

/* Where the grammar lists several capabilities, the stage or the operands often decide which one it takes; so all stay,
 * unless they are known to be `interchangeable`. */
static void need_entry(Trimmer *trimmer, const GrammarEntry *entry, bool interchangeable) {
  if (!entry) return;
  if (!is_core(trimmer, entry)) need_extensions(trimmer, entry);
  if (interchangeable && entry->capability_count > 1) {
    need_one(trimmer, entry_capabilities(entry), entry->capability_count);
  } else {
    need_all(trimmer, entry_capabilities(entry), entry->capability_count);
  }
}

static uint8_t *holds_of(const Trimmer *trimmer, uint32_t id) {
  return trimmer->holds + (index_def(trimmer->index, id) - trimmer->index->insts);
}

static bool may_equal(const Trimmer *trimmer, uint32_t id, uint32_t value) {
  const Inst *constant = index_def(trimmer->index, id);
  return constant->opcode != OpConstant || inst_word(constant, 3) == value;
}

static void scan_operand(Trimmer *trimmer, const Inst *inst, uint32_t kind, uint32_t word) {
  if (kind == KindIdScope) {
    if (inst->opcode != OpReadClockKHR && may_equal(trimmer, word, ScopeDevice))
      need(trimmer, CapabilityVulkanMemoryModelDeviceScope);
    if (may_equal(trimmer, word, ScopeShaderCallKHR)) need(trimmer, CapabilityRayTracingKHR);
    /* Vulkan asks this of a memory scope, and group instructions have none. */
    uint32_t opcode_class = grammar_opcode(inst->opcode)->opcode_class;
    if (opcode_class != CLASS_NON_UNIFORM && opcode_class != CLASS_GROUP && inst->opcode != OpReadClockKHR &&
        may_equal(trimmer, word, ScopeSubgroup))
      need_one(trimmer, subgroup_capabilities, COUNT_OF(subgroup_capabilities));
  } else if (kind == KindLiteralSpecConstantOpInteger) {
    need_entry(trimmer, grammar_opcode(word), false);
  } else if (kind == KindLiteralExtInstInteger) {
    need_entry(trimmer, grammar_find(grammar_set_table((ExtSet)inst->set), word), false);
    if (inst->set == SET_AMD_VERTEX) need(trimmer, CapabilityInterpolationFunction);
  } else if (kind_is_mask(kind)) {
    for (uint32_t bits = word; bits; bits &= bits - 1) need_entry(trimmer, grammar_find(kind, bits & -bits), false);
    if (kind == KindImageOperands && word & ImageOperandsOffsets) need(trimmer, CapabilityImageGatherExtended);
  } else if (kind == KindAddressingModel && word == AddressingModelPhysicalStorageBuffer64) {
    /* The model goes with the capability, if nothing else needs that. */
  } else if (kind_is_enum(kind) && kind != KindCapability) {
    need_entry(trimmer, grammar_find(kind, word), kind == KindGroupOperation);
  }
}

static void need_arithmetic(Trimmer *trimmer, uint32_t holds) {
  if (holds & NAMES_INT8) need(trimmer, CapabilityInt8);
  if (holds & NAMES_INT16) need(trimmer, CapabilityInt16);
  if (holds & NAMES_FLOAT16) need(trimmer, CapabilityFloat16);
}

static uint32_t small_storage_count(uint32_t width) { return width == 16 ? STORAGE_KINDS : IN_INTERFACE; }

static void scan_scalar_type(Trimmer *trimmer, const Inst *type) {
  bool is_int = type->opcode == OpTypeInt;
  uint32_t width = type->words[2];
  if (width == 64) need(trimmer, is_int ? CapabilityInt64 : CapabilityFloat64);
  if (width != 8 && width != 16) return;
  uint8_t names = width == 8 ? NAMES_INT8 : is_int ? NAMES_INT16 : NAMES_FLOAT16;
  *holds_of(trimmer, type->id) |= names | (width == 8 ? HOLDS_8_BITS : HOLDS_16_BITS);
  trimmer->small_numbers |= names;
  bool is_untyped = bits_has(trimmer->available, CapabilityUntypedPointersKHR);
  if (is_untyped || !bits_has(trimmer->available, CapabilityShader) || (!is_int && type->word_count > 3))
    need_arithmetic(trimmer, names);
  /* No pointer's type shows where it is stored. */
  if (is_untyped) need_all(trimmer, small_storage[width == 16], small_storage_count(width));
}

/* Its type can be declared under the capability for arithmetic, or under any one for storage. */
static void need_declaration(Trimmer *trimmer, uint32_t names, uint32_t arithmetic, uint32_t width) {
  if (!(trimmer->small_numbers & names) || bits_has(trimmer->needed, arithmetic)) return;
  const uint16_t *storage = small_storage[width == 16];
  bool is_stored = false;
  for (uint32_t i = 0; i < small_storage_count(width); i++) is_stored |= bits_has(trimmer->needed, storage[i]);
  if (is_stored) return;
  if (bits_has(trimmer->available, arithmetic)) {
    need(trimmer, arithmetic);
  } else {
    need_one(trimmer, storage, small_storage_count(width));
  }
}

static void need_storage(Trimmer *trimmer, uint32_t holds, uint32_t where) {
  for (uint32_t is_16 = 0; is_16 < 2; is_16++) {
    uint32_t capability = small_storage[is_16][where];
    if (!(holds & (is_16 ? HOLDS_16_BITS : HOLDS_8_BITS))) continue;
    need(trimmer, capability);
    if (capability == CapabilityShader || !bits_has(trimmer->available, capability)) need_arithmetic(trimmer, holds);
  }
}

static bool is_scalar_or_vector(const Inst *type) {
  return type->opcode == OpTypeInt || type->opcode == OpTypeFloat || type->opcode == OpTypeVector;
}

/* Without the capability for its arithmetic, a small number may only be pointed to, loaded, resized and stored. */
static bool only_stores_numbers(const Trimmer *trimmer, const Inst *inst) {
  const Index *index = trimmer->index;
  /* clang-format off */
  switch (inst->opcode) {
    case OpTypeInt: case OpTypeFloat: case OpTypeVector: case OpTypeArray: case OpTypeRuntimeArray: case OpTypeStruct:
    case OpTypePointer: case OpVariable: case OpArrayLength: case OpFConvert: case OpSConvert: case OpUConvert:
      return true;
    case OpLoad: return is_scalar_or_vector(index_def(index, inst->type));
    case OpStore: return is_scalar_or_vector(index_type_of(index, inst->words[2]));
    case OpAccessChain: case OpInBoundsAccessChain:
      for (uint32_t at = 4; at < inst->word_count; at++)
        if (*holds_of(trimmer, index_def(index, inst->words[at])->type) & NAMES_SMALL) return false;
      return true;
    default: return false;
  }
  /* clang-format on */
}

/* Names, decorations and interfaces come before all types, and so see none. */
static void scan_small_numbers(Trimmer *trimmer, const Inst *inst, const uint8_t *kinds) {
  if (!trimmer->small_numbers || only_stores_numbers(trimmer, inst)) return;
  for (uint32_t at = 1; at < inst->word_count; at++) {
    if (!kind_is_id(kinds[at])) continue;
    uint32_t id = inst->words[at];
    need_arithmetic(trimmer, *holds_of(trimmer, id) | *holds_of(trimmer, index_def(trimmer->index, id)->type));
  }
  need_arithmetic(trimmer, *holds_of(trimmer, inst->type));
}

static void need_variable_pointers(Trimmer *trimmer, uint32_t storage_class) {
  need(trimmer, CapabilityVariablePointersStorageBuffer);
  if (storage_class != StorageClassStorageBuffer) need(trimmer, CapabilityVariablePointers);
}

static void scan_pointer_type(Trimmer *trimmer, const Inst *type) {
  uint32_t storage_class = type->words[2], holds = *holds_of(trimmer, inst_word(type, 3));
  *holds_of(trimmer, type->id) |= holds & NAMES_SMALL;
  if (storage_class != StorageClassPhysicalStorageBuffer) *holds_of(trimmer, type->id) |= HOLDS_LOGICAL_POINTER;
  if (holds & HOLDS_LOGICAL_POINTER) need_variable_pointers(trimmer, StorageClassWorkgroup);
  if (storage_class == StorageClassOutput && holds & HOLDS_OFFSET) need(trimmer, CapabilityTransformFeedback);
  switch (storage_class) {
    case StorageClassShaderRecordBufferKHR: /* Vulkan counts it as a buffer, but no capability for storage covers it */
      need_arithmetic(trimmer, holds);
      need_storage(trimmer, holds, IN_BUFFER);
      break;
    case StorageClassStorageBuffer:
    case StorageClassPhysicalStorageBuffer: need_storage(trimmer, holds, IN_BUFFER); break;
    case StorageClassPushConstant: need_storage(trimmer, holds, IN_PUSH_CONSTANT); break;
    case StorageClassInput:
    case StorageClassOutput: need_storage(trimmer, holds, IN_INTERFACE); break;
    case StorageClassUniform: break; /* its variables show which kind of buffer it is */
    default: need_arithmetic(trimmer, holds);
  }
}

static void scan_image_type(Trimmer *trimmer, const Inst *type) {
  enum { FOR_SAMPLING = 1, FOR_STORAGE };
  uint32_t dim = type->words[3];
  bool is_arrayed = type->words[5], is_multisampled = type->words[6], is_cube_array = dim == DimCube && is_arrayed;
  /* An image whose use is not stated may have either. */
  if (is_cube_array && type->words[7] != FOR_STORAGE) need(trimmer, CapabilitySampledCubeArray);
  if (type->words[7] == FOR_SAMPLING) return;
  if (is_cube_array) need(trimmer, CapabilityImageCubeArray);
  if (dim == Dim1D) need(trimmer, CapabilityImage1D);
  if (dim == DimBuffer) need(trimmer, CapabilityImageBuffer);
  if (is_multisampled) need(trimmer, CapabilityStorageImageMultisample);
  if (is_multisampled && is_arrayed) need(trimmer, CapabilityImageMSArray);
}

static void scan_texel_access(Trimmer *trimmer, uint32_t image, uint32_t capability) {
  const Inst *type = index_type_of(trimmer->index, image);
  if (inst_word(type, 8) == ImageFormatUnknown && inst_word(type, 3) != DimSubpassData) need(trimmer, capability);
}

/* To copy part of a word is to access small numbers, though no type shows it. */
static void scan_copy_size(Trimmer *trimmer, uint32_t id) {
  const Inst *size = index_def(trimmer->index, id);
  if (size->opcode == OpConstant && inst_word(size, 3) % 4 == 0) return;
  for (uint32_t width = 8; width <= 16; width += 8)
    need_all(trimmer, small_storage[width == 16], small_storage_count(width));
}

/* An instruction whose result is, or holds, a logical pointer. */
static void scan_pointer(Trimmer *trimmer, const Inst *inst) {
  const Inst *type = index_def(trimmer->index, inst->type);
  bool is_pointer = type->opcode == OpTypePointer || type->opcode == OpTypeUntypedPointerKHR;
  uint32_t storage_class = is_pointer ? type->words[2] : StorageClassWorkgroup;
  switch (inst->opcode) {
    case OpVariable:
      if (storage_class == StorageClassUniform) {
        uint32_t holds = *holds_of(trimmer, inst_word(type, 3));
        need_storage(trimmer, holds & ~HOLDS_8_BITS, holds & HOLDS_BUFFER_BLOCK ? IN_BUFFER : IN_UNIFORM);
        need_storage(trimmer, holds & ~HOLDS_16_BITS, IN_UNIFORM);
        if (holds & HOLDS_BUFFER_BLOCK && holds & HOLDS_8_BITS) need(trimmer, CapabilityStorageBuffer8BitAccess);
      }
      break;
    case OpUntypedVariableKHR:
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
    case OpImageTexelPointer:
    case OpCopyObject: break;
    case OpSelect:
    case OpPhi: /* only the wider capability allows a choice between two buffers */
      need(trimmer, CapabilityVariablePointers);
      need_variable_pointers(trimmer, storage_class);
      break;
    case OpFunctionParameter:
      if (storage_class == StorageClassStorageBuffer || storage_class == StorageClassWorkgroup)
        need_variable_pointers(trimmer, storage_class);
      break;
    default: need_variable_pointers(trimmer, storage_class);
  }
}

/* Ray flags are ids, so the grammar cannot say what they need. The instructions that take them take only ids. */
static void scan_ray_flags(Trimmer *trimmer, const Inst *inst, const GrammarEntry *entry) {
  for (uint32_t i = 0; i < entry->operand_count; i++) {
    const char *name = operand_name(&entry_operands(entry)[i]);
    if (strncmp(name, "Ray", 3) != 0 || !strstr(name, "Flags")) continue;
    const Inst *flags = index_def(trimmer->index, inst_word(inst, 1 + i));
    if (flags->opcode != OpConstant || inst_word(flags, 3) & (RayFlagsSkipTrianglesKHR | RayFlagsSkipAABBsKHR))
      need(trimmer, CapabilityRayTraversalPrimitiveCullingKHR);
  }
}

/* AMD's sets of instructions are named after the extensions that provide them. */
static void scan_import(Trimmer *trimmer, const char *name) {
  const GrammarEntry *extension = grammar_find_name(TABLE_EXTENSIONS, name, strlen(name));
  if (extension) bits_add(trimmer->needed_extensions, extension->value);
}

static void scan_instruction(Trimmer *trimmer, const Inst *inst) {
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  const uint8_t *kinds = index_kinds(trimmer->index, inst);
  uint32_t op = inst->opcode;
  need_entry(trimmer, entry,
             op_has(op, OP_REDUCES) || op == OpTypeAccelerationStructureKHR ||
                 op == OpConvertUToAccelerationStructureKHR || op == OpBeginInvocationInterlockEXT ||
                 op == OpEndInvocationInterlockEXT);
  for (uint32_t at = 1; at < inst->word_count; at++) scan_operand(trimmer, inst, kinds[at], inst->words[at]);
  if (*holds_of(trimmer, inst->type) & HOLDS_LOGICAL_POINTER) scan_pointer(trimmer, inst);
  scan_small_numbers(trimmer, inst, kinds);
  if (op_has(op, OP_REDUCES) && inst->words[4] <= GroupOperationExclusiveScan)
    need(trimmer, CapabilityGroupNonUniformArithmetic);
  if (entry->opcode_class == CLASS_ATOMIC) {
    const Inst *type =
        op == OpAtomicStore ? index_type_of(trimmer->index, inst->words[4]) : index_def(trimmer->index, inst->type);
    if (type->opcode == OpTypeInt && type->words[2] == 64) need(trimmer, CapabilityInt64Atomics);
  }
  switch (op) {
    case OpExtInstImport: scan_import(trimmer, inst_string(inst, 2)); break;
    case OpDecorate:
      if (inst->words[2] == DecorationBufferBlock) *holds_of(trimmer, inst->words[1]) |= HOLDS_BUFFER_BLOCK;
      break;
    case OpMemberDecorate:
      if (inst->words[3] == DecorationOffset) *holds_of(trimmer, inst->words[1]) |= HOLDS_OFFSET;
      break;
    case OpCopyMemorySized: scan_copy_size(trimmer, inst->words[3]); break;
    case OpTypeInt:
    case OpTypeFloat: scan_scalar_type(trimmer, inst); break;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR: scan_pointer_type(trimmer, inst); break;
    case OpTypeImage: scan_image_type(trimmer, inst); break;
    case OpTypeVector:
    case OpTypeVectorIdEXT:
    case OpTypeMatrix:
    case OpTypeArray:
    case OpTypeRuntimeArray:
    case OpTypeStruct:
      for (uint32_t at = 2; at < inst->word_count; at++)
        if (kind_is_id(kinds[at])) *holds_of(trimmer, inst->id) |= *holds_of(trimmer, inst->words[at]);
      break;
    case OpImageRead:
    case OpImageSparseRead: scan_texel_access(trimmer, inst->words[3], CapabilityStorageImageReadWithoutFormat); break;
    case OpImageWrite: scan_texel_access(trimmer, inst->words[1], CapabilityStorageImageWriteWithoutFormat); break;
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff: need_variable_pointers(trimmer, inst_word(index_type_of(trimmer->index, inst->words[3]), 2)); break;
    default:
      if (entry->capability_count) scan_ray_flags(trimmer, inst, entry);
  }
}

static bool is_trimmable(uint32_t capability) {
  for (size_t i = 0; i < COUNT_OF(trimmable); i++)
    if (trimmable[i] == capability) return true;
  return false;
}

static uint64_t *needed_with_implied(const Trimmer *trimmer) {
  uint64_t *set = bits_new(trimmer->ir->scratch, CAPABILITY_LIMIT);
  for (uint32_t capability = 0; capability < CAPABILITY_LIMIT; capability++)
    if (bits_has(trimmer->needed, capability)) add_with_implied(set, capability);
  return set;
}

static void settle_choices(Trimmer *trimmer) {
  uint64_t *provided = needed_with_implied(trimmer);
  vec_each (Choice, choice, trimmer->choices) {
    bool is_met = false;
    for (uint32_t i = 0; i < choice->count; i++) is_met |= bits_has(provided, choice->capabilities[i]);
    for (uint32_t i = 0; i < choice->count && !is_met; i++) {
      is_met = bits_has(trimmer->available, choice->capabilities[i]);
      if (!is_met) continue;
      need(trimmer, choice->capabilities[i]);
      add_with_implied(provided, choice->capabilities[i]);
    }
  }
}

/* Declares what is needed of a capability that goes: those that it implied. Returns false, and the capability must stay
 * after all, if one of them cannot be declared without another extension, or is Shader in a kernel. */
static bool declare_implied(Trimmer *trimmer, uint32_t capability) {
  Ir *ir = trimmer->ir;
  const GrammarEntry *entry = capability_entry(capability);
  for (uint32_t i = 0; i < entry->capability_count; i++) {
    uint32_t implied = entry_capabilities(entry)[i];
    if (ir_has_capability(ir, implied)) continue;
    if (!bits_has(trimmer->needed, implied) && declare_implied(trimmer, implied)) continue;
    const GrammarEntry *heir = capability_entry(implied);
    bool is_enabled = is_core(trimmer, heir);
    for (uint32_t k = 0; k < heir->extension_count; k++)
      is_enabled |= ir_has_extension(ir, grammar_name(TABLE_EXTENSIONS, entry_extensions(heir)[k]));
    if (!is_enabled || (implied == CapabilityShader && bits_has(trimmer->available, CapabilityKernel))) return false;
    ir_add_capability(ir, implied);
  }
  return true;
}

static void remove_extensions(Trimmer *trimmer, Span dropped) {
  Ir *ir = trimmer->ir;
  vec_each (uint32_t, capability, ir->capabilities) need_extensions(trimmer, capability_entry(*capability));
  for (uint32_t i = 0; i < dropped.count; i++) {
    const GrammarEntry *entry = capability_entry(dropped.items[i]);
    for (uint32_t k = 0; k < entry->extension_count; k++)
      if (!bits_has(trimmer->needed_extensions, entry_extensions(entry)[k]))
        ir_remove_extension(ir, grammar_name(TABLE_EXTENSIONS, entry_extensions(entry)[k]));
  }
}

bool trim_capabilities(Ir *ir) {
  Arena *arena = job_new_arena(ir->job);
  Words words = ir_write(ir, arena), declared = ir->capabilities, dropped = {0};
  const Index *index = index_read(ir->job, arena, words.items, words.count, READ_ANY_IDS);
  Trimmer trimmer = {.ir = ir,
                     .index = index,
                     .available = bits_new(arena, CAPABILITY_LIMIT),
                     .needed = bits_new(arena, CAPABILITY_LIMIT),
                     .needed_extensions = bits_new(arena, EXTENSION_COUNT + 1),
                     .holds = arena_zeroed_array(arena, uint8_t, index->inst_count + 1) + 1};
  vec_each (uint32_t, capability, declared) add_with_implied(trimmer.available, *capability);
  for (uint32_t capability = 0; capability < CAPABILITY_LIMIT; capability++)
    if (bits_has(trimmer.available, capability) && !is_trimmable(capability)) need(&trimmer, capability);
  if (!ir->entry_points.count) need(&trimmer, CapabilityLinkage);
  for (uint32_t i = 0; i < index->inst_count; i++) scan_instruction(&trimmer, &index->insts[i]);
  need_declaration(&trimmer, NAMES_INT8, CapabilityInt8, 8);
  need_declaration(&trimmer, NAMES_INT16, CapabilityInt16, 16);
  need_declaration(&trimmer, NAMES_FLOAT16, CapabilityFloat16, 16);
  settle_choices(&trimmer);
  if (ir->addressing_model == AddressingModelPhysicalStorageBuffer64 &&
      !bits_has(trimmer.needed, CapabilityPhysicalStorageBufferAddresses))
    ir->addressing_model = AddressingModelLogical;

  ir->capabilities = (Words){0};
  vec_each (uint32_t, capability, declared) {
    if (bits_has(trimmer.needed, *capability)) {
      ir_add_capability(ir, *capability);
    } else {
      vec_push(arena, dropped, *capability);
    }
  }
  vec_each (uint32_t, capability, dropped)
    if (!declare_implied(&trimmer, *capability)) ir_add_capability(ir, *capability);
  remove_extensions(&trimmer, span_of(dropped));
  if (dropped.count) ir_reclassify_types(ir); /* a small number may now be only for storage */
  arena_clear(arena);
  return dropped.count;
}
