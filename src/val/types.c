/* Rules on type declarations. An image's are with the image instructions. */
#include "val/shapes.h"

enum { MAX_TENSOR_DIMENSIONS = 5 };

static inline const Shape *type_operand(Validator *v, const Inst *inst, uint32_t word) {
  const Shape *type = val_type(v, inst->words[word]);
  val_require(v, type->form, NULL, "%s is not a type", val_name(v, inst->words[word]));
  val_require(
      v,
      type->opcode != OpTypeFunction || (inst->opcode == OpTypePointer && val_has(v, CapabilityFunctionPointersINTEL)),
      NULL, "%s is a function type, which only OpFunction can name", val_name(v, type->id));
  return type;
}

static const Shape *data_operand(Validator *v, const Inst *inst, uint32_t word) {
  const Shape *type = type_operand(v, inst, word);
  val_require(v, type->form != FORM_VOID, NULL, "%s cannot hold the void type", opcode_name(inst->opcode));
  return type;
}

static inline void require_scalar(Validator *v, const Inst *inst, uint32_t scalars) {
  val_require(v, shape_is(type_operand(v, inst, 2), FORM_SCALAR, scalars), NULL,
              "the component type %s must be a %sscalar", val_name(v, inst->words[2]),
              scalars & SCALAR_BOOL ? "" : "numerical ");
}

/* Returns whether the value is known: it is not if it is specialized. */
static bool integer_operand(Validator *v, const Inst *inst, uint32_t word, uint32_t width, uint64_t *value) {
  uint32_t id = inst->words[word];
  const Shape *type = val_type_of(v, id);
  val_require(v, val_is_constant(v, id) && shape_is(type, FORM_SCALAR, SCALAR_INT) && (!width || type->width == width),
              NULL, "%s must be a%s integer constant, and %s is not", val_operand_name(v, inst, word),
              width ? " 32-bit" : "n", val_name(v, id));
  return val_constant(v, id, value);
}

static void require_capability(Validator *v, bool enabled, const char *what, uint32_t capability) {
  const char *name = enabled ? NULL : grammar_name(KindCapability, capability);
  if (name) val_report(v, v->inst, NULL, "%s needs the capability %s" HINT "add 'OpCapability %s'", what, name, name);
}

