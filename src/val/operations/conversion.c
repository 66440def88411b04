/* Conversion instructions. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

static void check_microscaling_conversion(Validator *v, const Shape *result, const Shape *source) {
  val_require(v, v->inst->opcode == OpFConvert, STANDALONE("OpConvertFToU-12465"),
              "Vulkan cannot convert between integers and the microscaling type %s",
              val_name(v, result->holds & HOLDS_OTHER_FLOAT ? result->id : source->id));
  val_require(v, !(result->holds & HOLDS_OTHER_FLOAT), STANDALONE("OpFConvert-12466"),
              "Vulkan converts from microscaling types, but not to one such as %s", val_name(v, result->id));
}

static void check_numeric(Validator *v, const Inst *inst, Pattern to, Pattern from) {
  const Shape *result = result_type(v), *source = operand_type(v, 3);
  if (result->form == FORM_COOPERATIVE_MATRIX && result->opcode == source->opcode) {
    SIGNATURE(v, to | FORM_COOPERATIVE_MATRIX, from | FORM_COOPERATIVE_MATRIX);
    val_require_same_matrix_size(v, result, source,
                                 val_decoration(v, inst->id, DecorationCooperativeMatrixTransposeEXT));
    val_check_matrix_use_change(v, result, source);
  } else {
    SIGNATURE(v, to | (result->form & FORM_COOPERATIVE_MATRIX), from | SAME_COUNT);
  }
  if (inst->opcode == OpUConvert || inst->opcode == OpSConvert)
    require_operand(v, 3, source->width != result->width, "of another width than Result Type");
  if (inst->opcode == OpFConvert)
    require_operand(v, 3, shape_component(source) != shape_component(result),
                    "of another component type than Result Type");
  if (v->vulkan && (result->holds | source->holds) & HOLDS_OTHER_FLOAT)
    check_microscaling_conversion(v, result, source);
}

static void check_address_conversion(Validator *v, uint32_t pointer_word, uint32_t integer_word) {
  const Shape *pointer = type_at(v, pointer_word), *integer = type_at(v, integer_word);
  Pattern integers = integer_word == 1 ? OF_UINT : OF_INT;
  if (pointer->form == FORM_VECTOR && val_has(v, CapabilityMaskedGatherScatterINTEL)) {
    val_expect(v, integer_word, FORM_VECTOR | integers);
    val_expect(v, 3, SAME_COUNT);
    pointer = pointer->element;
  } else {
    val_expect(v, integer_word, FORM_SCALAR | integers);
  }
  require_operand(v, pointer_word, pointer->form == FORM_POINTER, "a pointer");
  val_require(v, v->addressing_model != AddressingModelLogical, NULL, "%s needs a physical addressing model",
              opcode_name(v->inst->opcode));
  if (v->addressing_model != AddressingModelPhysicalStorageBuffer64) return;
  require_operand(v, pointer_word, pointer->storage == StorageClassPhysicalStorageBuffer,
                  "a pointer into PhysicalStorageBuffer");
  val_require(v, !v->vulkan || integer->width == 64, STANDALONE("PhysicalStorageBuffer64-04710"),
              "in Vulkan, %s needs a 64-bit integer, not %s", opcode_name(v->inst->opcode), val_name(v, integer->id));
}

static void require_same_pointee(Validator *v) {
  const Shape *result = result_type(v), *source = operand_type(v, 3);
  require_operand(v, 3, source->element == result->element, "a pointer to the type that Result Type points to");
}

static void check_generic_cast(Validator *v, uint32_t generic_word, uint32_t specific_word) {
  val_expect(v, generic_word, INTO(Generic));
  EXPECT_STORAGE(v, specific_word, NULL, StorageClassWorkgroup, StorageClassCrossWorkgroup, StorageClassFunction,
                 StorageClassCodeSectionINTEL);
  require_same_pointee(v);
}

static void check_pointer_bitcast(Validator *v, uint32_t other_word, const Shape *other) {
  bool takes_vectors = v->version >= 0x15 || val_has_extension(v, Ext_SPV_KHR_physical_storage_buffer);
  if (other->form == FORM_POINTER || shape_is(other, FORM_SCALAR, SCALAR_INT)) return;
  require_operand(v, other_word, takes_vectors, "a pointer or an integer scalar before SPIR-V 1.5");
  require_operand(v, other_word, shape_is(other, FORM_VECTOR, SCALAR_INT) && other->width == 32,
                  "a pointer, an integer scalar or a vector of 32-bit integers");
}

static void check_bitcast(Validator *v) {
  const Shape *result = result_type(v), *source = operand_type(v, 3);
  if (result->form == FORM_POINTER) {
    check_pointer_bitcast(v, 3, source);
  } else if (source->form == FORM_POINTER) {
    check_pointer_bitcast(v, 1, result);
  } else if (result->form == FORM_COOPERATIVE_MATRIX) {
    SIGNATURE(v, ANYTHING, FORM_COOPERATIVE_MATRIX | SAME_SIZE);
  } else {
    SIGNATURE(v, NUMBERS, NUMBERS);
    require_operand(v, 3,
                    counts_agree((uint64_t)result->count * result->width, (uint64_t)source->count * source->width),
                    "of as many bits in all as Result Type");
  }
}

void val_check_conversion(Validator *v, const Inst *inst) {
  switch (inst->opcode) {
    case OpConvertFToU: check_numeric(v, inst, UINTS, FLOATS); break;
    case OpConvertFToS: check_numeric(v, inst, INTS, FLOATS); break;
    case OpConvertSToF:
    case OpConvertUToF: check_numeric(v, inst, FLOATS, INTS); break;
    case OpUConvert: check_numeric(v, inst, UINTS, INTS); break;
    case OpSConvert: check_numeric(v, inst, INTS, INTS); break;
    case OpFConvert: check_numeric(v, inst, FLOATS, FLOATS); break;
    case OpQuantizeToF16: SIGNATURE(v, FLOATS | BITS(32), SAME); break;
    case OpSatConvertSToU:
    case OpSatConvertUToS: SIGNATURE(v, INTS, INTS | SAME_COUNT); break;
    case OpConvertPtrToU: check_address_conversion(v, 3, 1); break;
    case OpConvertUToPtr: check_address_conversion(v, 1, 3); break;
    case OpPtrCastToGeneric: check_generic_cast(v, 1, 3); break;
    case OpGenericCastToPtr: check_generic_cast(v, 3, 1); break;
    case OpGenericCastToPtrExplicit:
      check_generic_cast(v, 3, 1);
      EXPECT_STORAGE(v, 1, NULL, inst->words[4]);
      break;
    default: check_bitcast(v);
  }
}

/* ---- Extensions ---- */

