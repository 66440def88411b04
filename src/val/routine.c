/* The short way through the scan, for the plain forms of the commonest instructions.
 *
 * Each loop here takes instructions for as long as it can see at a glance that they are right, and returns the first
 * that it cannot. It never refuses one: whatever is unusual or wrong goes the long way, through scan_instruction and
 * the rules, which are the only home of what is allowed. An instruction that is taken whole is spared the second
 * phase. Checked builds validate each module the long way too, and stop if a rule disagrees. */
#include "val/interface.h"
#include "val/operations/families.h"
#include "val/scan.h"
#include "val/shapes.h"

/* ---- The preamble ---- */

static inline bool are_defined(const Validator *v, const uint32_t *id, const uint32_t *end) {
  for (; id != end; id++)
    if (!v->index.dense_defs[*id]) return false;
  return true;
}

static inline bool take_preamble(Validator *v, Scan *scan, const Inst *inst) {
  const uint32_t *words = inst->words, *end = words + inst->word_count;
  switch (inst->opcode) {
    case OpCapability: val_check_enumerant(v, inst, 1, KindCapability); break;
    case OpMemoryModel:
      val_check_enumerant(v, inst, 1, KindAddressingModel);
      val_check_enumerant(v, inst, 2, KindMemoryModel);
      break;
    case OpExtInstImport:
      if (inst->set != SET_GLSL) return false;
      break;
    case OpEntryPoint:
      if (!are_defined(v, words + 2, words + 3) ||
          !are_defined(v, words + 3 + string_word_count(inst_string(inst, 3)), end))
        return false;
      val_check_enumerant(v, inst, 1, KindExecutionModel);
      break;
    case OpExecutionMode:
      if (inst->leading_ids != 1 || !are_defined(v, words + 1, words + 2)) return false;
      val_check_enumerant(v, inst, 2, KindExecutionMode);
      scan_defer(v, val_facts_of(v, inst));
      return true;
    case OpExtension: break;
    case OpString:
    case OpSourceExtension: return true;
    case OpSource: return inst->word_count == 3 && val_is_plainly_enabled(v, KindSourceLanguage, words[1]);
    default: return false;
  }
  scan_preamble(v, scan, inst);
  return true;
}

/* ---- Names and decorations ---- */

static const Inst *skim_names(const Validator *v, const Inst *inst, const Inst *end) {
  const uint32_t *places = v->index.dense_defs;
  for (; inst != end; inst++) {
    if (inst->opcode == OpName) {
      if (!places[inst->words[1]]) break;
    } else {
      if (inst->opcode != OpMemberName) break;
      const Inst *type = v->index.insts - 1 + places[inst->words[1]];
      if (type->opcode != OpTypeStruct || inst->words[2] >= type->word_count - 2u) break;
    }
  }
  return inst;
}

static const Inst *skim_decorations(const Validator *v, const Inst *inst, const Inst *end) {
  const uint32_t *places = v->index.dense_defs;
  const uint64_t enabled = grammar_tables[KindDecoration].enabled[val_has(v, CapabilityShader)];
  const uint64_t with_matrices =
      decoration_bit(DecorationColMajor) | decoration_bit(DecorationRowMajor) | decoration_bit(DecorationMatrixStride);
  const uint64_t plain = enabled | (val_has(v, CapabilityMatrix) ? with_matrices : 0);
  for (; inst != end && inst->opcode - (uint32_t)OpDecorate <= OpMemberDecorate - OpDecorate; inst++) {
    /* One that has a form is below 64, and has no id or enumerant among its own operands. */
    if (inst->leading_ids != 1 || !places[inst->words[1]] || !(plain >> inst->words[2 + inst->opcode - OpDecorate] & 1))
      break;
  }
  return inst;
}

static inline bool is_in_storage(const Shape *pointer, uint32_t classes) {
  return pointer->storage < 32 && classes >> pointer->storage & 1;
}

#define DECORATION(name) ((uint64_t)1 << Decoration##name)

/* `rest` has the kinds of the target's later decorations. */
static inline bool is_plain_on_member(const Decorated *decoration, const Shape *type, uint64_t rest) {
  const uint64_t orders = DECORATION(RowMajor) | DECORATION(ColMajor);
  const uint64_t plain = orders | DECORATION(Offset) | DECORATION(MatrixStride) | DECORATION(RelaxedPrecision) |
                         DECORATION(NonWritable) | DECORATION(NonReadable);
  return type->form == FORM_STRUCT && decoration->member < type->count && plain >> decoration->kind & 1 &&
         !(orders >> decoration->kind & 1 && rest & orders);
}

