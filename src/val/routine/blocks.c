/* The short way through a function's parameters and blocks. */
#include "val/interface.h"
#include "val/operations/families.h"
#include "val/routine/routine.h"

typedef struct BlockSkim {
  Validator *v;
  Lookup lookup;
  uint32_t block, prologue;
  Facts value; /* of any value in the block, but for its type */
  const Inst *inst;
  Facts *facts;
} BlockSkim;

/* Notes the use of a global variable, or of a value from an earlier block. Returns false for what is neither. */
NOINLINE static bool note_distant_use(Validator *v, const Inst *inst, Facts *used) {
  if (used->role == ROLE_GLOBAL && used->is_value) {
    scan_note_global_use(v, inst, used);
    return true;
  }
  if (used->role != ROLE_LOCAL || used->home < v->function->first_block) return false;
  scan_note_crossing(v, inst, used);
  return true;
}

/* The type of an operand that may be used here, or NULL. */
static ALWAYS_INLINE const Shape *operand_at(const BlockSkim *skim, uint32_t word) {
  Facts *used = facts_by_id(skim->lookup, skim->inst->words[word]);
  /* The prologue and the first block dominate all others. */
  if (used->home < skim->block && used->home - skim->prologue > 1 && !note_distant_use(skim->v, skim->inst, used))
    return NULL;
  return used->type;
}

static ALWAYS_INLINE const Shape *stated_result(const BlockSkim *skim) {
  return earlier_type(skim->lookup, skim->inst->type, skim->facts);
}

static ALWAYS_INLINE bool gives(const BlockSkim *skim, const Shape *type) {
  memcpy(skim->facts, &skim->value, sizeof(Facts));
  skim->facts->type = type;
  return true;
}

static ALWAYS_INLINE bool gives_nothing(const BlockSkim *skim) {
  *skim->facts = (Facts){skim->facts->type, 0, ROLE_LOCAL, false, skim->block};
  return true;
}

enum {
  FREELY_WRITTEN = 1 << StorageClassFunction | 1 << StorageClassPrivate | 1 << StorageClassWorkgroup |
                   1 << StorageClassStorageBuffer | 1 << StorageClassOutput,
  FREELY_READ = (FREELY_WRITTEN & ~(1 << StorageClassOutput)) | 1 << StorageClassInput | 1 << StorageClassUniform |
                1 << StorageClassPushConstant | 1 << StorageClassUniformConstant,
  /* Void, opaque types and runtime arrays have no null value. */
  HOLDS_MORE_THAN_DATA = HOLDS_NO_NULL | HOLDS_POINTER | HOLDS_TENSOR | HOLDS_OPAQUE,
};

static ALWAYS_INLINE bool take_load(const BlockSkim *skim) {
  const Shape *pointer = operand_at(skim, 3);
  if (!pointer || !is_in_storage(pointer, FREELY_READ) || skim->inst->word_count != 4) return false;
  const Shape *type = pointer->element;
  if (type->id != skim->inst->type) return false;
  if (type->holds & HOLDS_MORE_THAN_DATA &&
      (type->form != FORM_OTHER || !(type->holds & HOLDS_HANDLE) || val_has(skim->v, CapabilityDescriptorHeapEXT)))
    return false;
  return gives(skim, type);
}

static ALWAYS_INLINE bool take_store(const BlockSkim *skim) {
  const Shape *pointer = operand_at(skim, 1);
  return pointer && is_in_storage(pointer, FREELY_WRITTEN) && skim->inst->word_count == 3 &&
         operand_at(skim, 2) == pointer->element && !(pointer->element->holds & HOLDS_MORE_THAN_DATA) &&
         gives_nothing(skim);
}

/* The part that an index selects, or NULL. */
static ALWAYS_INLINE const Shape *indexed_part(const BlockSkim *skim, const Shape *type, uint32_t word) {
  const Shape *index = operand_at(skim, word);
  if (!index || index->opcode != OpTypeInt || index->width != 32) return NULL;
  const Inst *maker = skim->v->index.insts - 1 + skim->lookup.places[skim->inst->words[word]];
  if (type->form != FORM_STRUCT) {
    bool is_negative = maker->opcode == OpConstant && maker->words[3] >> 31;
    return type->form & (FORM_VECTOR | FORM_MATRIX | FORM_ANY_ARRAY) && !is_negative ? type->element : NULL;
  }
  if (maker->opcode != OpConstant || maker->words[3] >= type->count) return NULL;
  return skim->lookup.types[facts_by_id(skim->lookup, type->inst->words[2 + maker->words[3]])->slot];
}

