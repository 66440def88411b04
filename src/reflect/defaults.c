/* The values of constants, with specialization constants at their defaults. */
#include "eval/eval.h"
#include "reflect/reflector.h"
#include "text/number.h"

DefaultValue default_value(const Reflector *r, uint32_t id) {
  const Inst *constant = index_def(r->index, id);
  DefaultValue value = {0, true, opcode_is_spec_constant(constant->opcode)};
  switch (constant->opcode) {
    case OpConstantNull:
    case OpConstantFalse:
    case OpSpecConstantFalse: break;
    case OpConstantTrue:
    case OpSpecConstantTrue: value.bits = 1; break;
    case OpConstant:
    case OpSpecConstant:
      value.bits = (uint64_t)inst_word(constant, 4) << 32 | constant->words[3];
      value.bits &= low_bits(index_def(r->index, constant->type)->words[2]);
      break;
    default: {
      uint32_t position = map_get(&r->computed_at, id);
      if (position) return r->computed.items[position - 1];
      value.is_known = false;
    }
  }
  return value;
}

static bool take_scalar_type(const Reflector *r, uint32_t type_id, EvalType *type) {
  const Inst *inst = index_def(r->index, type_id);
  uint32_t width = inst->opcode == OpTypeBool ? 1 : inst->opcode == OpTypeInt ? inst->words[2] : 0;
  *type = (EvalType){inst->opcode == OpTypeBool ? EVAL_BOOL : EVAL_INT, (uint8_t)width, 1, 1};
  return inst->opcode == OpTypeBool || (is_power_of_two(width) && width >= 8 && width <= 64);
}

static DefaultValue extracted_default(const Reflector *r, const Inst *operation) {
  uint32_t id = operation->words[4];
  for (uint32_t at = 5; at < operation->word_count; at++) {
    const Inst *composite = index_def(r->index, id);
    if (composite->opcode != OpConstantComposite && composite->opcode != OpSpecConstantComposite)
      return (DefaultValue){0};
    id = inst_word(composite, 3 + MIN(operation->words[at], MAX_INSTRUCTION_WORDS));
  }
  return default_value(r, id);
}

static DefaultValue evaluated_default(const Reflector *r, const Inst *operation) {
  EvalValue operands[3] = {0}, result = {0};
  uint32_t count = operation->word_count - 4u;
  if (count > COUNT_OF(operands) || !take_scalar_type(r, operation->type, &result.type)) return (DefaultValue){0};
  for (uint32_t i = 0; i < count; i++) {
    uint32_t id = operation->words[4 + i];
    DefaultValue operand = default_value(r, id);
    if (!operand.is_known || !take_scalar_type(r, index_def(r->index, id)->type, &operands[i].type))
      return (DefaultValue){0};
    operands[i].lanes[0] = operand.bits & low_bits(operands[i].type.width);
  }
  bool is_known = eval_operation(operation->words[3], operands, count, &result) == EVAL_EXACT && !result.undefined;
  return (DefaultValue){is_known ? result.lanes[0] : 0, is_known};
}

void compute_default(Reflector *r, const Inst *operation) {
  DefaultValue value =
      operation->words[3] == OpCompositeExtract ? extracted_default(r, operation) : evaluated_default(r, operation);
  value.is_specialized = true;
  vec_push(r->arena, r->computed, value);
  map_put(r->arena, &r->computed_at, operation->id, r->computed.count);
}

static const char *default_as_text(Reflector *r, const Inst *constant) {
  if (constant->opcode != OpSpecConstant) return constant->opcode == OpSpecConstantTrue ? "true" : "false";
  NumberType type = number_type_declared(index_def(r->index, constant->type)->words);
  if (type.format == NUMBER_NONE || type.format == NUMBER_OPAQUE) return "";
  char text[NUMBER_TEXT_SIZE + 1];
  *number_print(text, type, constant->words + 3) = '\0';
  return keep_string(r->keep, text);
}

const SprySpecConstant *reflect_spec_constant(Reflector *r, const Inst *constant, uint32_t constant_id) {
  uint32_t root = add_tree(r, constant, type_layout(r->layouts, constant->type), 0);
  if (part_at(r, root)->field.kind == SPRY_KIND_BOOL) part_at(r, root)->field.size = sizeof(uint32_t); /* a VkBool32 */
  SprySpecConstant *shown = keep_new(r->keep, SprySpecConstant);
  shown->constant_id = constant_id;
  shown->default_bits = default_value(r, constant->id).bits;
  shown->default_text = default_as_text(r, constant);
  shown->field = publish_tree(r, root, IN_MODULE);
  return shown;
}