static bool stores_16_bits(const Validator *v) {
  return val_has(v, CapabilityStorageBuffer16BitAccess) || val_has(v, CapabilityStoragePushConstant16) ||
         val_has(v, CapabilityStorageInputOutput16) ||
         val_has(v, CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
}

static bool stores_8_bits(const Validator *v) {
  return val_has(v, CapabilityStorageBuffer8BitAccess) || val_has(v, CapabilityStoragePushConstant8) ||
         val_has(v, CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR);
}

static void check_integer(Validator *v, const Inst *inst) {
  uint32_t width = inst->words[2], signedness = inst->words[3];
  val_require(v, signedness <= 1, NULL, "Signedness must be 0 or 1, not %u", signedness);
  if (signedness && val_has(v, CapabilityKernel))
    val_report(v, inst, NULL, "with the Kernel capability, Signedness must be 0");
  if (width == 32 || (width && val_has(v, CapabilityArbitraryPrecisionIntegersALTERA))) return;
  switch (width) {
    case 4:
      require_capability(v, val_has(v, CapabilityInt4TypeINTEL), "a 4-bit integer", CapabilityInt4TypeINTEL);
      break;
    case 8:
      require_capability(v, val_has(v, CapabilityInt8) || stores_8_bits(v), "an 8-bit integer", CapabilityInt8);
      break;
    case 16:
      require_capability(
          v, val_has(v, CapabilityInt16) || stores_16_bits(v) || val_has_extension(v, Ext_SPV_AMD_gpu_shader_int16),
          "a 16-bit integer", CapabilityInt16);
      break;
    case 64: require_capability(v, val_has(v, CapabilityInt64), "a 64-bit integer", CapabilityInt64); break;
    default: val_fail(v, inst, NULL, "an integer cannot have %u bits", width);
  }
}

static uint32_t encoding_width(uint32_t encoding) {
  switch (encoding) {
    case FPEncodingBFloat16KHR: return 16;
    case FPEncodingFloat6E2M3EXT:
    case FPEncodingFloat6E3M2EXT: return 6;
    case FPEncodingFloat4E2M1EXT: return 4;
    default: return 8;
  }
}

static void check_float(Validator *v, const Inst *inst) {
  uint32_t width = inst->words[2];
  if (inst->word_count > 3) {
    val_require(v, width == encoding_width(inst->words[3]), NULL, "the encoding %s has %u bits, not %u",
                grammar_name(KindFPEncoding, inst->words[3]), encoding_width(inst->words[3]), width);
  } else if (width == 16) {
    require_capability(v,
                       val_has(v, CapabilityFloat16) || val_has(v, CapabilityFloat16Buffer) || stores_16_bits(v) ||
                           val_has_extension(v, Ext_SPV_AMD_gpu_shader_half_float) ||
                           val_has_extension(v, Ext_SPV_AMD_gpu_shader_half_float_fetch),
                       "a 16-bit float", CapabilityFloat16);
  } else if (width == 64) {
    require_capability(v, val_has(v, CapabilityFloat64), "a 64-bit float", CapabilityFloat64);
  } else {
    val_require(v, width == 32, NULL, "a float without an encoding has 16, 32 or 64 bits, not %u", width);
  }
}

static void check_vector(Validator *v, const Inst *inst) {
  uint32_t count = inst->words[3];
  if (type_operand(v, inst, 2)->form != FORM_POINTER || !val_has(v, CapabilityMaskedGatherScatterINTEL))
    require_scalar(v, inst, SCALAR_ANY);
  if (count - 2 <= 2 || (count && (val_has(v, CapabilityLongVectorEXT) || val_has(v, CapabilityVectorAnyINTEL))))
    return;
  val_require(v, count == 8 || count == 16, STANDALONE("None-12295"), "a vector cannot have %u components%s", count,
              count ? " without the capability LongVectorEXT" : "");
  if (!val_has(v, CapabilityVector16))
    val_report(v, inst, STANDALONE("None-12295"),
               "a vector of %u components needs the capability Vector16 or LongVectorEXT", count);
}

static void check_vector_id(Validator *v, const Inst *inst) {
  uint64_t count;
  require_scalar(v, inst, val_has(v, CapabilityLongVectorEXT) ? SCALAR_ANY : SCALAR_NUMBER);
  if (integer_operand(v, inst, 3, 32, &count)) val_require(v, count, NULL, "a vector needs at least one component");
}

static void check_matrix(Validator *v, const Inst *inst) {
  const Shape *column = type_operand(v, inst, 2);
  val_require(v, column->opcode == OpTypeVector && column->scalar == SCALAR_FLOAT, NULL,
              "the column type %s must be a vector of floats", val_name(v, column->id));
  val_require(v, inst->words[3] - 2 <= 2, NULL, "a matrix has 2, 3 or 4 columns, not %u", inst->words[3]);
  val_require(v, column->count - 2 <= 2 || !val_has(v, CapabilityLongVectorEXT), NULL,
              "a matrix has 2, 3 or 4 rows, not %u", column->count);
}

static void check_array(Validator *v, const Inst *inst) {
  const Shape *element = data_operand(v, inst, 2);
  if (v->vulkan && element->form == FORM_RUNTIME_ARRAY)
    val_report(v, inst, STANDALONE("OpTypeRuntimeArray-04680"), "an array's elements cannot be runtime arrays");
  if (inst->opcode != OpTypeArray) return;
  uint64_t bits;
  int64_t length;
  if (!integer_operand(v, inst, 3, 0, &bits) || !val_signed_constant(v, inst->words[3], &length)) return;
  bool negative = length < 0 && val_type_of(v, inst->words[3])->scalar == SCALAR_SIGNED;
  val_require(v, length && !negative, NULL, "an array's length must be at least 1, not %lld", (long long)length);
}

static void check_struct_in_vulkan(Validator *v, const Shape *type) {
  for (uint32_t i = 0; type->holds & HOLDS_RUNTIME_ARRAY && i < type->count; i++) {
    if (val_member(v, type, i)->form != FORM_RUNTIME_ARRAY) continue;
    if (i + 1 != type->count)
      val_report(v, type->inst, STANDALONE("OpTypeRuntimeArray-04680"),
                 "member %u is a runtime array, which must be a struct's last", i);
    if (!val_decoration(v, type->id, DecorationBlock) && !val_decoration(v, type->id, DecorationBufferBlock))
      val_report(v, type->inst, STANDALONE("OpTypeRuntimeArray-04680"),
                 "a struct that ends in a runtime array must be decorated Block or BufferBlock");
  }
  if (!(type->holds & HOLDS_OPAQUE) || val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION)) return;
  if (val_has(v, CapabilityDescriptorHeapEXT)) {
    if (type->holds & (HOLDS_NON_DESCRIPTOR | HOLDS_SAMPLED_IMAGE))
      val_report(v, type->inst, STANDALONE("DescriptorHeapEXT-11482"),
                 "a struct cannot hold an opaque type other than a descriptor");
  } else if (!val_has(v, CapabilityBindlessTextureNV) || type->holds & HOLDS_NON_DESCRIPTOR) {
    val_report(v, type->inst, STANDALONE("None-04667"),
               "a struct cannot hold an opaque type, such as an image or a sampler" HINT
               "the module needs legalizing: 'spry legalize' splits such structs");
  }
}

