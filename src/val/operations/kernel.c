/* Instructions that only kernels have: pipes, device-side enqueue, and vendors' additions. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define PIPE TYPE(OpTypePipe)
#define RESERVATION TYPE(OpTypeReserveId)
#define PACKET I32, I32 /* its size and alignment */
#define EVENT TYPE(OpTypeDeviceEvent)
#define EVENTS I32, POINTER | EVENT, POINTER | EVENT /* how many to wait for, which, and the one returned */
#define INVOKE ANYTHING, POINTER, I32, I32           /* a function, its argument, and that one's size and alignment */
#define SEQUENCE TYPE(OpTypeTaskSequenceALTERA)

static const Pattern reading_signatures[][8] = {
    {OpReadPipe, I32, PIPE, INTO(Generic), PACKET},
    {OpReservedReadPipe, I32, PIPE, RESERVATION, I32, INTO(Generic), PACKET},
    {OpReserveReadPipePackets, RESERVATION, PIPE, I32, PACKET},
    {OpCommitReadPipe, PIPE, RESERVATION, PACKET},
    {OpGroupReserveReadPipePackets, RESERVATION, EXECUTION_SCOPE, PIPE, I32, PACKET},
    {OpGroupCommitReadPipe, EXECUTION_SCOPE, PIPE, RESERVATION, PACKET},
    {OpReadPipeBlockingALTERA, PIPE, INTO(Generic), PACKET},
};

static const Pattern writing_signatures[][8] = {
    {OpWritePipe, I32, PIPE, INTO(Generic), PACKET},
    {OpReservedWritePipe, I32, PIPE, RESERVATION, I32, INTO(Generic), PACKET},
    {OpReserveWritePipePackets, RESERVATION, PIPE, I32, PACKET},
    {OpCommitWritePipe, PIPE, RESERVATION, PACKET},
    {OpGroupReserveWritePipePackets, RESERVATION, EXECUTION_SCOPE, PIPE, I32, PACKET},
    {OpGroupCommitWritePipe, EXECUTION_SCOPE, PIPE, RESERVATION, PACKET},
    {OpWritePipeBlockingALTERA, PIPE, INTO(Generic), PACKET},
};

static const Pattern invoking_signatures[][12] = {
    {OpEnqueueKernel, I32, TYPE(OpTypeQueue), INT, ANYTHING, EVENTS, INVOKE},
    {OpGetKernelNDrangeSubGroupCount, I32, ANYTHING, INVOKE},
    {OpGetKernelNDrangeMaxSubGroupSize, I32, ANYTHING, INVOKE},
    {OpGetKernelWorkGroupSize, I32, INVOKE},
    {OpGetKernelPreferredWorkGroupSizeMultiple, I32, INVOKE},
    {OpGetKernelLocalSizeForSubgroupCount, I32, I32, INVOKE},
    {OpGetKernelMaxNumSubgroups, I32, INVOKE},
};

static const Pattern signatures[][6] = {
    {OpIsValidReserveId, BOOL, RESERVATION},
    {OpGetNumPipePackets, I32, PIPE, PACKET},
    {OpGetMaxPipePackets, I32, PIPE, PACKET},
    {OpConstantPipeStorage, TYPE(OpTypePipeStorage)},
    {OpCreatePipeFromPipeStorage, PIPE, TYPE(OpTypePipeStorage)},

    {OpEnqueueMarker, I32, TYPE(OpTypeQueue), EVENTS},
    {OpRetainEvent, EVENT},
    {OpReleaseEvent, EVENT},
    {OpCreateUserEvent, EVENT},
    {OpIsValidEvent, BOOL, EVENT},
    {OpSetUserEventStatus, EVENT, I32},
    {OpCaptureEventProfilingInfo, EVENT, INT, INTO(CrossWorkgroup)},
    {OpGetDefaultQueue, TYPE(OpTypeQueue)},
    {OpBuildNDRange, FORM_STRUCT, ANYTHING, SAME | AS_FIRST, SAME | AS_FIRST},

    {OpUntypedPrefetchKHR, INTO(CrossWorkgroup), INT, INT | CONSTANT, INT | CONSTANT | PRESENT,
     INT | CONSTANT | PRESENT},
    {OpVariableLengthArrayINTEL, INTO(Function), INT},
    {OpUntypedVariableLengthArrayINTEL, INTO(Function), ANYTHING, INT},
    {OpSaveMemoryINTEL, INTO(Function)},
    {OpRestoreMemoryINTEL, INTO(Function)},
    {OpPredicatedLoadINTEL, NUMBERS, POINTER, BOOL, SAME},
    {OpPredicatedStoreINTEL, POINTER, NUMBERS, BOOL},
    {OpMaskedGatherINTEL, FORM_VECTOR, FORM_VECTOR | SAME_COUNT, ANYTHING, BOOLS | SAME_COUNT},
    {OpMaskedScatterINTEL, FORM_VECTOR, FORM_VECTOR | SAME_COUNT | AS_FIRST, ANYTHING, BOOLS | SAME_COUNT | AS_FIRST},
    {OpConstantFunctionPointerINTEL, POINTER},
    {OpFPGARegALTERA, ANYTHING, SAME},
    {OpTaskSequenceCreateALTERA, SEQUENCE},
    {OpTaskSequenceAsyncALTERA, SEQUENCE},
    {OpTaskSequenceGetALTERA, ANYTHING, SEQUENCE},
    {OpTaskSequenceReleaseALTERA, SEQUENCE},
};