static inline bool is_plain_on_id(const Validator *v, uint32_t kind, const Facts *target, uint64_t rest) {
  enum {
    STAGE = 1 << StorageClassInput | 1 << StorageClassOutput,
    DESCRIPTORS = 1 << StorageClassUniformConstant | 1 << StorageClassUniform | 1 << StorageClassStorageBuffer,
  };
  if (target->role == ROLE_TYPE) {
    const Shape *type = v->types.items[target->slot];
    return kind == DecorationBlock
               ? type->form == FORM_STRUCT && !(rest & DECORATION(BufferBlock))
               : kind == DecorationArrayStride && type->form & FORM_ANY_ARRAY && !(type->holds & HOLDS_BLOCK);
  }
  if (kind == DecorationRelaxedPrecision) return target->is_value;
  if (target->role != ROLE_GLOBAL) return false;
  return kind == DecorationLocation ? is_in_storage(target->type, STAGE)
                                    : (kind == DecorationBinding || kind == DecorationDescriptorSet) &&
                                          is_in_storage(target->type, DESCRIPTORS);
}

static inline bool is_plain_decoration(const Validator *v, const Decorated *decoration) {
  const uint64_t extensions = ~low_bits(48);
  if (decoration->inst->leading_ids != 1 || decoration->inst->opcode > OpMemberDecorate || decoration->kind >= 48)
    return false;
  uint64_t rest = kinds_in(val_next_decoration(v, decoration));
  if (rest & (decoration_bit(decoration->kind) | extensions)) return false;
  const Facts *target = v->facts - 1 + v->index.dense_defs[decoration->target];
  if (decoration->member == WHOLE_TARGET) return is_plain_on_id(v, decoration->kind, target, rest);
  return target->role == ROLE_TYPE && is_plain_on_member(decoration, v->types.items[target->slot], rest);
}

void skim_decoration_rules(Validator *v, bool may_skim) {
  const Decorated **list = arena_array(v->arena, const Decorated *, v->decorations.all.count), **end = list;
  const Decorated *all = v->decorations.all.items;
  for (size_t i = 0, count = v->decorations.all.count; i < count; i++)
    if (!may_skim || !is_plain_decoration(v, &all[i])) *end++ = &all[i];
  v->deferred_decorations = list;
  v->deferred_decoration_count = (uint32_t)(end - list);
}

/* ---- Types, constants and global variables ---- */

typedef struct Lookup {
  const uint32_t *places;
  Facts *by_place;
  Shape *const *types;
} Lookup;

static inline Lookup lookup_in(const Validator *v) {
  return (Lookup){v->index.dense_defs, v->facts - 1, v->types.items};
}
static inline Facts *facts_by_id(Lookup lookup, uint32_t id) { return &lookup.by_place[lookup.places[id]]; }

/* NULL unless the id is a type that is declared before the instruction with these facts. */
static inline const Shape *earlier_type(Lookup lookup, uint32_t id, const Facts *user) {
  const Facts *facts = facts_by_id(lookup, id);
  return facts->role == ROLE_TYPE && facts < user ? lookup.types[facts->slot] : NULL;
}

static inline bool are_defined_earlier(Lookup lookup, const uint32_t *id, const uint32_t *end, const Facts *user) {
  for (uint32_t own = (uint32_t)(user - lookup.by_place); id != end; id++)
    if (lookup.places[*id] - 1 >= own - 1) return false;
  return true;
}

static inline bool take_type(Validator *v, const Inst *inst, const Facts *facts, uint32_t first_id, uint32_t end) {
  if (!are_defined_earlier(lookup_in(v), inst->words + first_id, inst->words + end, facts)) return false;
  val_check_type(v, inst);
  return true;
}

static inline bool take_scalar_type(Validator *v, const Inst *inst, Facts *facts, uint32_t scalar) {
  make_scalar(shape_for(v, inst, facts), scalar, 32, 0);
  require_unique_type(v, inst);
  return true;
}

static inline bool take_integer_type(Validator *v, const Inst *inst, Facts *facts) {
  uint32_t signedness = inst->words[3];
  if (inst->words[2] != 32 || signedness > !val_has(v, CapabilityKernel)) return take_type(v, inst, facts, 0, 0);
  return take_scalar_type(v, inst, facts, signedness ? SCALAR_SIGNED : SCALAR_UNSIGNED);
}

static inline bool take_vector_type(Validator *v, const Inst *inst, Facts *facts) {
  const Shape *component = earlier_type(lookup_in(v), inst->words[2], facts);
  if (!component || component->form != FORM_SCALAR || inst->words[3] - 2 > 2) return false;
  make_container(shape_for(v, inst, facts), component, FORM_VECTOR, inst->words[3], 0);
  require_unique_type(v, inst);
  return true;
}

