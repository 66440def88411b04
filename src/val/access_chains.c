/* Instructions that compute with pointers: access chains, array lengths and comparisons. */
#include "val/interface.h"

/* ---- Access chains ---- */

static bool is_explicitly_laid_out(const Validator *v, uint32_t storage) {
  return storage == StorageClassUniform || storage == StorageClassStorageBuffer ||
         storage == StorageClassPushConstant || storage == StorageClassPhysicalStorageBuffer ||
         (storage == StorageClassWorkgroup && val_has(v, CapabilityWorkgroupMemoryExplicitLayoutKHR));
}

/* Like the other rules on logical pointers, those on their indexes wait until legalization. */
static bool indexes_are_relaxed(const Validator *v) {
  return val_option(v, SPRY_OPTION_RELAX_LOGICAL_POINTER) || val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION);
}

static void check_element(Validator *v, uint32_t element, const Shape *base, const Shape *type) {
  uint32_t storage = base->storage;
  uint64_t value;
  val_require(v, shape_is(val_type_of(v, element), FORM_SCALAR, SCALAR_INT), NULL,
              "the Element must be an integer scalar");
  val_require(v,
              !is_block(type) || storage == StorageClassPhysicalStorageBuffer || !val_constant(v, element, &value) ||
                  !value || indexes_are_relaxed(v),
              NULL, "the Element must be 0, since the base is a block");
  if (val_has(v, CapabilityShader) && is_explicitly_laid_out(v, storage) && !is_block(type))
    val_require(
        v, is_decorated(v, base->id, DecorationArrayStride) || is_decorated(v, base->id, DecorationArrayStrideIdEXT),
        NULL, "the base's type %s needs an ArrayStride, to say how far apart the elements are", val_name(v, base->id));

  if (!v->vulkan) return;
  bool untyped = base->opcode == OpTypeUntypedPointerKHR;
  if (storage == StorageClassWorkgroup)
    val_require(v, val_has(v, CapabilityVariablePointers), STANDALONE("Base-07651"),
                "stepping a Workgroup pointer needs the VariablePointers capability");
  else if (storage == StorageClassStorageBuffer)
    val_require(v, val_has(v, CapabilityVariablePointersStorageBuffer), STANDALONE("Base-07652"),
                "stepping a StorageBuffer pointer needs the VariablePointersStorageBuffer capability");
  else
    val_require(v, storage == StorageClassPhysicalStorageBuffer || untyped, STANDALONE("Base-07650"),
                "a pointer to the %s storage class cannot be stepped", storage_name(storage));
}

/* Past a few copies nothing is known of it. */
static const Inst *behind_pointer_copies(const Validator *v, const Inst *pointer) {
  enum { MAX_COPIES = 64 };
  for (int i = 0; i < MAX_COPIES && pointer->opcode == OpCopyObject; i++) pointer = val_def(v, pointer->words[3]);
  return pointer;
}

/* An array of blocks is an array of descriptors rather than of bytes, so it cannot be read as anything else. */
static const Shape *untyped_base_type(Validator *v, const Inst *inst, const Shape *base) {
  const Shape *type = val_type(v, inst->words[3]);
  val_require(v, type->id && type->form != FORM_POINTER, NULL, "the Base Type must be a type, and not a pointer");
  const Inst *source = behind_pointer_copies(v, val_def(v, inst->words[4]));
  const Shape *held = is_variable(source) ? variable_type(v, source) : base->element;
  val_require(v, held == type || !(is_block_array(type) || is_block_array(held)) || (!held->id && is_variable(source)),
              NULL, "where the Base or the Base Type is an array of blocks, the other must be the same array");
  require_layout(v, type, base->storage, inst);
  return type;
}

/* The pointer alone does not say that the components of a column lie apart. */
static void check_row_major_uses(Validator *v, const Inst *inst) {
  Uses uses = val_uses(v, inst->id);
  for (uint32_t i = 0; i < uses.count; i++) {
    const Inst *user = &v->index.insts[uses.items[i].user];
    bool accesses = user->opcode == OpLoad || (user->opcode == OpStore && uses.items[i].word == 1);
    val_require_at(v, user, accesses || chain_form(user->opcode).base || only_mentions(user),
                   STANDALONE("PhysicalStorageBuffer64-04709"),
                   "%s points into a row-major matrix, so it can only be loaded from or stored to",
                   val_name(v, inst->id));
  }
}