static ALWAYS_INLINE bool take_access_chain(const BlockSkim *skim) {
  const Shape *result = stated_result(skim), *base = operand_at(skim, 3);
  uint32_t end = skim->inst->word_count;
  if (!result || !base || result->storage != base->storage || base->storage >= 32 || !base->element->id ||
      end - 4 > val_option(skim->v, SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES))
    return false;
  const Shape *type = base->element;
  for (uint32_t word = 4; word < end; word++)
    if (!(type = indexed_part(skim, type, word))) return false;
  return result->element == type && gives(skim, result);
}

static inline bool is_short_vector_of(const Shape *type, uint32_t scalars) {
  return (type->form == FORM_SCALAR || type->opcode == OpTypeVector) && type->scalar & scalars;
}

/* The result and two operands are all of one type. */
static ALWAYS_INLINE bool take_binary(const BlockSkim *skim, uint32_t scalars) {
  const Shape *type = operand_at(skim, 3);
  return type && type->id == skim->inst->type && is_short_vector_of(type, scalars) && operand_at(skim, 4) == type &&
         gives(skim, type);
}

static ALWAYS_INLINE bool take_comparison(const BlockSkim *skim, uint32_t scalars) {
  const Shape *result = stated_result(skim), *type = operand_at(skim, 3);
  return result && type && result->opcode == OpTypeBool && shape_is(type, FORM_SCALAR, scalars) &&
         operand_at(skim, 4) == type && gives(skim, result);
}

/* From one number to another, component by component. */
static ALWAYS_INLINE bool take_conversion(const BlockSkim *skim, uint32_t to, uint32_t from) {
  const Shape *result = stated_result(skim), *source = operand_at(skim, 3);
  return result && source && is_short_vector_of(result, to) && is_short_vector_of(source, from) &&
         result->count == source->count && result->width == source->width && gives(skim, result);
}

static ALWAYS_INLINE bool take_selection(const BlockSkim *skim) {
  const Shape *condition = operand_at(skim, 3), *type = operand_at(skim, 4);
  return condition && type && condition->opcode == OpTypeBool && type->form == FORM_SCALAR &&
         type->id == skim->inst->type && operand_at(skim, 5) == type && gives(skim, type);
}

static ALWAYS_INLINE bool take_scaling(const BlockSkim *skim) {
  const Shape *vector = operand_at(skim, 3);
  return vector && vector->id == skim->inst->type && shape_is(vector, FORM_VECTOR, SCALAR_FLOAT) &&
         operand_at(skim, 4) == vector->element && gives(skim, vector);
}

static ALWAYS_INLINE bool take_extraction(const BlockSkim *skim) {
  const Shape *whole = operand_at(skim, 3);
  return whole && whole->form & (FORM_VECTOR | FORM_MATRIX) && whole->scalar && skim->inst->word_count == 5 &&
         skim->inst->words[4] < whole->count && whole->element->id == skim->inst->type && gives(skim, whole->element);
}

static ALWAYS_INLINE bool take_construction(const BlockSkim *skim) {
  const Shape *result = stated_result(skim);
  uint32_t end = skim->inst->word_count;
  if (!result || !(result->form & (FORM_VECTOR | FORM_MATRIX)) || !result->scalar || result->count != end - 3 ||
      end < 5)
    return false;
  for (uint32_t word = 3; word < end; word++)
    if (operand_at(skim, word) != result->element) return false;
  return gives(skim, result);
}

static ALWAYS_INLINE bool take_shuffle(const BlockSkim *skim) {
  const Shape *result = stated_result(skim), *vector = operand_at(skim, 3);
  uint32_t end = skim->inst->word_count;
  if (!result || !vector || result->opcode != OpTypeVector || vector->opcode != OpTypeVector || !result->scalar ||
      vector->element != result->element || result->count != end - 5 || operand_at(skim, 4) != vector)
    return false;
  for (uint32_t word = 5; word < end; word++)
    if (skim->inst->words[word] / 2 >= vector->count) return false;
  return gives(skim, result);
}

