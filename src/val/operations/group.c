/* Group, subgroup and non-uniform instructions. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define SCOPE EXECUTION_SCOPE
#define BALLOT (VECTOR_OF(4) | OF_UINT)
#define REDUCTION(pattern) (pattern), SCOPE, ANYTHING, SAME
#define SHAPE_2D I32 | CONSTANT, I32 | CONSTANT, I32 | CONSTANT, I32 | CONSTANT
#define PLACE_2D INT, INT, INT, VECTOR_OF(2) | OF_INT

static const Pattern signatures[][11] = {
    {OpGroupNonUniformElect, BOOL, SCOPE},
    {OpGroupNonUniformAll, BOOL, SCOPE, BOOL},
    {OpGroupNonUniformAny, BOOL, SCOPE, BOOL},
    {OpGroupNonUniformAllEqual, BOOL, SCOPE, VALUES},
    {OpGroupNonUniformBroadcast, VALUES, SCOPE, SAME, UINT},
    {OpGroupNonUniformBroadcastFirst, VALUES, SCOPE, SAME},
    {OpGroupNonUniformBallot, BALLOT, SCOPE, BOOL},
    {OpGroupNonUniformInverseBallot, BOOL, SCOPE, BALLOT},
    {OpGroupNonUniformBallotBitExtract, BOOL, SCOPE, BALLOT, UINT},
    {OpGroupNonUniformBallotBitCount, UINT, SCOPE, ANYTHING, BALLOT},
    {OpGroupNonUniformBallotFindLSB, UINT, SCOPE, BALLOT},
    {OpGroupNonUniformBallotFindMSB, UINT, SCOPE, BALLOT},
    {OpGroupNonUniformShuffle, VALUES, SCOPE, SAME, UINT},
    {OpGroupNonUniformShuffleXor, VALUES, SCOPE, SAME, UINT},
    {OpGroupNonUniformShuffleUp, VALUES, SCOPE, SAME, UINT},
    {OpGroupNonUniformShuffleDown, VALUES, SCOPE, SAME, UINT},
    {OpGroupNonUniformIAdd, REDUCTION(INTS)},
    {OpGroupNonUniformFAdd, REDUCTION(FLOATS)},
    {OpGroupNonUniformIMul, REDUCTION(INTS)},
    {OpGroupNonUniformFMul, REDUCTION(FLOATS)},
    {OpGroupNonUniformSMin, REDUCTION(INTS)},
    {OpGroupNonUniformUMin, REDUCTION(UINTS)},
    {OpGroupNonUniformFMin, REDUCTION(FLOATS)},
    {OpGroupNonUniformSMax, REDUCTION(INTS)},
    {OpGroupNonUniformUMax, REDUCTION(UINTS)},
    {OpGroupNonUniformFMax, REDUCTION(FLOATS)},
    {OpGroupNonUniformBitwiseAnd, REDUCTION(INTS)},
    {OpGroupNonUniformBitwiseOr, REDUCTION(INTS)},
    {OpGroupNonUniformBitwiseXor, REDUCTION(INTS)},
    {OpGroupNonUniformLogicalAnd, REDUCTION(BOOLS)},
    {OpGroupNonUniformLogicalOr, REDUCTION(BOOLS)},
    {OpGroupNonUniformLogicalXor, REDUCTION(BOOLS)},
    {OpGroupNonUniformQuadBroadcast, VALUES, SCOPE, SAME, UINT},
    {OpGroupNonUniformQuadSwap, VALUES, SCOPE, SAME, UINT | CONSTANT},
    {OpGroupNonUniformRotateKHR, VALUES, SCOPE, SAME, UINT, UINT | CONSTANT},
    {OpGroupNonUniformQuadAllKHR, BOOL, BOOL},
    {OpGroupNonUniformQuadAnyKHR, BOOL, BOOL},
    {OpGroupNonUniformPartitionEXT, I32_VECTOR(4), VALUES},

    {OpGroupAsyncCopy, TYPE(OpTypeEvent), SCOPE, INTO(Workgroup) | INTO(CrossWorkgroup) | NUMBERS, POINTER, SIZE_T,
     SIZE_T, TYPE(OpTypeEvent)},
    {OpUntypedGroupAsyncCopyKHR, TYPE(OpTypeEvent), SCOPE, INTO(Workgroup) | INTO(CrossWorkgroup), POINTER, INT, SIZE_T,
     SIZE_T, TYPE(OpTypeEvent)},
    {OpGroupWaitEvents, SCOPE, I32, POINTER | TYPE(OpTypeEvent)},
    {OpGroupAll, BOOL, SCOPE, BOOL},
    {OpGroupAny, BOOL, SCOPE, BOOL},
    {OpGroupBroadcast, VALUES, SCOPE, SAME, INTS},
    {OpGroupIAdd, REDUCTION(INTS)},
    {OpGroupFAdd, REDUCTION(FLOATS)},
    {OpGroupFMin, REDUCTION(FLOATS)},
    {OpGroupUMin, REDUCTION(INTS)},
    {OpGroupSMin, REDUCTION(INTS)},
    {OpGroupFMax, REDUCTION(FLOATS)},
    {OpGroupUMax, REDUCTION(INTS)},
    {OpGroupSMax, REDUCTION(INTS)},
    {OpGroupIMulKHR, REDUCTION(INTS)},
    {OpGroupFMulKHR, REDUCTION(FLOATS)},
    {OpGroupBitwiseAndKHR, REDUCTION(INTS)},
    {OpGroupBitwiseOrKHR, REDUCTION(INTS)},
    {OpGroupBitwiseXorKHR, REDUCTION(INTS)},
    {OpGroupLogicalAndKHR, REDUCTION(BOOLS)},
    {OpGroupLogicalOrKHR, REDUCTION(BOOLS)},
    {OpGroupLogicalXorKHR, REDUCTION(BOOLS)},
    {OpGroupIAddNonUniformAMD, INTS, SCOPE, ANYTHING, INTS | SAME_SIZE},
    {OpGroupFAddNonUniformAMD, REDUCTION(FLOATS)},
    {OpGroupFMinNonUniformAMD, REDUCTION(FLOATS)},
    {OpGroupUMinNonUniformAMD, INTS, SCOPE, ANYTHING, INTS | SAME_SIZE},
    {OpGroupSMinNonUniformAMD, INTS, SCOPE, ANYTHING, INTS | SAME_SIZE},
    {OpGroupFMaxNonUniformAMD, REDUCTION(FLOATS)},
    {OpGroupUMaxNonUniformAMD, INTS, SCOPE, ANYTHING, INTS | SAME_SIZE},
    {OpGroupSMaxNonUniformAMD, INTS, SCOPE, ANYTHING, INTS | SAME_SIZE},

    {OpSubgroupBallotKHR, I32_VECTOR(4), BOOL},
    {OpSubgroupFirstInvocationKHR, VALUES, SAME},
    {OpSubgroupReadInvocationKHR, VALUES, SAME, INT},
    {OpSubgroupAllKHR, BOOL, BOOL},
    {OpSubgroupAnyKHR, BOOL, BOOL},
    {OpSubgroupAllEqualKHR, BOOL, VALUES},
    {OpSubgroupShuffleINTEL, VALUES, SAME, I32},
    {OpSubgroupShuffleDownINTEL, VALUES, SAME, SAME, I32},
    {OpSubgroupShuffleUpINTEL, VALUES, SAME, SAME, I32},
    {OpSubgroupShuffleXorINTEL, VALUES, SAME, I32},
    {OpSubgroupBlockReadINTEL, NUMBERS, POINTER | NUMBER | SAME_COMPONENT},
    {OpSubgroupBlockWriteINTEL, POINTER | NUMBER, NUMBERS},
    {OpSubgroupBlockPrefetchINTEL, INTO(CrossWorkgroup) | INT, U32 | CONSTANT},
    {OpSubgroup2DBlockLoadINTEL, SHAPE_2D, INTO(CrossWorkgroup), PLACE_2D, INTO(Function)},
    {OpSubgroup2DBlockLoadTransformINTEL, SHAPE_2D, INTO(CrossWorkgroup), PLACE_2D, INTO(Function)},
    {OpSubgroup2DBlockLoadTransposeINTEL, SHAPE_2D, INTO(CrossWorkgroup), PLACE_2D, INTO(Function)},
    {OpSubgroup2DBlockPrefetchINTEL, SHAPE_2D, INTO(CrossWorkgroup), PLACE_2D},
    {OpSubgroup2DBlockStoreINTEL, SHAPE_2D, INTO(Function), INTO(CrossWorkgroup), PLACE_2D},
    {OpSubgroupMatrixMultiplyAccumulateINTEL, NUMBERS, I32 | CONSTANT, NUMBERS, NUMBERS, NUMBERS},
};

/* The last operand is a cluster size or, for a partitioned operation, a ballot. */
static void check_reduction(Validator *v, const Inst *inst) {
  uint32_t operation = inst->words[4];
  bool partitioned = operation >= GroupOperationPartitionedReduceEXT;
  const char *name = partitioned ? "the ballot" : "ClusterSize";
  val_require(v, inst->word_count > 6 || operation < GroupOperationClusteredReduce, NULL,
              "%s: the %s operation needs %s as a last operand", opcode_name(inst->opcode),
              grammar_name(KindGroupOperation, operation), name);
  val_expect_named(v, 6, partitioned ? VECTOR_OF(4) | OF_INT : UINT | CONSTANT, name);
}

