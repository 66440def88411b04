/* Instructions on cooperative vectors. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define VECTOR TYPE(OpTypeVectorIdEXT)
#define ENUMERANT (I32 | CONSTANT)
#define PLACE POINTER, INT | BITS(32 | 64)                            /* an array, and an offset into it */
#define PRODUCT ENUMERANT, ENUMERANT, ENUMERANT, BOOL | CONSTANT, I32 /* M, K, layout, transpose, stride */

static const Pattern signatures[][15] = {
    {OpCooperativeVectorLoadNV, VECTOR, PLACE},
    {OpCooperativeVectorStoreNV, PLACE, VECTOR},
    {OpCooperativeVectorMatrixMulNV, VECTOR, VECTOR, ENUMERANT, PLACE, ENUMERANT, PRODUCT},
    {OpCooperativeVectorMatrixMulAddNV, VECTOR, VECTOR, ENUMERANT, PLACE, ENUMERANT, PLACE, ENUMERANT, PRODUCT},
    {OpCooperativeVectorOuterProductAccumulateNV, PLACE, VECTOR, VECTOR, ENUMERANT, ENUMERANT, I32},
    {OpCooperativeVectorReduceSumAccumulateNV, PLACE, VECTOR},
};

static void check_array_pointer(Validator *v, uint32_t word) {
  const Shape *pointer = operand_type(v, word), *array = pointer->element;
  EXPECT_STORAGE(v, word, NULL, StorageClassWorkgroup, StorageClassCrossWorkgroup, StorageClassStorageBuffer,
                 StorageClassPhysicalStorageBuffer);
  require_operand(v, word,
                  pointer->opcode == OpTypeUntypedPointerKHR ||
                      (array->form & FORM_ANY_ARRAY && val_type_fits(v, array->element, NUMBERS)),
                  "a pointer to an array of numeric scalars or vectors");
}

static void check_product(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *input = operand_type(v, 3);
  bool adds = inst->opcode == OpCooperativeVectorMatrixMulAddNV;
  uint64_t interpretation, m = 0, k = 0;
  require_operand(v, 1, shape_is_int32(result->element) || val_type_fits(v, result->element, FLOAT | BITS(16 | 32)),
                  "a vector of 32-bit integers, or of 16- or 32-bit floats");
  check_array_pointer(v, 5);
  if (adds) check_array_pointer(v, 8);
  val_constant(v, inst->words[adds ? 11 : 8], &m);
  val_constant(v, inst->words[adds ? 12 : 9], &k);
  require_operand(v, 1, counts_agree(result->count, m), "a vector of M components");
  if (!val_constant(v, inst->words[4], &interpretation)) return;
  if (interpretation == ComponentTypeSignedInt8PackedNV || interpretation == ComponentTypeUnsignedInt8PackedNV)
    require_operand(v, 3, !input->count || (uint64_t)input->count * 4 >= k, "a vector with room for K packed values");
  else
    require_operand(v, 3, counts_agree(input->count, k), "a vector of K components");
}

bool val_check_cooperative_vector(Validator *v, const Inst *inst) {
  if (!LISTED_SIGNATURE(v, signatures)) return false;
  if (inst->opcode == OpCooperativeVectorMatrixMulNV || inst->opcode == OpCooperativeVectorMatrixMulAddNV) {
    check_product(v, inst);
    return true;
  }
  check_array_pointer(v, inst->type ? 3 : 1);
  if (inst->opcode == OpCooperativeVectorOuterProductAccumulateNV)
    require_operand(v, 4, operand_type(v, 4)->element == operand_type(v, 3)->element,
                    "a vector with the component type of A");
  return true;
}
