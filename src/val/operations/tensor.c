/* Instructions on ARM's tensors, and on NVIDIA's tensor layouts and views. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define LAYOUT TYPE(OpTypeTensorLayoutNV)
#define VIEW TYPE(OpTypeTensorViewNV)

static const Pattern signatures[][7] = {
    {OpTensorReadARM, FORM_SCALAR | FORM_ARRAY, FORM_TENSOR, FORM_ARRAY},
    {OpTensorWriteARM, FORM_TENSOR, FORM_ARRAY, FORM_SCALAR | FORM_ARRAY},
    {OpTensorQuerySizeARM, INT, FORM_TENSOR, INT | CONSTANT},
    {OpCreateTensorLayoutNV, LAYOUT},
    {OpTensorLayoutSetClampValueNV, LAYOUT, SAME, I32},
    {OpCreateTensorViewNV, VIEW},
    {OpTensorViewSetClipNV, VIEW, SAME, I32, I32, I32, I32},
};

/* These go on with integers for each dimension. */
static const Pattern per_dimension_signatures[][3] = {
    {OpTensorLayoutSetDimensionNV, LAYOUT, SAME}, {OpTensorLayoutSetStrideNV, LAYOUT, SAME},
    {OpTensorLayoutSetBlockSizeNV, LAYOUT, SAME}, {OpTensorLayoutSliceNV, LAYOUT, SAME},
    {OpTensorViewSetDimensionNV, VIEW, SAME},     {OpTensorViewSetStrideNV, VIEW, SAME},
};

static void check_per_dimension(Validator *v, const Inst *inst) {
  uint64_t dimensions;
  uint32_t each = inst->opcode == OpTensorLayoutSliceNV ? 2 : 1;
  if (val_constant(v, result_type(v)->inst->words[2], &dimensions))
    val_require(v, dimensions * each == inst->word_count - 4u, NULL,
                "%s takes %u values for each of %u dimensions, but has %u in all", opcode_name(inst->opcode), each,
                (uint32_t)dimensions, inst->word_count - 4u);
  for (uint32_t word = 4; word < inst->word_count; word++) val_expect(v, word, I32);
}

/* 0 if a specialization constant gives it. */
static uint64_t require_rank(Validator *v, uint32_t word) {
  const Inst *type = operand_type(v, word)->inst;
  uint64_t rank = 0;
  require_operand(v, word, type->word_count > 3, "a tensor with a rank");
  val_constant(v, type->words[3], &rank);
  return rank;
}

static void check_access(Validator *v, const Inst *inst) {
  enum { SYNCHRONIZING = TensorOperandsMakeElementAvailableARM | TensorOperandsMakeElementVisibleARM };
  bool writes = inst->opcode == OpTensorWriteARM;
  uint32_t at = writes ? 1 : 3, word = writes ? 4 : 5;
  const Shape *element = operand_type(v, at)->element, *coordinates = operand_type(v, at + 1);
  const Shape *data = writes ? operand_type(v, 3) : result_type(v);
  uint64_t rank = require_rank(v, at);
  require_operand(v, writes ? 3 : 1, (data->form == FORM_ARRAY ? data->element : data) == element,
                  "of the tensor's element type, or an array of that");
  require_operand(v, at + 1, val_type_fits(v, coordinates->element, INT) && counts_agree(coordinates->count, rank),
                  "an array with an integer for each dimension of the tensor");
  uint32_t mask = inst_word(inst, word++);
  uint32_t refused = mask & (writes ? TensorOperandsOutOfBoundsValueARM | TensorOperandsMakeElementVisibleARM
                                    : TensorOperandsMakeElementAvailableARM);
  val_require(v, !refused, NULL, "%s cannot have the %s operand", opcode_name(inst->opcode),
              grammar_name(KindTensorOperands, refused & (0u - refused)));
  if (mask & TensorOperandsOutOfBoundsValueARM) require_type(v, word, element, "the tensor's element type");
  val_require(v, !(mask & SYNCHRONIZING) || mask & TensorOperandsNonPrivateElementARM, NULL,
              "%s needs the NonPrivateElementARM operand too", grammar_name(KindTensorOperands, mask & SYNCHRONIZING));
}

bool val_check_tensor(Validator *v, const Inst *inst) {
  if (LISTED_SIGNATURE(v, per_dimension_signatures)) {
    check_per_dimension(v, inst);
    return true;
  }
  if (!LISTED_SIGNATURE(v, signatures)) return false;
  if (inst->opcode == OpTensorReadARM || inst->opcode == OpTensorWriteARM) check_access(v, inst);
  if (inst->opcode == OpTensorQuerySizeARM) {
    uint64_t rank = require_rank(v, 3), dimension = 0;
    val_constant(v, inst->words[4], &dimension);
    val_require(v, !rank || dimension < rank, NULL, "Dimension must be less than the tensor's rank, %u",
                (uint32_t)rank);
  }
  return true;
}