static void check_struct(Validator *v, const Inst *inst) {
  for (uint32_t word = 2; word < inst->word_count; word++) data_operand(v, inst, word);
  const Shape *type = val_declare_type(v, inst);
  uint32_t members = val_option(v, SPRY_OPTION_MAX_STRUCT_MEMBERS), depth = val_option(v, SPRY_OPTION_MAX_STRUCT_DEPTH);
  val_require(v, type->count <= members, NULL, "the struct has %u members; the limit is %u", type->count, members);
  val_require(v, type->depth <= depth, NULL, "structs nest %u deep; the limit is %u", type->depth, depth);
  if (v->vulkan) check_struct_in_vulkan(v, type);
}

static void check_storage_class(Validator *v, const Inst *inst, uint32_t storage) {
  if (!v->vulkan) return;
  switch (storage) {
    case StorageClassCrossWorkgroup:
    case StorageClassGeneric:
    case StorageClassAtomicCounter:
    case StorageClassCodeSectionINTEL:
    case StorageClassDeviceOnlyALTERA:
    case StorageClassHostOnlyALTERA:
      val_report(v, inst, STANDALONE("None-04643"), "Vulkan has no storage class %s",
                 grammar_name(KindStorageClass, storage));
      break;
    default: break;
  }
}

static void check_untyped_pointer(Validator *v, const Inst *inst) {
  if (!v->vulkan) return;
  switch (inst->words[2]) {
    case StorageClassWorkgroup:
      require_capability(v, val_has(v, CapabilityWorkgroupMemoryExplicitLayoutKHR),
                         "an untyped pointer to Workgroup memory", CapabilityWorkgroupMemoryExplicitLayoutKHR);
      break;
    case StorageClassImage:
    case StorageClassUniformConstant:
    case StorageClassStorageBuffer:
    case StorageClassUniform:
    case StorageClassPushConstant:
    case StorageClassPhysicalStorageBuffer: break;
    default:
      val_report(v, inst, STANDALONE("OpTypeUntypedPointerKHR-11417"),
                 "an untyped pointer cannot point to %s memory, which has no explicit layout",
                 grammar_name(KindStorageClass, inst->words[2]));
  }
}

static void check_function_type(Validator *v, const Inst *inst) {
  uint32_t limit = val_option(v, SPRY_OPTION_MAX_FUNCTION_ARGUMENTS), count = inst->word_count - 3u;
  type_operand(v, inst, 2);
  for (uint32_t i = 0; i < count; i++)
    val_require(v, type_operand(v, inst, 3 + i)->form != FORM_VOID, NULL, "parameter %u cannot be of the void type", i);
  val_require(v, count <= limit, NULL, "the function type has %u parameters; the limit is %u", count, limit);
}

static void check_cooperative_matrix(Validator *v, const Inst *inst) {
  require_scalar(v, inst, SCALAR_NUMBER);
  uint32_t holds = val_type(v, inst->words[2])->holds;
  if (holds & HOLDS_BFLOAT16)
    require_capability(v, val_has(v, CapabilityBFloat16CooperativeMatrixKHR), "a cooperative matrix of bfloat16",
                       CapabilityBFloat16CooperativeMatrixKHR);
  if (holds & HOLDS_FLOAT8)
    require_capability(v, val_has(v, CapabilityFloat8CooperativeMatrixEXT), "a cooperative matrix of 8-bit floats",
                       CapabilityFloat8CooperativeMatrixEXT);
  uint64_t value;
  for (uint32_t word = 4; word < inst->word_count; word++) integer_operand(v, inst, word, 0, &value);
  if (integer_operand(v, inst, 3, 0, &value) && v->vulkan && inst->opcode == OpTypeCooperativeMatrixKHR &&
      value != ScopeWorkgroup && value != ScopeSubgroup)
    val_report(v, inst, STANDALONE("Scope-12243"), "a cooperative matrix's scope must be Workgroup or Subgroup");
}

