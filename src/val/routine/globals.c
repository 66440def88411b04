/* The short way through types, constants and global variables. */
#include "val/routine/routine.h"
#include "val/shapes.h"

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

const Inst *skim_globals(Validator *v, const Inst *inst, const Inst *end) {
  for (Facts *facts = val_facts_of(v, inst); inst != end; inst++, facts++) {
    v->inst = inst;
    if (!take_global(v, inst, facts)) break;
  }
  return inst;
}
