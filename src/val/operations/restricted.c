/* Types that only a few instructions may touch: 8- and 16-bit ones that a shader may store but not compute with, and
 * floats in other encodings than IEEE 754. */
#include "val/operations/families.h"

static bool changes_width(uint32_t opcode) {
  return opcode == OpFConvert || opcode == OpUConvert || opcode == OpSConvert;
}

static bool may_take_storage_only(const Inst *inst) {
  return changes_width(inst->opcode) || inst->opcode == OpStore || inst->opcode == OpCopyObject ||
         inst->opcode == OpCopyLogical || set_is_non_semantic(inst->set) || set_is_debug_info(inst->set);
}

static bool may_make_storage_only(const Inst *inst, uint32_t opcode_class) {
  return may_take_storage_only(inst) ||
         !(inst->opcode == OpUndef || opcode_class == CLASS_COMPOSITE || opcode_class == CLASS_CONVERSION);
}

/* The HOLDS_ flags of the encodings that the instruction cannot work on. */
static uint32_t refused_encodings(const Inst *inst, uint32_t opcode_class) {
  enum { ALL = HOLDS_BFLOAT16 | HOLDS_FLOAT8 | HOLDS_OTHER_FLOAT };
  switch (inst->opcode) {
    case OpSelect:
    case OpFDot2MixAcc32VALVE:
    case OpFDot2MixAcc16VALVE:
    case OpFDot4MixAcc32VALVE:
    case OpCooperativeMatrixReduceEXT:
    case OpCooperativeMatrixMulAddKHR: return 0;
    case OpDot: return ALL & ~HOLDS_BFLOAT16;
    case OpExtInst: return inst->set == SET_GLSL || inst->set == SET_OPENCL ? ALL : 0;
    default: break;
  }
  switch (opcode_class) {
    case CLASS_ARITHMETIC:
    case CLASS_RELATIONAL_AND_LOGICAL:
    case CLASS_DERIVATIVE:
    case CLASS_ATOMIC:
    case CLASS_IMAGE:
    case CLASS_GROUP:
    case CLASS_NON_UNIFORM: return ALL;
    default: return 0;
  }
}

COLD static _Noreturn void fail_on_type(Validator *v, const Shape *type, uint32_t refused) {
  const char *opcode = opcode_name(v->inst->opcode), *name = val_name(v, type->id);
  uint32_t holds = type->holds & refused;
  if (!(holds & v->storage_only))
    val_fail(v, v->inst, NULL, "%s needs IEEE 754 floats, which %s does not hold" HINT "convert with OpFConvert first",
             opcode, name);
  val_fail(v, v->inst, NULL,
           "%s cannot work on %s without the %s capability" HINT
           "declare it, or only load, store and change the width of such values",
           opcode, name,
           holds & HOLDS_INT8    ? "Int8"
           : holds & HOLDS_INT16 ? "Int16"
                                 : "Float16");
}

void val_check_restricted_types(Validator *v, const Inst *inst) {
  if (!v->function && inst->opcode != OpUndef) return;
  uint32_t opcode_class = grammar_opcode(inst->opcode)->opcode_class, encodings = refused_encodings(inst, opcode_class);
  uint32_t refused = encodings | (may_make_storage_only(inst, opcode_class) ? 0 : v->storage_only);
  if (val_result_type(v, inst)->holds & refused) fail_on_type(v, val_result_type(v, inst), refused);
  refused = encodings | (may_take_storage_only(inst) ? 0 : v->storage_only);
  const uint8_t *kinds = index_kinds(&v->index, inst);
  for (uint32_t word = 1; word < inst->word_count; word++) {
    if (kinds[word] != KindIdRef) continue;
    const Shape *type = val_type_of(v, inst->words[word]);
    if (type->holds & refused && val_def(v, inst->words[word])->opcode != OpFunction) fail_on_type(v, type, refused);
  }
}