/* The signature has made sure that there is a pipe. */
static uint32_t pipe_access(const Validator *v, uint32_t *word) {
  for (*word = v->inst->type ? 3 : 1; operand_type(v, *word)->opcode != OpTypePipe;) ++*word;
  return operand_type(v, *word)->inst->words[2];
}

const Shape *val_function_operand(Validator *v, uint32_t word) {
  const Inst *function = val_def(v, inst_word(v->inst, word));
  require_operand(v, word, function->opcode == OpFunction, "a function");
  return val_type(v, function->words[4]);
}

static void check_invoked(Validator *v, uint32_t word) {
  const Shape *type = val_function_operand(v, word);
  val_expect_type(v, type->element, FORM_VOID, "the return type of Invoke");
  val_expect_type(v, parameter_type(v, type, 0), POINTER, "the first parameter of Invoke");
  if (v->inst->opcode != OpEnqueueKernel) return;
  uint32_t sizes = v->inst->word_count - (word + 4);
  val_require(v, sizes == type->count - 1, NULL, "Invoke has %u Workgroup parameters, but %u local sizes are given",
              type->count - 1, sizes);
  for (uint32_t i = 1; i < type->count; i++) {
    val_expect_type(v, parameter_type(v, type, i), INTO(Workgroup), "each later parameter of Invoke");
    val_expect(v, word + 3 + i, INT);
  }
}

static void check_range(Validator *v) {
  const Shape *result = result_type(v), *size = operand_type(v, 3);
  require_operand(v, 1, result->count == 4, "a struct of four members");
  val_expect_type(v, val_member(v, result, 0), I32, "the first member of Result Type");
  for (uint32_t i = 1; i < 4; i++)
    val_expect_type(v, val_member(v, result, i), ARRAY_OF(3) | SIZE_T, "each later member of Result Type");
  val_expect(v, 3, (size->form == FORM_ARRAY ? ARRAY_OF(size->count == 2 ? 2 : 3) : 0) | SIZE_T);
}

bool val_check_kernel(Validator *v, const Inst *inst) {
  uint32_t word, access;
  bool reads = LISTED_SIGNATURE(v, reading_signatures);
  if (reads || LISTED_SIGNATURE(v, writing_signatures)) {
    access = pipe_access(v, &word);
    require_operand(v, word, access == (reads ? AccessQualifierReadOnly : AccessQualifierWriteOnly),
                    reads ? "a ReadOnly pipe" : "a WriteOnly pipe");
    return true;
  }
  if (has_client(v) && LISTED_SIGNATURE(v, invoking_signatures)) {
    check_invoked(v, inst->opcode == OpEnqueueKernel ? 9 : inst->word_count - 4u);
    return true;
  }
  if (!LISTED_SIGNATURE(v, signatures)) return false;
  switch (inst->opcode) {
    case OpGetNumPipePackets:
    case OpGetMaxPipePackets:
      access = pipe_access(v, &word);
      require_operand(v, word, access != AccessQualifierReadWrite, "a ReadOnly or WriteOnly pipe");
      break;
    case OpConstantFunctionPointerINTEL: val_function_operand(v, 3); break;
    case OpBuildNDRange: check_range(v); break;
    default: break;
  }
  return true;
}