/* A matrix of workgroup scope is sized by the workgroup, so that size must be known by then. */
void val_check_workgroup_matrix(Validator *v, const Inst *inst) {
  uint64_t scope;
  if (!val_constant(v, inst->words[3], &scope) || scope != ScopeWorkgroup || map_get(&v->unique, map_key(KindScope, 0)))
    return;
  map_put(v->arena, &v->unique, map_key(KindScope, 0), 1); /* the first such type decides for all */
  vec_each (const EntryPoint, entry, v->entry_points) {
    const Inst *size = val_mode(entry, ExecutionModeLocalSizeId);
    val_require(v, size || val_mode(entry, ExecutionModeLocalSize), NULL,
                "a cooperative matrix of Workgroup scope needs the entry point %s to have LocalSize or LocalSizeId",
                val_name(v, entry->function->inst->id));
    for (uint32_t word = 3; size && word < size->word_count; word++)
      val_require(v, val_def(v, size->words[word]) < inst, NULL,
                  "a cooperative matrix of Workgroup scope must come after %s, which sizes the workgroup",
                  val_name(v, size->words[word]));
  }
}

static void check_tensor(Validator *v, const Inst *inst) {
  require_scalar(v, inst, SCALAR_ANY);
  if (inst->word_count < 4) return;
  uint64_t rank, size;
  bool rank_known = integer_operand(v, inst, 3, 0, &rank);
  val_require(v, !rank_known || rank, NULL, "a tensor's rank must be at least 1");
  if (inst->word_count < 5) return;
  const Inst *sizes = val_def(v, inst->words[4]);
  const Shape *type = val_result_type(v, sizes);
  val_require(
      v,
      opcode_is_constant(sizes->opcode) && type->form == FORM_ARRAY &&
          shape_is(type->element, FORM_SCALAR, SCALAR_INT) && (!rank_known || !type->count || type->count == rank),
      NULL, "Shape must be a constant array with an integer for each dimension, and %s is not", val_name(v, sizes->id));
  for (uint32_t word = 3; sizes->opcode == OpConstantComposite && word < sizes->word_count; word++)
    val_require(v, !val_constant(v, sizes->words[word], &size) || size, NULL,
                "dimension %u of the tensor has the size 0", word - 3);
}

static void check_tensor_addressing(Validator *v, const Inst *inst) {
  uint64_t dimensions, value, seen = 0;
  bool known = integer_operand(v, inst, 2, 32, &dimensions);
  val_require(v, !known || dimensions - 1 < MAX_TENSOR_DIMENSIONS, NULL, "Dim must be from 1 to %d",
              MAX_TENSOR_DIMENSIONS);
  if (inst->opcode == OpTypeTensorLayoutNV) {
    val_require(v, !integer_operand(v, inst, 3, 32, &value) || grammar_find(KindTensorClampMode, (uint32_t)value), NULL,
                "ClampMode is not a TensorClampMode");
    return;
  }
  val_require(v,
              val_is_constant(v, inst->words[3]) && shape_is(val_type_of(v, inst->words[3]), FORM_SCALAR, SCALAR_BOOL),
              NULL, "HasDimensions must be a Boolean constant");
  uint32_t count = inst->word_count - 4u;
  val_require(v, known ? count == dimensions : count <= MAX_TENSOR_DIMENSIONS, NULL,
              "the permutation needs one value for each dimension, and has %u", count);
  for (uint32_t i = 0; i < count; i++)
    if (integer_operand(v, inst, 4 + i, 32, &value))
      val_require(v, value < count && bits_add(&seen, (uint32_t)value), NULL,
                  "the permutation must hold each number below %u once", count);
}

static void check_graph_type(Validator *v, const Inst *inst) {
  uint32_t count = inst->word_count - 3u;
  val_require(v, count > inst->words[2], NULL,
              "a graph type needs a type for each of its %u inputs, and at least one output", inst->words[2]);
  for (uint32_t i = 0; i < count; i++) {
    const Shape *type = type_operand(v, inst, 3 + i);
    val_require(v, (type->form & FORM_ANY_ARRAY ? type->element : type)->form == FORM_TENSOR, NULL,
                "a graph's inputs and outputs must be tensors or arrays of them, and %s is neither",
                val_name(v, type->id));
  }
}