static const Pattern extension_signatures[][4] = {
    {OpBitcastExtractEXT, NUMBERS, NUMBERS | SAME_COUNT, INT},
    {OpConvertFToBF16INTEL, INTS | BITS(16), FLOATS | BITS(32) | SAME_COUNT},
    {OpConvertBF16ToFINTEL, FLOATS | BITS(32), INTS | BITS(16) | SAME_COUNT},
    {OpRoundFToTF32INTEL, FLOATS | BITS(32), SAME},
    {OpConvertUToAccelerationStructureKHR, TYPE(OpTypeAccelerationStructureKHR), UINTS},
    {OpConvertUToImageNV, TYPE(OpTypeImage), UINTS},
    {OpConvertUToSamplerNV, TYPE(OpTypeSampler), UINTS},
    {OpConvertUToSampledImageNV, TYPE(OpTypeSampledImage), UINTS},
    {OpConvertImageToUNV, UINTS, TYPE(OpTypeImage)},
    {OpConvertSamplerToUNV, UINTS, TYPE(OpTypeSampler)},
    {OpConvertSampledImageToUNV, UINTS, TYPE(OpTypeSampledImage)},
    {OpConvertHandleToImageINTEL, TYPE(OpTypeImage), INT},
    {OpConvertHandleToSamplerINTEL, TYPE(OpTypeSampler), INT},
    {OpConvertHandleToSampledImageINTEL, TYPE(OpTypeSampledImage), INT},
    {OpPtrCastToCrossWorkgroupALTERA, INTO(CrossWorkgroup), POINTER},
    {OpCrossWorkgroupCastToPtrALTERA, POINTER, INTO(CrossWorkgroup)},
};

void val_expect_64_bits(Validator *v, uint32_t word) {
  const Shape *type = type_at(v, word);
  require_operand(v, word, val_type_fits(v, type, UINT | BITS(64)) || val_type_fits(v, type, U32_VECTOR(2)),
                  "a 64-bit unsigned integer, or a vector of two 32-bit ones");
}

static void check_handle(Validator *v, uint32_t word) {
  if (operation_state(v)->handle_width == 64)
    val_expect_64_bits(v, word);
  else
    val_expect(v, word, U32);
}

bool val_check_conversion_extension(Validator *v, const Inst *inst) {
  if (!LISTED_SIGNATURE(v, extension_signatures)) return false;
  const Shape *source = operand_type(v, 3);
  switch (inst->opcode) {
    case OpBitcastExtractEXT:
      require_operand(v, 3, source->width > result_type(v)->width, "of wider components than Result Type");
      val_require(v, !v->vulkan || result_type(v)->holds & HOLDS_SUB_BYTE_FLOAT, STANDALONE("Result-12468"),
                  "in Vulkan, OpBitcastExtractEXT gives floats of 4 or 6 bits, not %s", val_name(v, inst->type));
      val_require(v, !v->vulkan || source->scalar & SCALAR_INT, STANDALONE("Base-12469"),
                  "in Vulkan, the Base of OpBitcastExtractEXT must be made of integers");
      break;
    case OpConvertUToAccelerationStructureKHR: val_expect_64_bits(v, 3); break;
    case OpConvertUToImageNV:
    case OpConvertUToSamplerNV:
    case OpConvertUToSampledImageNV: check_handle(v, 3); break;
    case OpConvertImageToUNV:
    case OpConvertSamplerToUNV:
    case OpConvertSampledImageToUNV: check_handle(v, 1); break;
    case OpPtrCastToCrossWorkgroupALTERA:
    case OpCrossWorkgroupCastToPtrALTERA:
      EXPECT_STORAGE(v, inst->opcode == OpPtrCastToCrossWorkgroupALTERA ? 3 : 1, NULL, StorageClassDeviceOnlyALTERA,
                     StorageClassHostOnlyALTERA);
      require_same_pointee(v);
      break;
    default: break;
  }
  return true;
}