/* An instruction of GLSL.std.450 whose result and operands are all of one type. */
static ALWAYS_INLINE bool take_float_function(const BlockSkim *skim) {
  const Inst *inst = skim->inst;
  if (inst->set != SET_GLSL || !val_glsl_keeps_float_type(inst->words[4])) return false;
  const Shape *type = operand_at(skim, 5);
  if (!type || type->id != inst->type || type->width != 32 || !is_short_vector_of(type, SCALAR_FLOAT)) return false;
  for (uint32_t word = 6; word < inst->word_count; word++)
    if (operand_at(skim, word) != type) return false;
  return gives(skim, type);
}

/* Instructions of these classes, variables apart, have no bearing on the layout. */
static const uint32_t ordinary_classes = 1u << CLASS_ARITHMETIC | 1u << CLASS_ATOMIC | 1u << CLASS_BARRIER |
                                         1u << CLASS_BIT | 1u << CLASS_COMPOSITE | 1u << CLASS_CONVERSION |
                                         1u << CLASS_DERIVATIVE | 1u << CLASS_IMAGE | 1u << CLASS_MEMORY |
                                         1u << CLASS_NON_UNIFORM | 1u << CLASS_RELATIONAL_AND_LOGICAL;

/* Any other operation on ids and numbers. Its rules are left to the second phase. */
static ALWAYS_INLINE bool take_operands_only(const BlockSkim *skim) {
  Validator *v = skim->v;
  const Inst *inst = skim->inst;
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  uint32_t first = 3;
  if (inst->opcode == OpFunctionCall && val_def(v, inst->words[3])->opcode == OpFunction)
    first = 4;
  else if (inst->set == SET_GLSL && inst->opcode == OpExtInst)
    first = 5;
  else if (!inst->type || !(ordinary_classes >> entry->opcode_class & 1) || is_variable(inst))
    return false;
  const Shape *result = stated_result(skim);
  if (!result || result->opcode == OpTypeFunction) return false;
  const uint8_t *kinds = index_kinds(&v->index, inst);
  for (uint32_t word = first; word < inst->word_count; word++)
    if (kinds[word] == KindIdRef ? !operand_at(skim, word) : kinds[word] != KindLiteralInteger) return false;
  scan_check_opcode(v, inst, entry);
  if (inst->opcode == OpFunctionCall) scan_note_call(v, inst);
  scan_defer(v, skim->facts);
  return gives(skim, result);
}

static inline bool is_label(const BlockSkim *skim, uint32_t word) {
  return (skim->v->index.insts - 1)[skim->lookup.places[skim->inst->words[word]]].opcode == OpLabel;
}

/* The rules on labels wait for the function's end in any case. */
static ALWAYS_INLINE bool is_plain_conditional(const BlockSkim *skim) {
  const Inst *inst = skim->inst;
  const Shape *condition = operand_at(skim, 1);
  return condition && condition->opcode == OpTypeBool && inst->word_count == 4 && inst->words[2] != inst->words[3] &&
         is_label(skim, 2) && is_label(skim, 3);
}

static ALWAYS_INLINE bool is_plain_selection_merge(const BlockSkim *skim, const Inst *end) {
  const Inst *inst = skim->inst;
  return inst->words[2] <= SelectionControlDontFlatten && is_label(skim, 1) && inst + 1 != end &&
         inst[1].opcode == OpBranchConditional;
}

static ALWAYS_INLINE bool is_plain_return(const BlockSkim *skim) {
  const Shape *type = skim->lookup.by_place[skim->lookup.places[skim->v->function->inst->id]].type;
  if (skim->inst->opcode == OpReturn) return type->form == FORM_VOID;
  return !(type->holds & HOLDS_MORE_THAN_DATA) && operand_at(skim, 1) == type;
}

static ALWAYS_INLINE bool take_local_variable(const BlockSkim *skim, Scan *scan) {
  Validator *v = skim->v;
  const Inst *inst = skim->inst;
  const Shape *pointer = stated_result(skim);
  if (!pointer || pointer->storage != StorageClassFunction || inst->words[3] != StorageClassFunction ||
      inst->word_count != 4 || scan->local_variables >= val_option(v, SPRY_OPTION_MAX_LOCAL_VARIABLES))
    return false;
  scan->local_variables++;
  if (!pointer->element->scalar || pointer->element->holds & v->storage_only ||
      val_decoration(v, inst->id, DecorationInvariant))
    scan_defer(v, skim->facts);
  return gives(skim, pointer);
}