static bool may_be_repeated(uint32_t opcode) {
  return opcode == OpTypeArray || opcode == OpTypeRuntimeArray || opcode == OpTypeNodePayloadArrayAMDX ||
         opcode == OpTypeStruct || opcode == OpTypePointer || opcode == OpTypeUntypedPointerKHR;
}

/* Returns the first declaration in the map that is equal to this one, which is added if there is none. */
static const Inst *intern_declaration(Validator *v, const Inst *inst) {
  const size_t operands = inst->word_count - 2u;
  for (uint64_t key = hash_words(inst->opcode, inst->words + 2, operands) | (uint64_t)1 << 63;; key++) {
    const Inst *other = val_def(v, map_get(&v->unique, key));
    if (!other->id) {
      map_put(v->arena, &v->unique, key, inst->id);
      return inst;
    }
    if (other->words[0] == inst->words[0] &&
        memcmp(other->words + 2, inst->words + 2, operands * sizeof(uint32_t)) == 0)
      return other;
  }
}

void compare_with_earlier_types(Validator *v, const Inst *inst) {
  if (v->types_may_repeat) return;
  for (; v->types_in_map < v->types.count; v->types_in_map++) {
    const Inst *earlier = v->types.items[v->types_in_map]->inst;
    if (!may_be_repeated(earlier->opcode)) intern_declaration(v, earlier);
  }
  const Inst *first = intern_declaration(v, inst);
  val_require(v, first == inst, NULL,
              "this type is declared already, as %s; only arrays, structs and pointers may be repeated",
              val_name(v, first->id));
}

void val_check_type(Validator *v, const Inst *inst) {
  switch (inst->opcode) {
    case OpTypeInt: check_integer(v, inst); break;
    case OpTypeFloat: check_float(v, inst); break;
    case OpTypeVector: check_vector(v, inst); break;
    case OpTypeVectorIdEXT: check_vector_id(v, inst); break;
    case OpTypeMatrix: check_matrix(v, inst); break;
    case OpTypeImage:
    case OpTypeSampledImage:
    case OpTypeVmeImageINTEL: type_operand(v, inst, 2); break;
    case OpTypeArray:
    case OpTypeRuntimeArray:
    case OpTypeNodePayloadArrayAMDX: check_array(v, inst); break;
    case OpTypeStruct: check_struct(v, inst); return;
    case OpTypePointer:
      type_operand(v, inst, 3);
      check_storage_class(v, inst, inst->words[2]);
      break;
    case OpTypeUntypedPointerKHR: check_untyped_pointer(v, inst); break;
    case OpTypeFunction: check_function_type(v, inst); break;
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV: check_cooperative_matrix(v, inst); break;
    case OpTypeTensorARM: check_tensor(v, inst); break;
    case OpTypeTensorLayoutNV:
    case OpTypeTensorViewNV: check_tensor_addressing(v, inst); break;
    case OpTypeGraphARM: check_graph_type(v, inst); break;
    case OpTypeBufferEXT:
      val_require(v, inst->words[2] == StorageClassUniform || inst->words[2] == StorageClassStorageBuffer, NULL,
                  "a buffer's storage class must be Uniform or StorageBuffer");
      break;
    default: break;
  }
  val_declare_type(v, inst);
  if (!may_be_repeated(inst->opcode)) require_unique_type(v, inst);
}

void val_check_forward_pointer(Validator *v, const Inst *inst) {
  const Inst *pointer = val_def(v, inst->words[1]);
  val_require(v, pointer->opcode == OpTypePointer || pointer->opcode == OpTypeUntypedPointerKHR, NULL,
              "%s is not a pointer type", val_name(v, pointer->id));
  val_require(v, pointer < inst || !val_type(v, pointer->id)->form, NULL, "%s has a forward declaration already",
              val_name(v, pointer->id));
  val_declare_forward_pointer(v, pointer);
  val_require(v, pointer->words[2] == inst->words[2], NULL, "the storage class must be %s, as in the definition of %s",
              grammar_name(KindStorageClass, pointer->words[2]), val_name(v, pointer->id));
  val_require(v, pointer->opcode == OpTypePointer && val_def(v, pointer->words[3])->opcode == OpTypeStruct, NULL,
              "a forward pointer must point to a struct");
  if (v->vulkan && inst->words[2] != StorageClassPhysicalStorageBuffer)
    val_report(v, inst, STANDALONE("OpTypeForwardPointer-04711"),
               "a forward pointer's storage class must be PhysicalStorageBuffer");
}