static inline const Shape *step_into_struct(Validator *v, const Shape *type, uint32_t index, uint32_t storage) {
  uint64_t member;
  val_require(v, val_constant(v, index, &member), NULL, "the index %s into the struct %s must be an OpConstant",
              val_name(v, index), val_name(v, type->id));
  val_require(v, member < type->count, NULL, "the index %s is past the %u members of %s", val_name(v, index),
              type->count, val_name(v, type->id));
  if (UNLIKELY(storage == StorageClassPhysicalStorageBuffer) && v->vulkan &&
      list_has(v, val_member_decorations(v, type, (uint32_t)member), DecorationRowMajor))
    check_row_major_uses(v, v->inst);
  return val_type(v, type->inst->words[2 + member]);
}

void check_access_chain(Validator *v, const Inst *inst) {
  const uint32_t indexable = FORM_VECTOR | FORM_MATRIX | FORM_COOPERATIVE_MATRIX | FORM_ANY_ARRAY;
  ChainForm form = chain_form(inst->opcode);
  const Shape *result = val_result_type(v, inst), *base = val_type_of(v, inst->words[form.base]);
  bool typed = form.base == 3;
  uint32_t pointer_opcode = typed ? OpTypePointer : OpTypeUntypedPointerKHR;
  val_require(v, result->opcode == pointer_opcode, NULL, "the Result Type must be an %s", opcode_name(pointer_opcode));
  val_require(v, typed ? base->opcode == OpTypePointer : base->form == FORM_POINTER, NULL,
              "the Base %s must be a %spointer", val_name(v, inst->words[form.base]), typed ? "typed " : "");
  val_require(v, result->storage == base->storage, NULL,
              "the Base points to the %s storage class, but the result to %s", storage_name(base->storage),
              storage_name(result->storage));
  uint32_t count = inst->word_count - form.first_index, limit = val_option(v, SPRY_OPTION_MAX_ACCESS_CHAIN_INDEXES);
  val_require(v, count <= limit, NULL,
              "there are %u indexes, and the limit is %u" HINT "--max-access-chain-indexes raises it", count, limit);
  const Shape *type = typed ? base->element : untyped_base_type(v, inst, base);
  if (UNLIKELY(form.element)) check_element(v, inst->words[form.element], base, type);
  for (uint32_t at = form.first_index; at < inst->word_count; at++) {
    uint32_t index = inst->words[at];
    const Shape *index_type = val_type_of(v, index);
    val_require(v, shape_is(index_type, FORM_SCALAR, SCALAR_INT), NULL, "the index %s must be an integer scalar",
                val_name(v, index));
    if (type->form == FORM_STRUCT) {
      type = step_into_struct(v, type, index, base->storage);
      continue;
    }
    val_require(v, type->form & indexable || type->opcode == OpTypeNodePayloadArrayAMDX, NULL,
                "there are too many indexes: %s has no parts for %s to select", val_name(v, type->id),
                val_name(v, index));
    uint64_t value;
    if (index_type->scalar == SCALAR_SIGNED && !indexes_are_relaxed(v) && val_constant(v, index, &value))
      val_require(v, !(value >> (MIN(index_type->width, 64) - 1)) || !is_logical_pointer(v, base), NULL,
                  "the index %s is negative", val_name(v, index));
    type = type->element;
  }
  val_require(v, !typed || result->element == type, NULL, "the indexes lead to %s, but the Result Type points to %s",
              val_name(v, type->id), val_name(v, result->element->id));
}