static inline bool take_void_type(Validator *v, const Inst *inst, Facts *facts) {
  make_void(shape_for(v, inst, facts));
  require_unique_type(v, inst);
  return true;
}

static inline bool take_function_type(Validator *v, const Inst *inst, Facts *facts) {
  const Shape *result = earlier_type(lookup_in(v), inst->words[2], facts);
  if (!result || result->opcode == OpTypeFunction || inst->word_count > 3)
    return take_type(v, inst, facts, 2, inst->word_count);
  make_function_type(shape_for(v, inst, facts), result);
  require_unique_type(v, inst);
  return true;
}

static inline bool take_pointer_type(Validator *v, const Inst *inst, Facts *facts) {
  enum { NOT_IN_VULKAN = 1 << StorageClassCrossWorkgroup | 1 << StorageClassGeneric | 1 << StorageClassAtomicCounter };
  const Shape *pointee = earlier_type(lookup_in(v), inst->words[3], facts);
  uint32_t storage = inst->words[2];
  if (!pointee || pointee->opcode == OpTypeFunction || storage >= 32 || NOT_IN_VULKAN >> storage & 1) return false;
  val_check_enumerant(v, inst, 2, KindStorageClass);
  Shape *pointer = shape_for(v, inst, facts);
  pointer->element = pointee;
  make_pointer(pointer);
  v->holds |= pointer->holds;
  return true;
}

static inline bool take_scalar_constant(Validator *v, const Inst *inst, Facts *facts) {
  const Shape *type = earlier_type(lookup_in(v), inst->type, facts);
  if (!type) return false;
  *facts = (Facts){type, HOME_ANYWHERE, .is_value = true};
  if (type->width != 32) val_check_constant(v, inst);
  return true;
}

static inline bool take_null_constant(Validator *v, const Inst *inst, Facts *facts) {
  const Shape *type = earlier_type(lookup_in(v), inst->type, facts);
  if (!type || type->holds & (HOLDS_NO_NULL | HOLDS_POINTER | v->storage_only)) return false;
  *facts = (Facts){type, HOME_ANYWHERE, .is_value = true};
  return true;
}

static inline bool take_composite_constant(Validator *v, const Inst *inst, Facts *facts) {
  Lookup lookup = lookup_in(v);
  const Shape *type = earlier_type(lookup, inst->type, facts);
  if (!type || !(type->form & (FORM_VECTOR | FORM_MATRIX | FORM_ARRAY | FORM_STRUCT)) || type->holds & HOLDS_POINTER)
    return false;
  for (uint32_t word = 3; word < inst->word_count; word++)
    if (facts_by_id(lookup, inst->words[word])->home != HOME_ANYWHERE) return false;
  *facts = (Facts){type, HOME_ANYWHERE, .is_value = true};
  val_check_constant(v, inst);
  return true;
}

/* Whether the rules on a variable's declaration have nothing to say of it. */
static inline bool is_plain_global(const Validator *v, const Inst *inst, const Shape *pointer) {
  const Shape *type = pointer->element;
  if (type->holds & ~(uint32_t)(HOLDS_MATRIX | HOLDS_BLOCK) || !type->id) return false;
  if (pointer->storage == StorageClassInput || pointer->storage == StorageClassOutput) return true;
  return pointer->storage == StorageClassPrivate && type->scalar && !val_decorations(v, inst->id);
}

static inline bool take_global_variable(Validator *v, const Inst *inst, Facts *facts) {
  const Shape *pointer = earlier_type(lookup_in(v), inst->type, facts);
  if (!pointer || pointer->storage != inst->words[3] || inst->word_count != 4) return false;
  facts->type = pointer;
  scan_global(v, inst, facts);
  facts->is_value = true;
  if (!is_plain_global(v, inst, pointer)) scan_defer(v, facts);
  return true;
}

static inline bool take_global(Validator *v, const Inst *inst, Facts *facts) {
  switch (inst->opcode) {
    case OpTypeVoid: return take_void_type(v, inst, facts);
    case OpTypeFunction: return take_function_type(v, inst, facts);
    case OpTypeBool: return take_type(v, inst, facts, 0, 0);
    case OpTypeInt: return take_integer_type(v, inst, facts);
    case OpTypeFloat:
      return inst->word_count == 3 && inst->words[2] == 32 && take_scalar_type(v, inst, facts, SCALAR_FLOAT);
    case OpTypeMatrix: return val_has(v, CapabilityMatrix) && take_type(v, inst, facts, 2, 3);
    case OpTypeRuntimeArray: return val_has(v, CapabilityShader) && take_type(v, inst, facts, 2, 3);
    case OpTypeVector: return take_vector_type(v, inst, facts);
    case OpTypePointer: return take_pointer_type(v, inst, facts);
    case OpTypeArray:
    case OpTypeStruct: return take_type(v, inst, facts, 2, inst->word_count);
    case OpConstant: return take_scalar_constant(v, inst, facts);
    case OpConstantNull: return take_null_constant(v, inst, facts);
    case OpConstantComposite: return take_composite_constant(v, inst, facts);
    case OpVariable: return take_global_variable(v, inst, facts);
    default: return false;
  }
}

