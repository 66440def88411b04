/* Rules on constants and their literals. */
#include "val/core.h"

void val_check_literal(Validator *v, const Inst *inst, uint32_t word, const Shape *type) {
  uint32_t used = type->width % 32;
  if (!used) return;
  uint32_t last = inst->words[word + type->width / 32];
  bool is_signed = type->scalar == SCALAR_SIGNED;
  val_require(v, last == (is_signed ? (uint32_t)sign_extend(last, used) : last & low_bits(used)), NULL,
              "the bits above a %u-bit literal must %s", type->width, is_signed ? "repeat its sign" : "be 0");
}

static inline void check_constituent(Validator *v, const Inst *inst, uint32_t word, const Shape *wanted) {
  const Inst *part = val_def(v, inst->words[word]);
  val_require(v, opcode_is_constant(part->opcode) || part->opcode == OpUndef || part->opcode == OpPoisonKHR, NULL,
              "the constituent %s is not a constant", val_name(v, part->id));
  val_require(v, !opcode_is_spec_constant(part->opcode) || opcode_is_spec_constant(inst->opcode), NULL,
              "the constituent %s is a specialization constant" HINT "make the composite one too",
              val_name(v, part->id));
  val_require(v, !wanted || val_result_type(v, part) == wanted, NULL, "the constituent %s must be of type %s, not %s",
              val_name(v, part->id), val_name(v, wanted->id), val_name(v, part->type));
}

/* 0 if it is not known. */
static uint64_t tensor_size(const Validator *v, const Shape *tensor, uint64_t dimension) {
  const Inst *sizes = val_def(v, inst_word(tensor->inst, 4));
  uint64_t size = 0;
  if (sizes->opcode == OpConstantComposite && dimension < sizes->word_count)
    val_constant(v, inst_word(sizes, 3 + (uint32_t)dimension), &size);
  return size;
}

static uint64_t tensor_rank(const Validator *v, const Shape *tensor) {
  uint64_t rank = 0;
  val_constant(v, inst_word(tensor->inst, 3), &rank);
  return rank;
}

/* Far above any device's rank; without a bound, time would grow as rank times constituents. */
enum { COMPARED_DIMENSIONS = 64 };

static void check_tensor_slice(Validator *v, const Shape *tensor, const Shape *slice) {
  uint64_t rank = tensor_rank(v, tensor), slice_rank = tensor_rank(v, slice);
  val_require(
      v, slice->form == FORM_TENSOR && slice->element == tensor->element && (!slice_rank || slice_rank == rank - 1),
      NULL, "each constituent must be a tensor with the same elements and one dimension fewer");
  for (uint32_t i = 0; i < MIN(slice_rank, COMPARED_DIMENSIONS); i++) {
    uint64_t inner = tensor_size(v, slice, i), outer = tensor_size(v, tensor, i + 1);
    val_require(v, !inner || !outer || inner == outer, NULL,
                "dimension %u of a constituent must have the size of the result's dimension %u", i, i + 1);
  }
}

static void check_composite(Validator *v, const Inst *inst, const Shape *type, bool replicated) {
  val_require(
      v, type->form & (FORM_VECTOR | FORM_MATRIX | FORM_ARRAY | FORM_STRUCT | FORM_COOPERATIVE_MATRIX | FORM_TENSOR),
      NULL, "the result type %s is not a composite type", val_name(v, type->id));
  uint32_t count = inst->word_count - 3u;
  uint64_t wanted = type->form == FORM_COOPERATIVE_MATRIX ? 1
                    : type->form == FORM_TENSOR           ? tensor_size(v, type, 0)
                                                          : type->count;
  bool continued =
      inst + 1 != v->index.insts + v->index.inst_count &&
      (inst[1].opcode == OpConstantCompositeContinuedINTEL || inst[1].opcode == OpSpecConstantCompositeContinuedINTEL);
  val_require(v, replicated || continued || count == wanted || (!wanted && type->form != FORM_STRUCT), NULL,
              "%s needs %u constituents, not %u", val_name(v, type->id), (uint32_t)wanted, count);
  if (type->form == FORM_STRUCT) {
    for (uint32_t i = 0; i < (replicated ? type->count : count); i++)
      check_constituent(v, inst, replicated ? 3 : 3 + i, val_member(v, type, i));
    return;
  }
  uint64_t rank = type->form == FORM_TENSOR ? tensor_rank(v, type) : 1;
  for (uint32_t word = 3; word < inst->word_count; word++) {
    check_constituent(v, inst, word, rank == 1 ? type->element : NULL);
    if (rank > 1) check_tensor_slice(v, type, val_type_of(v, inst->words[word]));
  }
}

