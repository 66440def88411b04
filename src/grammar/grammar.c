#include "grammar/grammar.h"

#include "grammar/texel_access.h"

const GrammarEntry *grammar_search(uint32_t table, uint32_t value) {
  const GrammarEntry *entries = &grammar_entries[grammar_tables[table].first];
  uint32_t low = 0, high = grammar_tables[table].count;
  /* A small value is mostly one gap before its own place. */
  if (value - 1 < high && entries[value - 1].value == value) return &entries[value - 1];
  while (low < high) {
    uint32_t middle = (low + high) / 2;
    if (entries[middle].value == value) return &entries[middle];
    if (entries[middle].value < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return NULL;
}

const GrammarEntry *grammar_find_name(uint32_t table, const char *name, size_t length) {
  char padded[8] = {0};
  return grammar_find_padded_name(table, length < sizeof padded ? memcpy(padded, name, length) : name, length);
}

const GrammarGenerator *grammar_generator(uint32_t id) {
  for (size_t i = 0; i < GRAMMAR_GENERATOR_COUNT; i++)
    if (grammar_generators[i].id == id) return &grammar_generators[i];
  return NULL;
}

const char *grammar_name(uint32_t table, uint32_t value) {
  const GrammarEntry *entry = grammar_find(table, value);
  return entry ? entry_name(entry) : "unknown";
}

ExtSet grammar_set_from_import(const char *name) {
  for (int set = SET_NONE + 1; set < SET_COUNT; set++) {
    const char *import = grammar_table_name(grammar_set_table((ExtSet)set));
    size_t length = strlen(import);
    bool takes_any_suffix = import[length - 1] == '.';
    if (strncmp(name, import, length + !takes_any_suffix) == 0) return (ExtSet)set;
  }
  return SET_NONE;
}

bool opcode_is_terminator(uint32_t opcode) {
  switch (opcode) {
    case OpBranch:
    case OpBranchConditional:
    case OpSwitch:
    case OpKill:
    case OpReturn:
    case OpReturnValue:
    case OpUnreachable:
    case OpTerminateInvocation:
    case OpIgnoreIntersectionKHR:
    case OpTerminateRayKHR:
    case OpEmitMeshTasksEXT:
    case OpAbortKHR: return true;
    default: return false;
  }
}

bool opcode_takes_derivatives(uint32_t opcode) {
  return opcode_has_implicit_lod(opcode) || opcode == OpImageQueryLod || opcode_class_of(opcode) == CLASS_DERIVATIVE;
}

bool opcode_allowed_in_spec_constant(uint32_t opcode) {
  static const uint16_t allowed[] = {
      OpSConvert,
      OpUConvert,
      OpFConvert,
      OpSNegate,
      OpNot,
      OpIAdd,
      OpISub,
      OpIMul,
      OpUDiv,
      OpSDiv,
      OpUMod,
      OpSRem,
      OpSMod,
      OpShiftRightLogical,
      OpShiftRightArithmetic,
      OpShiftLeftLogical,
      OpBitwiseOr,
      OpBitwiseXor,
      OpBitwiseAnd,
      OpVectorShuffle,
      OpCompositeExtract,
      OpCompositeInsert,
      OpLogicalOr,
      OpLogicalAnd,
      OpLogicalNot,
      OpLogicalEqual,
      OpLogicalNotEqual,
      OpSelect,
      OpIEqual,
      OpINotEqual,
      OpULessThan,
      OpSLessThan,
      OpUGreaterThan,
      OpSGreaterThan,
      OpULessThanEqual,
      OpSLessThanEqual,
      OpUGreaterThanEqual,
      OpSGreaterThanEqual,
      OpQuantizeToF16,
      OpConvertFToS,
      OpConvertSToF,
      OpConvertFToU,
      OpConvertUToF,
      OpConvertPtrToU,
      OpConvertUToPtr,
      OpGenericCastToPtr,
      OpPtrCastToGeneric,
      OpBitcast,
      OpFNegate,
      OpFAdd,
      OpFSub,
      OpFMul,
      OpFDiv,
      OpFRem,
      OpFMod,
      OpAccessChain,
      OpInBoundsAccessChain,
      OpPtrAccessChain,
      OpInBoundsPtrAccessChain,
      OpUntypedAccessChainKHR,
      OpUntypedInBoundsAccessChainKHR,
      OpUntypedPtrAccessChainKHR,
      OpUntypedInBoundsPtrAccessChainKHR,
      OpCooperativeMatrixLengthNV,
      OpCooperativeMatrixLengthKHR,
  };
  for (size_t i = 0; i < COUNT_OF(allowed); i++)
    if (allowed[i] == opcode) return true;
  return false;
}

bool opcode_repacks_invocations(uint32_t opcode) {
  static const uint16_t repacking[] = {
      OpTraceRayKHR,
      OpTraceRayMotionNV,
      OpReportIntersectionKHR,
      OpExecuteCallableKHR,
      OpReorderThreadWithHintNV,
      OpReorderThreadWithHitObjectNV,
      OpReorderThreadWithHintEXT,
      OpReorderThreadWithHitObjectEXT,
      OpHitObjectTraceRayEXT,
      OpHitObjectTraceRayMotionEXT,
      OpHitObjectReorderExecuteShaderEXT,
      OpHitObjectTraceReorderExecuteEXT,
      OpHitObjectTraceMotionReorderExecuteEXT,
  };
  for (size_t i = 0; i < COUNT_OF(repacking); i++)
    if (repacking[i] == opcode) return true;
  return false;
}
