/* Instructions that build composites and take them apart. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

enum {
  MAX_INDEXES = 255,
  HOMOGENEOUS = FORM_VECTOR | FORM_MATRIX | FORM_ARRAY | FORM_COOPERATIVE_MATRIX,
};

/* The type that the literals from the word on lead to. */
static const Shape *walk_indexes(Validator *v, const Inst *inst, uint32_t first) {
  const Shape *type = val_type_of(v, inst->words[first - 1]);
  val_require(v, inst->word_count - first - 1 < MAX_INDEXES, NULL, "%s takes from 1 to %d indexes, not %u",
              opcode_name(inst->opcode), MAX_INDEXES, inst->word_count - first);
  for (uint32_t word = first; word < inst->word_count; word++) {
    uint32_t index = inst->words[word];
    val_require(
        v, type->form & (HOMOGENEOUS | FORM_STRUCT | FORM_RUNTIME_ARRAY) || type->opcode == OpTypeNodePayloadArrayAMDX,
        NULL, "%s has too many indexes: %s is not a composite", opcode_name(inst->opcode), val_name(v, type->id));
    val_require(v, index < type->count || (!type->count && type->form != FORM_STRUCT), NULL,
                "index %u is out of bounds: %s has %u parts", index, val_name(v, type->id), type->count);
    type = type->form == FORM_STRUCT ? val_member(v, type, index) : type->element;
  }
  return type;
}

static void check_shuffle(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v), *first = operand_type(v, 3), *second = operand_type(v, 4);
  if (UNLIKELY((result->form & first->form & second->form) != FORM_VECTOR || first->element != result->element ||
               second->element != result->element))
    SIGNATURE(v, FORM_VECTOR, FORM_VECTOR | SAME_COMPONENT, FORM_VECTOR | SAME_COMPONENT);
  val_require(v, !result->count || result->count == inst->word_count - 5u, NULL,
              "OpVectorShuffle picks %u components, but %s has %u", inst->word_count - 5u, val_name(v, result->id),
              result->count);
  if (!first->count || !second->count) return;
  uint64_t total = (uint64_t)first->count + second->count;
  for (uint32_t word = 5; word < inst->word_count; word++)
    val_require(v, inst->words[word] < total || inst->words[word] == UINT32_MAX, NULL,
                "component %u is out of bounds: the two vectors have %u in all", inst->words[word], (uint32_t)total);
}

static void check_vector_construct(Validator *v, const Inst *inst, const Shape *result) {
  uint64_t total = 0;
  bool known = result->count;
  val_require(v, inst->word_count > 4 || result->opcode == OpTypeVectorIdEXT || val_has(v, CapabilityLongVectorEXT),
              NULL, "a vector is constructed from at least two constituents");
  for (uint32_t word = 3; word < inst->word_count; word++) {
    const Shape *type = val_type_of(v, inst->words[word]);
    if (type == result->element) {
      total++;
      continue;
    }
    require_operand(v, word, type->form == FORM_VECTOR && type->element == result->element,
                    "a scalar or vector with the component type of Result Type");
    total += type->count;
    known &= type->count != 0;
  }
  val_require(v, !known || total == result->count, NULL, "the constituents have %u components in all, but %s has %u",
              (uint32_t)total, val_name(v, result->id), result->count);
}

static void check_construct(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v);
  if (result->form == FORM_VECTOR) {
    check_vector_construct(v, inst, result);
    return;
  }
  val_expect(v, 1, HOMOGENEOUS | FORM_STRUCT);
  uint32_t given = inst->word_count - 3u, wanted = result->form == FORM_COOPERATIVE_MATRIX ? 1 : result->count;
  bool open_ended = (result->form == FORM_ARRAY && !wanted) || inst[1].opcode == OpCompositeConstructContinuedINTEL;
  val_require(v, given == wanted || open_ended, NULL, "%s is constructed from %u constituents, not %u",
              val_name(v, result->id), wanted, given);
  for (uint32_t i = 0; i < given; i++)
    require_type(v, 3 + i, result->form == FORM_STRUCT ? val_member(v, result, i) : result->element,
                 "like its place in Result Type");
  if (result->holds & HOLDS_HANDLE) val_refuse_sampled_images(v, inst, 3, inst->word_count);
}

void val_check_replicate(Validator *v) {
  const Shape *result = result_type(v);
  val_expect(v, 1, HOMOGENEOUS | FORM_STRUCT | FORM_TENSOR);
  if (result->form != FORM_STRUCT) {
    require_type(v, 3, result->element, "like the parts of Result Type");
    return;
  }
  Map *known = &operation_state(v)->homogeneous_structs;
  uint32_t members = map_get(known, result->id) ? MIN(result->count, 1) : result->count;
  for (uint32_t i = 0; i < members; i++)
    require_type(v, 3, val_member(v, result, i), "like each member of Result Type");
  map_put(v->arena, known, result->id, 1);
}

void val_check_composite(Validator *v, const Inst *inst) {
  const Shape *result = result_type(v);
  switch (inst->opcode) {
    case OpCompositeExtract: require_type(v, 1, walk_indexes(v, inst, 4), "which the indexes lead to"); break;
    case OpCompositeInsert:
      require_type(v, 4, result, "like Result Type");
      require_type(v, 3, walk_indexes(v, inst, 5), "which the indexes lead to");
      break;
    case OpCompositeConstruct: check_construct(v, inst); break;
    case OpVectorShuffle: check_shuffle(v, inst); break;
    case OpVectorExtractDynamic:
      SIGNATURE(v, ANYTHING, FORM_VECTOR, INT);
      require_type(v, 1, operand_type(v, 3)->element, "the component type of Vector");
      break;
    case OpVectorInsertDynamic:
      SIGNATURE(v, FORM_VECTOR, SAME, ANYTHING, INT);
      require_type(v, 4, result->element, "the component type of Result Type");
      break;
    case OpCopyObject:
      require_type(v, 3, result, "like Result Type");
      require_operand(v, 1, result->form != FORM_VOID, "a type that has values");
      val_require_local_sampled_image(v, inst->words[3]);
      break;
    case OpTranspose: {
      const Shape *source = operand_type(v, 3);
      SIGNATURE(v, FORM_MATRIX, FORM_MATRIX | SAME_COMPONENT);
      require_operand(v, 3, source->count == result->element->count && source->element->count == result->count,
                      "a matrix with as many columns as Result Type has rows, and the reverse");
      break;
    }
    default:
      val_require(v, operand_type(v, 3) != result, NULL,
                  "OpCopyLogical must change the type" HINT "use OpCopyObject to keep it");
      require_operand(v, 3, val_types_match_logically(v, result, operand_type(v, 3)),
                      "an array or struct with the same parts as Result Type");
  }
}
