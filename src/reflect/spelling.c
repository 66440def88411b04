#include "reflect/spelling.h"

static const Inst *scalar_within(const TypeLayout *type) {
  if (type->inst->opcode == OpTypeMatrix) type = type->element;
  return type->element->inst->id ? type->element->inst : type->inst;
}

static SpryKind kind_of_scalar(const Inst *scalar) {
  switch (scalar->opcode) {
    case OpTypeBool: return SPRY_KIND_BOOL;
    case OpTypeInt: return scalar->words[3] ? SPRY_KIND_INT : SPRY_KIND_UINT;
    case OpTypeFloat: return SPRY_KIND_FLOAT;
    default: return SPRY_KIND_OPAQUE;
  }
}

NumberShape number_shape_of(const TypeLayout *type) {
  SpryKind kind = kind_of_scalar(scalar_within(type));
  if (kind == SPRY_KIND_OPAQUE) return (NumberShape){kind};
  bool is_matrix = type->inst->opcode == OpTypeMatrix;
  return (NumberShape){kind, type->width, is_matrix ? type->element->count : type->count, is_matrix ? type->count : 1};
}

/* What GLSL puts before "vec", "mat" and "sampler". */
static void spell_prefix(Text *text, SpryKind kind, uint32_t width) {
  static const char letters[] = {[SPRY_KIND_BOOL] = 'b', [SPRY_KIND_INT] = 'i', [SPRY_KIND_UINT] = 'u', 'f'};
  if (kind == SPRY_KIND_OPAQUE || (kind == SPRY_KIND_FLOAT && width == 32)) return;
  bool is_double = kind == SPRY_KIND_FLOAT && width == 64;
  text_append(text, is_double ? "d" : &letters[kind], 1);
  if (kind != SPRY_KIND_BOOL && width != 32 && !is_double) text_add_unsigned(text, width);
}

static void spell_number(Text *text, NumberShape shape, const Inst *scalar) {
  static const char *const words[] = {[SPRY_KIND_BOOL] = "bool", [SPRY_KIND_INT] = "int", "uint", "float"};
  bool has_encoding = scalar->opcode == OpTypeFloat && scalar->word_count > 3;
  if (has_encoding) text_add(text, grammar_name(KindFPEncoding, scalar->words[3]));
  if (shape.rows != 1) {
    if (!has_encoding) spell_prefix(text, shape.kind, shape.width);
    text_add(text, shape.columns == 1 ? "vec" : "mat");
    if (shape.columns != 1 && shape.columns != shape.rows) text_printf(text, "%ux", shape.columns);
    text_add_unsigned(text, shape.rows);
  } else if (!has_encoding) {
    bool is_double = shape.kind == SPRY_KIND_FLOAT && shape.width == 64;
    text_add(text, is_double ? "double" : words[shape.kind]);
    if (shape.kind != SPRY_KIND_BOOL && shape.width != 32 && !is_double) text_printf(text, "%u_t", shape.width);
  }
}

static void spell_image(Text *text, const Index *index, const Inst *image, const char *word) {
  static const char *const shapes[] = {"1D", "2D", "3D", "Cube", "2DRect", "Buffer"};
  const Inst *scalar = index_def(index, image->words[2]);
  uint32_t dim = image->words[3];
  spell_prefix(text, kind_of_scalar(scalar), inst_word(scalar, 2));
  text_add(text, dim < COUNT_OF(shapes) ? word : dim == DimSubpassData ? "subpassInput" : "attachmentEXT");
  if (dim < COUNT_OF(shapes)) text_add(text, shapes[dim]);
  if (image->words[6]) text_add(text, "MS");
  if (image->words[5]) text_add(text, "Array");
}

static void spell_opaque(Text *text, const Index *index, const Inst *type) {
  const Inst *image = type->opcode == OpTypeSampledImage ? index_def(index, type->words[2]) : type;
  if (image->opcode == OpTypeImage) {
    spell_image(text, index, image, image != type ? "sampler" : image->words[7] == 2 ? "image" : "texture");
    if (image != type && image->words[4] == 1) text_add(text, "Shadow");
  } else if (type->opcode == OpTypeSampler) {
    text_add(text, "sampler");
  } else if (type->opcode == OpTypeAccelerationStructureKHR) {
    text_add(text, "accelerationStructureEXT");
  } else if (type->id) {
    text_add(text, opcode_name(type->opcode) + strlen("OpType"));
  }
}

void spell_glsl_type(Text *text, const Index *index, const TypeLayout *type) {
  NumberShape shape = number_shape_of(type);
  if (shape.kind == SPRY_KIND_OPAQUE) {
    spell_opaque(text, index, type->inst);
  } else {
    spell_number(text, shape, scalar_within(type));
  }
}