static inline Facts value_in(uint32_t block) { return (Facts){NULL, block, ROLE_LOCAL, true, block}; }

typedef enum Routine {
  ROUTINE_NONE,
  ROUTINE_LOAD,
  ROUTINE_STORE,
  ROUTINE_CHAIN,
  ROUTINE_EXTRACT,
  ROUTINE_CONSTRUCT,
  ROUTINE_SHUFFLE,
  ROUTINE_SCALE,
  ROUTINE_SELECT,
  ROUTINE_BITCAST,
  ROUTINE_TO_INT,
  ROUTINE_TO_FLOAT,
  ROUTINE_FLOATS,
  ROUTINE_INTS,
  ROUTINE_BOOLS,
  ROUTINE_COMPARE_INTS,
  ROUTINE_COMPARE_FLOATS,
  ROUTINE_EXTENDED,
} Routine;

/* clang-format off */
static const uint8_t block_routines[256] = {
    [OpLoad] = ROUTINE_LOAD, [OpStore] = ROUTINE_STORE, [OpAccessChain] = ROUTINE_CHAIN,
    [OpCompositeExtract] = ROUTINE_EXTRACT, [OpCompositeConstruct] = ROUTINE_CONSTRUCT,
    [OpVectorShuffle] = ROUTINE_SHUFFLE, [OpVectorTimesScalar] = ROUTINE_SCALE, [OpSelect] = ROUTINE_SELECT,
    [OpBitcast] = ROUTINE_BITCAST, [OpConvertFToS] = ROUTINE_TO_INT, [OpExtInst] = ROUTINE_EXTENDED,
    [OpConvertSToF] = ROUTINE_TO_FLOAT, [OpConvertUToF] = ROUTINE_TO_FLOAT,
    [OpFAdd] = ROUTINE_FLOATS, [OpFSub] = ROUTINE_FLOATS, [OpFMul] = ROUTINE_FLOATS, [OpFDiv] = ROUTINE_FLOATS,
    [OpIAdd] = ROUTINE_INTS, [OpISub] = ROUTINE_INTS, [OpIMul] = ROUTINE_INTS,
    [OpShiftRightLogical] = ROUTINE_INTS, [OpShiftRightArithmetic] = ROUTINE_INTS, [OpShiftLeftLogical] = ROUTINE_INTS,
    [OpBitwiseOr] = ROUTINE_INTS, [OpBitwiseXor] = ROUTINE_INTS, [OpBitwiseAnd] = ROUTINE_INTS,
    [OpLogicalOr] = ROUTINE_BOOLS, [OpLogicalAnd] = ROUTINE_BOOLS,
    [OpIEqual] = ROUTINE_COMPARE_INTS, [OpINotEqual] = ROUTINE_COMPARE_INTS,
    [OpUGreaterThan] = ROUTINE_COMPARE_INTS, [OpSGreaterThan] = ROUTINE_COMPARE_INTS,
    [OpUGreaterThanEqual] = ROUTINE_COMPARE_INTS, [OpSGreaterThanEqual] = ROUTINE_COMPARE_INTS,
    [OpULessThan] = ROUTINE_COMPARE_INTS, [OpSLessThan] = ROUTINE_COMPARE_INTS,
    [OpULessThanEqual] = ROUTINE_COMPARE_INTS, [OpSLessThanEqual] = ROUTINE_COMPARE_INTS,
    [OpFOrdEqual] = ROUTINE_COMPARE_FLOATS, [OpFUnordNotEqual] = ROUTINE_COMPARE_FLOATS,
    [OpFOrdLessThan] = ROUTINE_COMPARE_FLOATS, [OpFOrdGreaterThan] = ROUTINE_COMPARE_FLOATS,
    [OpFOrdLessThanEqual] = ROUTINE_COMPARE_FLOATS, [OpFOrdGreaterThanEqual] = ROUTINE_COMPARE_FLOATS,
};
/* clang-format on */