void check_raw_access_chain(Validator *v, const Inst *inst) {
  const Shape *result = val_result_type(v, inst);
  uint32_t storage = result->storage, robustness = inst_word(inst, 7);
  uint64_t stride;
  val_require(v,
              result->opcode == OpTypePointer &&
                  (storage == StorageClassStorageBuffer || storage == StorageClassPhysicalStorageBuffer ||
                   storage == StorageClassUniform),
              NULL, "the Result Type must be a pointer to StorageBuffer, PhysicalStorageBuffer or Uniform memory");
  val_require(v, !(result->element->form & (FORM_ARRAY | FORM_MATRIX | FORM_STRUCT)), NULL,
              "the Result Type cannot point to an array, matrix or struct");
  val_require(v, val_type_of(v, inst->words[3])->storage == storage, NULL,
              "the Base must be a pointer to the %s storage class, as the result is", storage_name(storage));
  val_require(v, val_def(v, inst->words[4])->opcode == OpConstant && val_constant(v, inst->words[4], &stride), NULL,
              "the stride must be an integer OpConstant");
  val_require(v, shape_is_int32(val_type_of(v, inst->words[5])) && shape_is_int32(val_type_of(v, inst->words[6])), NULL,
              "the index and the offset must be 32-bit integers");
  val_require(v, count_ones(robustness) <= 1, NULL, "robustness is either per component or per element, not both");
  val_require(v, !robustness || storage != StorageClassPhysicalStorageBuffer, NULL,
              "PhysicalStorageBuffer memory has no bounds, so no robustness");
  val_require(v, stride || !(robustness & RawAccessChainOperandsRobustnessPerElementNV), NULL,
              "robustness per element needs a stride other than 0");
}

/* ---- Lengths and comparisons ---- */

void check_array_length(Validator *v, const Inst *inst) {
  bool typed = inst->opcode == OpArrayLength;
  const Shape *result = val_result_type(v, inst), *pointer = val_type_of(v, inst->words[typed ? 3 : 4]);
  const Shape *type = typed ? pointer->element : val_type(v, inst->words[3]);
  uint32_t member = inst->words[typed ? 4 : 5];
  val_require(v, shape_is(result, FORM_SCALAR, SCALAR_UNSIGNED) && (result->width == 32 || result->width == 64), NULL,
              "the Result Type must be an unsigned integer of 32 or 64 bits");
  val_require(v, pointer->opcode == (typed ? OpTypePointer : OpTypeUntypedPointerKHR) && type->form == FORM_STRUCT,
              NULL, "%s needs %s pointer to a struct", opcode_name(inst->opcode), typed ? "a typed" : "an untyped");
  val_require(v, (uint64_t)member + 1 == type->count && val_member(v, type, member)->form == FORM_RUNTIME_ARRAY, NULL,
              "member %u must be the last of %s, and a runtime array", member, val_name(v, type->id));
  val_require(v, !v->vulkan || pointer->storage != StorageClassUniform || !is_decorated(v, type->id, DecorationBlock),
              STANDALONE("OpArrayLength-11805"), "the length of an array in a uniform buffer cannot be queried");
  if (!typed) require_layout(v, type, pointer->storage, inst);
}

void check_pointer_comparison(Validator *v, const Inst *inst) {
  const Shape *first = val_type_of(v, inst->words[3]), *second = val_type_of(v, inst->words[4]);
  bool difference = inst->opcode == OpPtrDiff;
  val_require(v, shape_is(val_result_type(v, inst), FORM_SCALAR, difference ? SCALAR_INT : SCALAR_BOOL), NULL,
              "the Result Type must be %s scalar", difference ? "an integer" : "a Boolean");
  val_require(v, first->form == FORM_POINTER && second->form == FORM_POINTER, NULL, "the operands must be pointers");
  bool typed = first->opcode == OpTypePointer && second->opcode == OpTypePointer;
  val_require(v, first == second || !(difference || typed), NULL, "the operands must have the same type, not %s and %s",
              val_name(v, first->id), val_name(v, second->id));
  val_require(v, first->storage == second->storage, NULL, "the operands must point to the same storage class");
  val_require(v, first->storage != StorageClassPhysicalStorageBuffer, NULL,
              "PhysicalStorageBuffer pointers cannot be compared" HINT "convert them with OpConvertPtrToU");
  if (v->interface->logical) require_pointer_capability(v, first);
}
