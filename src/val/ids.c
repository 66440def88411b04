/* Which operands may name what is not an earlier value: a type, a label, a function, or an id defined later. */
#include "val/core.h"

typedef struct OperandPlace {
  uint16_t opcode, word;
} OperandPlace;

static const OperandPlace type_operands[] = {
    {OpFunction, 4},
    {OpCooperativeMatrixLengthKHR, 3},
    {OpCooperativeMatrixLengthNV, 3},
    {OpUntypedVariableKHR, 4},
    {OpUntypedAccessChainKHR, 3},
    {OpUntypedInBoundsAccessChainKHR, 3},
    {OpUntypedPtrAccessChainKHR, 3},
    {OpUntypedInBoundsPtrAccessChainKHR, 3},
    {OpUntypedArrayLengthKHR, 3},
    {OpUntypedImageTexelPointerEXT, 3},
    {OpUntypedVariableLengthArrayINTEL, 3},
    {OpConstantSizeOfEXT, 3},
    {OpAbortKHR, 1},
    {OpSizeOf, 3},
    {OpAsmINTEL, 3},
};

static const uint16_t function_users[] = {
    OpFunctionCall,
    OpEnqueueKernel,
    OpGetKernelNDrangeSubGroupCount,
    OpGetKernelNDrangeMaxSubGroupSize,
    OpGetKernelWorkGroupSize,
    OpGetKernelPreferredWorkGroupSizeMultiple,
    OpGetKernelLocalSizeForSubgroupCount,
    OpGetKernelMaxNumSubgroups,
    OpCooperativeMatrixPerElementOpEXT,
    OpCooperativeMatrixReduceEXT,
    OpCooperativeMatrixLoadTensorNV,
    OpConstantFunctionPointerINTEL,
    OpTaskSequenceCreateALTERA,
    OpConditionalCopyObjectINTEL,
};

static bool takes_type(const Inst *inst, uint32_t word) {
  uint32_t opcode = inst->opcode;
  if (opcode == OpSpecConstantOp) {
    opcode = inst->words[3];
    word--;
  }
  for (size_t i = 0; i < COUNT_OF(type_operands); i++)
    if (type_operands[i].opcode == opcode) return type_operands[i].word == word;
  return opcode == OpConditionalCopyObjectINTEL;
}

static bool takes_function(const Inst *inst, uint32_t word) {
  if (inst->opcode == OpFunctionCall) return word == 3;
  for (size_t i = 0; i < COUNT_OF(function_users); i++)
    if (function_users[i] == inst->opcode) return true;
  return false;
}

static bool takes_label(const Inst *inst, uint32_t word) {
  switch (inst->opcode) {
    case OpBranch:
    case OpSelectionMerge:
    case OpLoopMerge: return true;
    case OpBranchConditional:
    case OpSwitch: return word > 1;
    case OpPhi: return word % 2 == 0;
    default: return false;
  }
}

static bool auxiliary_may_look_forward(const Inst *inst, uint32_t word) {
  if (inst->opcode == OpExtInstWithForwardRefsKHR) return true;
  if (set_is_non_semantic(inst->set)) return false;
  bool is_old = inst->set == SET_DEBUG_INFO;
  return (ext_number(inst) == OpenClDebugFunction && word == 14) ||
         (ext_number(inst) == OpenClDebugTypeComposite && word >= (is_old ? 13 : 14));
}

COLD static _Noreturn void fail_on_order(Validator *v, uint32_t id) {
  val_fail(val_about(v, SPRY_TOPIC_ID), v->inst, NULL, "%s is %s", val_name(v, id),
           val_def(v, id)->id ? "used before its definition" : "never defined");
}