static ALWAYS_INLINE bool take_operation(const BlockSkim *skim) {
  size_t opcode = skim->inst->opcode;
  switch (opcode < COUNT_OF(block_routines) ? block_routines[opcode] : ROUTINE_NONE) {
    case ROUTINE_LOAD: return take_load(skim);
    case ROUTINE_STORE: return take_store(skim);
    case ROUTINE_CHAIN: return take_access_chain(skim);
    case ROUTINE_EXTRACT: return take_extraction(skim);
    case ROUTINE_CONSTRUCT: return take_construction(skim);
    case ROUTINE_SHUFFLE: return take_shuffle(skim);
    case ROUTINE_SCALE: return take_scaling(skim);
    case ROUTINE_SELECT: return take_selection(skim);
    case ROUTINE_BITCAST: return take_conversion(skim, SCALAR_NUMBER, SCALAR_NUMBER);
    case ROUTINE_TO_INT: return take_conversion(skim, SCALAR_INT, SCALAR_FLOAT);
    case ROUTINE_TO_FLOAT: return take_conversion(skim, SCALAR_FLOAT, SCALAR_INT);
    case ROUTINE_FLOATS: return take_binary(skim, SCALAR_FLOAT);
    case ROUTINE_INTS: return take_binary(skim, SCALAR_INT);
    case ROUTINE_BOOLS: return take_binary(skim, SCALAR_BOOL);
    case ROUTINE_COMPARE_INTS: return take_comparison(skim, SCALAR_INT);
    case ROUTINE_COMPARE_FLOATS: return take_comparison(skim, SCALAR_FLOAT);
    case ROUTINE_EXTENDED: return take_float_function(skim);
    default: return false;
  }
}

static inline bool moves_to(Scan *scan, Place place) {
  scan->place = place;
  return true;
}

static ALWAYS_INLINE bool ends_block(const BlockSkim *skim, Scan *scan) {
  vec_last(skim->v->blocks).last = skim->inst;
  return gives_nothing(skim) && moves_to(scan, AT_BLOCK_END);
}

static ALWAYS_INLINE bool take_other_in_block(const BlockSkim *skim, Scan *scan, bool is_restricted) {
  switch (skim->inst->opcode) {
    case OpBranch: return is_label(skim, 1) && ends_block(skim, scan);
    case OpBranchConditional: return is_plain_conditional(skim) && ends_block(skim, scan);
    case OpReturn:
    case OpReturnValue: return !is_restricted && is_plain_return(skim) && ends_block(skim, scan);
    case OpSelectionMerge:
      return is_plain_selection_merge(skim, scan->end) && gives_nothing(skim) && moves_to(scan, AT_BODY);
    case OpLine: return val_def(skim->v, skim->inst->words[1])->opcode == OpString && gives_nothing(skim);
    default: return take_operands_only(skim) && moves_to(scan, AT_BODY);
  }
}

static ALWAYS_INLINE bool take_parameter(const BlockSkim *skim, const Scan *scan, bool is_restricted) {
  const Shape *type = scan->place == AT_PARAMETERS ? stated_result(skim) : NULL;
  if (!type || type->opcode == OpTypeFunction) return false;
  if (is_restricted || type->holds & HOLDS_PHYSICAL_POINTER) scan_defer(skim->v, skim->facts);
  vec_last(skim->v->blocks).last = skim->inst;
  return gives(skim, type);
}

const Inst *skim_blocks(Validator *v, Scan *scan, const Inst *inst) {
  const Inst *end = scan->end;
  /* Every operation has a further rule in a module with restricted types. */
  const bool is_restricted = val_restricted_types(v);
  BlockSkim skim = {v,    lookup_in(v),         v->block, v->function->first_block, value_in(v->block),
                    inst, val_facts_of(v, inst)};
  for (; skim.inst != end; skim.inst++, skim.facts++) {
    if (scan->place < AT_VARIABLES) {
      if (skim.inst->opcode == OpFunctionParameter && take_parameter(&skim, scan, is_restricted)) continue;
      if (skim.inst->opcode != OpLabel) break;
      scan_open_block(v, scan, skim.inst, skim.facts);
      skim.block = v->block;
      skim.value = value_in(v->block);
    } else if (skim.inst->opcode == OpVariable) {
      if (scan->place != AT_VARIABLES || !take_local_variable(&skim, scan)) break;
    } else {
      const Inst *first = skim.inst;
      for (; !is_restricted && skim.inst != end && take_operation(&skim); skim.facts++) skim.inst++;
      if (skim.inst != first) scan->place = AT_BODY;
      if (skim.inst == end || !take_other_in_block(&skim, scan, is_restricted)) break;
    }
  }
  return skim.inst;
}