static void check_data(Validator *v, const Inst *inst, const Shape *type) {
  val_require(v, type->form == FORM_ARRAY && shape_is(type->element, FORM_SCALAR, SCALAR_INT), NULL,
              "the result type must be an array of integers");
  val_require(v, !val_decoration(v, type->id, DecorationArrayStride), NULL,
              "the data is packed, so its type cannot have an ArrayStride");
  uint32_t words = inst->word_count - 3u;
  uint64_t wanted = ((uint64_t)type->count * type->element->width + 31) / 32;
  val_require(v, words && (!type->count || words == wanted), NULL, "%u words of data do not make an array of type %s",
              words, val_name(v, type->id));
}

static bool needs_kernel(const Validator *v, uint32_t opcode) {
  switch (opcode) {
    case OpUConvert: return v->version < 0x14 && !val_has_extension(v, Ext_SPV_AMD_gpu_shader_int16);
    case OpSConvert:
    case OpFConvert:
    case OpQuantizeToF16: return false;
    case OpFNegate:
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpFRem:
    case OpFMod: return true;
    default:
      return grammar_opcode(opcode)->opcode_class == CLASS_CONVERSION ||
             grammar_opcode(opcode)->opcode_class == CLASS_MEMORY;
  }
}

static void check_operation(Validator *v, const Inst *inst) {
  uint32_t opcode = inst->words[3];
  val_require(v, val_has(v, CapabilityKernel) || !needs_kernel(v, opcode), NULL,
              "in a specialization constant, %s needs the Kernel capability%s", opcode_name(opcode),
              opcode == OpUConvert ? " or SPIR-V 1.4" : "");
  val_require(v, val_has(v, CapabilityShader) || opcode != OpQuantizeToF16, NULL,
              "in a specialization constant, OpQuantizeToF16 needs the Shader capability");
}

static void check_size_of(Validator *v, const Inst *inst, const Shape *type) {
  const Shape *descriptor = val_type(v, inst->words[3]);
  val_require(v, shape_is(type, FORM_SCALAR, SCALAR_INT) && (type->width == 32 || type->width == 64), NULL,
              "the result type must be a 32-bit or 64-bit integer");
  val_require(
      v,
      descriptor->form == FORM_TENSOR || (descriptor->form == FORM_OTHER &&
                                          (descriptor->holds & (HOLDS_OPAQUE | HOLDS_NON_DESCRIPTOR)) == HOLDS_OPAQUE),
      NULL, "%s is not a descriptor type", val_name(v, inst->words[3]));
}

void val_check_constant(Validator *v, const Inst *inst) {
  const Shape *type = val_result_type(v, inst);
  switch (inst->opcode) {
    case OpConstant:
    case OpSpecConstant: val_check_literal(v, inst, 3, type); break;
    case OpConstantTrue:
    case OpConstantFalse:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstantTargetINTEL:
    case OpSpecConstantArchitectureINTEL:
    case OpSpecConstantCapabilitiesINTEL:
      val_require(v, type->opcode == OpTypeBool, NULL, "the result type %s is not the Boolean type",
                  val_name(v, type->id));
      break;
    case OpConstantComposite:
    case OpSpecConstantComposite: check_composite(v, inst, type, false); break;
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT: check_composite(v, inst, type, true); break;
    case OpConstantSampler:
      val_require(v, type->opcode == OpTypeSampler, NULL, "the result type %s is not the sampler type",
                  val_name(v, type->id));
      val_require(v, inst->words[4] <= 1, NULL, "Param must be 0 or 1, not %u", inst->words[4]);
      break;
    case OpConstantNull:
      val_require(v, !(type->holds & HOLDS_NO_NULL), NULL, "the type %s has no null value", val_name(v, type->id));
      break;
    case OpConstantDataKHR:
    case OpSpecConstantDataKHR: check_data(v, inst, type); return;
    case OpConstantSizeOfEXT: check_size_of(v, inst, type); break;
    case OpSpecConstantOp: check_operation(v, inst); break;
    default: break;
  }
  if (type->holds & v->storage_only)
    val_report(v, inst, NULL,
               "a constant cannot be of an 8-bit or 16-bit type that is only for storage" HINT
               "add the capability Int8, Int16 or Float16");
}