static const Inst *skim_globals(Validator *v, const Inst *inst, const Inst *end) {
  for (Facts *facts = val_facts_of(v, inst); inst != end; inst++, facts++) {
    v->inst = inst;
    if (!take_global(v, inst, facts)) break;
  }
  return inst;
}

/* ---- Blocks ---- */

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

NOINLINE static const Inst *skim_blocks(Validator *v, Scan *scan, const Inst *inst) {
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

/* ---- Functions ---- */

static inline bool take_function(Validator *v, Scan *scan, const Inst *inst) {
  Facts *facts = val_facts_of(v, inst);
  const Shape *type = earlier_type(lookup_in(v), inst->words[4], facts);
  if (!type || type->opcode != OpTypeFunction || type->element->id != inst->type ||
      !val_is_plainly_enabled(v, KindFunctionControl, inst->words[3]))
    return false;
  scan_open_function(v, scan, inst, facts);
  facts->type = type->element;
  if (type->count || !(type->element->form == FORM_VOID) || inst + 1 == scan->end || inst[1].opcode != OpLabel)
    scan_defer(v, facts);
  return true;
}

static inline void take_function_end(Validator *v, Scan *scan, const Inst *inst) {
  Facts *facts = val_facts_of(v, inst);
  *facts = (Facts){facts->type, .role = ROLE_LOCAL, .slot = v->block};
  if (v->function->block_count != 2 || inst[-1].opcode < OpKill || inst[-1].opcode > OpUnreachable)
    scan_defer(v, facts);
  scan_close_function(v, scan, inst);
}

/* ---- The module ---- */

/* The opcodes that commonly open a section, with 1 + that section. */
static const uint8_t section_openers[] = {
    [OpCapability] = 1 + SECTION_CAPABILITIES,  [OpExtInstImport] = 1 + SECTION_IMPORTS,
    [OpMemoryModel] = 1 + SECTION_MEMORY_MODEL, [OpEntryPoint] = 1 + SECTION_ENTRY_POINTS,
    [OpExecutionMode] = 1 + SECTION_MODES,      [OpExtension] = 1 + SECTION_EXTENSIONS,
    [OpString] = 1 + SECTION_SOURCES,           [OpSourceExtension] = 1 + SECTION_SOURCES,
    [OpSource] = 1 + SECTION_SOURCES,           [OpName] = 1 + SECTION_NAMES,
    [OpDecorate] = 1 + SECTION_ANNOTATIONS,     [OpMemberDecorate] = 1 + SECTION_ANNOTATIONS,
    [OpTypeVoid] = 1 + SECTION_GLOBALS,         [OpTypeInt] = 1 + SECTION_GLOBALS,
    [OpTypeFloat] = 1 + SECTION_GLOBALS,
};

static inline const Inst *skim_run(Validator *v, Scan *scan, const Inst *inst) {
  if (scan->place == AT_GRAPH) return inst;
  if (scan->place != AT_MODULE) {
    if (inst->opcode != OpFunctionEnd) return skim_blocks(v, scan, inst);
    take_function_end(v, scan, inst);
    return inst + 1;
  }
  if (inst->opcode == OpFunction) return inst + take_function(v, scan, inst);
  uint32_t opens = inst->opcode < COUNT_OF(section_openers) ? section_openers[inst->opcode] : 0;
  if (opens && opens - 1 != scan->section) scan_enter_section(v, scan, (Section)(opens - 1));
  switch (scan->section) {
    case SECTION_NAMES: return skim_names(v, inst, scan->end);
    case SECTION_ANNOTATIONS: return skim_decorations(v, inst, scan->end);
    case SECTION_GLOBALS: return skim_globals(v, inst, scan->end);
    default: return inst + take_preamble(v, scan, inst);
  }
}

const Inst *skim_instructions(Validator *v, Scan *scan, const Inst *inst) {
  for (const Inst *start = NULL; inst != start && inst != scan->end;) {
    v->inst = start = inst;
    inst = skim_run(v, scan, inst);
  }
  return inst;
}
