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

/* The first and the last bytes of a name. They cover it if it has no more than 16. */
typedef struct Ends {
  uint64_t head, tail;
} Ends;

static inline Ends load_ends(const char *name, size_t length, size_t size) {
  Ends ends = {0, 0};
  memcpy(&ends.head, name, size);
  memcpy(&ends.tail, name + length - size, size);
  return ends;
}

static inline const GrammarEntry *find_by_ends(uint32_t table, const char *name, size_t length, size_t size) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15u;
  Ends ends = load_ends(name, length, size);
  /* gen/grammar.py fills the table with the same function. */
  for (uint64_t at = ((ends.head + table) * golden_ratio ^ (ends.tail + length)) * golden_ratio >> 51;; at++) {
    const GrammarName *slot = &grammar_names[at % GRAMMAR_NAME_SLOTS];
    if (!slot->entry) return NULL;
    if (slot->table != table || slot->length != length) continue;
    Ends other = load_ends(grammar_strings + slot->name, length, size);
    bool is_equal = ends.head == other.head && ends.tail == other.tail;
    for (size_t middle = 8; size == 8 && middle + 8 < length; middle += 8)
      is_equal &= memcmp(grammar_strings + slot->name + middle, name + middle, 8) == 0;
    if (is_equal) return &grammar_entries[slot->entry];
  }
}

const GrammarEntry *grammar_find_name(uint32_t table, const char *name, size_t length) {
  if (length >= 8) return find_by_ends(table, name, length, 8);
  if (length >= 4) return find_by_ends(table, name, length, 4);
  if (length >= 2) return find_by_ends(table, name, length, 2);
  return length ? find_by_ends(table, name, length, 1) : NULL;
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