void val_check_special_use(Validator *v, const Inst *inst, uint32_t word) {
  uint32_t id = inst->words[word];
  const Inst *def = val_def(v, id);
  if (def->opcode == OpLabel && takes_label(inst, word)) return;
  if (!def->id) fail_on_order(v, id);
  if (set_is_auxiliary(inst->set)) {
    if (!auxiliary_may_look_forward(inst, word)) fail_on_order(v, id);
    return;
  }

  if (def->opcode == OpFunction && takes_function(inst, word)) return;
  if (takes_label(inst, word)) val_fail(val_about(v, SPRY_TOPIC_ID), inst, NULL, "%s is not a label", val_name(v, id));
  if (def >= inst && inst->opcode != OpPhi) fail_on_order(v, id);
  val_require(v, !set_is_auxiliary(def->set) || def->opcode == OpExtInstImport, NULL,
              "%s is a non-semantic instruction, which only others of its kind may use", val_name(v, id));
  switch (def->opcode) {
    case OpAliasDomainDeclINTEL:
    case OpAliasScopeDeclINTEL:
    case OpAliasScopeListDeclINTEL:
    case OpConstantStringAMDX:
    case OpSpecConstantStringAMDX: return;
    default: break;
  }
  if (def->opcode == OpAsmTargetINTEL && inst->opcode == OpAsmINTEL) return;
  if (opcode_is_type(def->opcode) && takes_type(inst, word)) return;
  /* What remains is a phi's later value, or a value whose own error has been reported. */
  val_require(v, def->type && def->opcode != OpFunction, NULL, "%s must be a value, but %s is the result of %s",
              val_operand_name(v, inst, word), val_name(v, id), opcode_name(def->opcode));
}

static bool may_look_forward(const Validator *v, const Inst *inst, uint32_t word) {
  switch (inst->opcode) {
    case OpSource:
    case OpAliasDomainDeclINTEL:
    case OpAliasScopeDeclINTEL:
    case OpAliasScopeListDeclINTEL: return false;
    case OpGroupDecorate:
    case OpGroupMemberDecorate: return word > 1;
    case OpGraphEntryPointARM: return word == 1;
    case OpTypeStructContinuedINTEL: break;
    default:
      if (!opcode_is_type(inst->opcode)) return true;
  }
  return val_type(v, inst->words[word])->form == FORM_POINTER && inst->words[word] != inst->id;
}

/* For instructions that describe ids rather than use values: types, and all before them. */
void val_check_references(Validator *v, const Inst *inst) {
  const uint8_t *kinds = index_kinds(&v->index, inst);
  const Facts *own = val_facts_of(v, inst);
  /* These name one id; what follows is a long string. */
  uint32_t count =
      inst->opcode == OpName || inst->opcode == OpMemberName || inst->opcode == OpString ? 2 : inst->word_count;
  if (inst->opcode == OpSource || inst->opcode == OpSourceContinued) count = MIN(count, 4);
  for (uint32_t word = 1; word < count; word++) {
    if (kind_is_use(kinds[word])) {
      const Facts *used = val_facts(v, inst->words[word]);
      /* An entry point is still one without that variable. */
      if (UNLIKELY(used < v->facts) && inst->opcode == OpEntryPoint && word > 2)
        val_report(val_about(v, SPRY_TOPIC_ID), inst, NULL, "%s is never defined", val_name(v, inst->words[word]));
      else if (used < v->facts || (used >= own && !may_look_forward(v, inst, word)))
        fail_on_order(v, inst->words[word]);
    } else if (kind_is_enum(kinds[word])) {
      val_check_enumerant(v, inst, word, kinds[word]);
    }
  }
  if (inst->opcode == OpMemberName) {
    const Inst *type = val_def(v, inst->words[1]);
    if (type->opcode != OpTypeStruct) {
      val_report(v, inst, NULL, "%s is not a struct type", val_name(v, type->id));
    } else if (inst->words[2] >= type->word_count - 2u && !val_has(v, CapabilityLongCompositesINTEL)) {
      val_report(v, inst, NULL, "%s has no member %u", val_name(v, type->id), inst->words[2]);
    }
  } else if (inst->opcode == OpSource || inst->opcode == OpLine) {
    uint32_t file = inst_word(inst, inst->opcode == OpLine ? 1 : 3);
    if (file && val_def(v, file)->opcode != OpString)
      val_report(v, inst, NULL, "the file %s is not an OpString", val_name(v, file));
  }
}