static void check_async_copy(Validator *v) {
  const Shape *destination = operand_type(v, 4), *source = operand_type(v, 5);
  val_expect(v, 5, destination->storage == StorageClassWorkgroup ? INTO(CrossWorkgroup) : INTO(Workgroup));
  require_operand(v, 5, v->inst->opcode != OpGroupAsyncCopy || source->element == destination->element,
                  "a pointer to the type that Destination points to");
}

bool val_check_group(Validator *v, const Inst *inst) {
  if (!LISTED_SIGNATURE(v, signatures)) return false;
  uint64_t value;
  switch (inst->opcode) {
    case OpGroupNonUniformBroadcast:
    case OpGroupNonUniformQuadBroadcast:
      require_operand(v, 5, v->version >= 0x15 || val_is_constant(v, inst->words[5]), "a constant before SPIR-V 1.5");
      break;
    case OpGroupNonUniformBallotBitCount:
      val_require(v, !v->vulkan || inst->words[4] <= GroupOperationExclusiveScan,
                  STANDALONE("OpGroupNonUniformBallotBitCount-04685"),
                  "in Vulkan, the operation of a bit count must be Reduce, InclusiveScan or ExclusiveScan");
      break;
    case OpGroupNonUniformRotateKHR:
      val_require(v, !val_constant(v, inst_word(inst, 6), &value) || is_power_of_two(value), NULL,
                  "ClusterSize must be a power of two");
      break;
    case OpGroupBroadcast: require_operand(v, 5, operand_type(v, 5)->count <= 3, "of at most 3 components"); break;
    case OpGroupAsyncCopy:
    case OpUntypedGroupAsyncCopyKHR: check_async_copy(v); break;
    default:
      if (inst->opcode >= OpGroupNonUniformIAdd && inst->opcode <= OpGroupNonUniformLogicalXor)
        check_reduction(v, inst);
  }
  return true;
}
