#include "binary/type_layout.h"

/* The value of an integer constant, or the default of a specialization constant. */
static uint32_t default_amount(const Index *index, uint32_t id, uint32_t otherwise) {
  const Inst *constant = index_def(index, id);
  if (constant->opcode != OpConstant && constant->opcode != OpSpecConstant) return otherwise;
  return inst_word(constant, 4) ? UINT32_MAX : constant->words[3];
}

/* The operand of a decoration that has a literal form and an id form. */
static uint32_t stated_amount(const TypeLayouts *layouts, const Decorated *list, uint32_t literal_kind,
                              uint32_t id_kind) {
  const Decorated *by_id = decorations_find(layouts->decorations, list, id_kind);
  return by_id ? default_amount(layouts->index, by_id->operands[0], NOT_STATED)
               : decorations_value(layouts->decorations, list, literal_kind);
}

static uint32_t stride_or_size(uint32_t stride, uint64_t size) {
  return stride == NOT_STATED ? (uint32_t)MIN(size, UINT32_MAX) : stride;
}

static void lay_out_vector(TypeLayout *type, uint32_t width, uint32_t count) {
  type->width = width;
  type->count = count;
  type->size = type->padded_size = width ? MIN(layout_vector(LAYOUT_SCALAR, width, count).size, LAYOUT_HUGE_SIZE) : 0;
  type->tally = tally_vector(width, count);
}

static void lay_out_sequence(TypeLayout *type, uint32_t count) {
  const TypeLayout *element = type->element;
  uint32_t stride = stride_or_size(type->stride, element->padded_size);
  type->count = count;
  type->size = layout_span(count, stride, element->size);
  type->padded_size = layout_span(count, stride, stride);
  type->last_offset = layout_span(count, stride, element->last_offset);
  type->tally = tally_repeat(element->tally, count);
}

/* Only the member that holds a matrix says how it lies in memory. */
static void size_matrix_member(MemberLayout *member) {
  const TypeLayout *type = member->type, *matrix = type->innermost;
  MatrixVectors vectors =
      layout_matrix(LAYOUT_SCALAR, matrix->width, matrix->element->count, matrix->count, member->is_row_major);
  uint64_t size = layout_span(vectors.count, member->matrix_stride, MIN(vectors.each.size, LAYOUT_HUGE_SIZE));
  member->size = type->count ? MIN(type->last_offset + size, LAYOUT_HUGE_SIZE) : 0;
  if (type == matrix) member->padded_size = layout_span(vectors.count, member->matrix_stride, member->matrix_stride);
}

static MemberLayout lay_out_member(const TypeLayouts *layouts, const TypeLayout *type, const Decorated *list) {
  const Decorations *decorations = layouts->decorations;
  MemberLayout member = {
      .type = type,
      .size = type->size,
      .padded_size = type->padded_size,
      .offset = stated_amount(layouts, list, DecorationOffset, DecorationOffsetIdEXT),
      .matrix_stride = decorations_value(decorations, list, DecorationMatrixStride),
      .location = decorations_value(decorations, list, DecorationLocation),
      .component = decorations_value(decorations, list, DecorationComponent),
      .is_row_major = decorations_find(decorations, list, DecorationRowMajor) != NULL,
  };
  if (type->innermost->inst->opcode == OpTypeMatrix && member.matrix_stride != NOT_STATED) size_matrix_member(&member);
  return member;
}

static void lay_out_struct(const TypeLayouts *layouts, TypeLayout *type) {
  const Inst *inst = type->inst;
  const uint32_t *links = decorations_member_links(layouts->decorations, inst->id);
  type->count = inst->word_count - 2u;
  MemberLayout *members = arena_array(layouts->arena, MemberLayout, type->count);
  for (uint32_t i = 0; i < type->count; i++) {
    MemberLayout member = members[i] = lay_out_member(layouts, type_layout(layouts, inst->words[2 + i]),
                                                      decorations_at(layouts->decorations, links ? links[i] : 0));
    uint64_t offset = member.offset == NOT_STATED ? type->padded_size : member.offset;
    type->size = MIN(MAX(type->size, offset + member.size), LAYOUT_HUGE_SIZE);
    type->padded_size = MIN(MAX(type->padded_size, offset + member.padded_size), LAYOUT_HUGE_SIZE);
    type->depth = MAX(type->depth, member.type->depth + 1);
    type->tally = tally_append(type->tally, member.type->tally);
  }
  type->members = members;
}

static void take_element_layout(const TypeLayouts *layouts, TypeLayout *type) {
  type->element = type_layout(layouts, type->inst->words[2]);
  type->depth = type->element->depth + 1;
}

const TypeLayout *type_layouts_add(TypeLayouts *layouts, const Inst *inst, uint32_t length) {
  uint32_t place = index_number(layouts->index, inst) + 1;
  if (place >= layouts->place_count || inst->unknown) return &layouts->none;
  const Decorated *list = decorations_of(layouts->decorations, layouts->index, inst->id);
  TypeLayout *type = arena_array(layouts->arena, TypeLayout, 1);
  *type = (TypeLayout){inst, &layouts->none, type,
                       .stride = stated_amount(layouts, list, DecorationArrayStride, DecorationArrayStrideIdEXT)};
  switch (inst->opcode) {
    case OpTypeBool: lay_out_vector(type, 0, 1); break;
    case OpTypeInt:
    case OpTypeFloat: lay_out_vector(type, inst->words[2], 1); break;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR:
      if (inst->words[2] == StorageClassPhysicalStorageBuffer) lay_out_vector(type, 8 * LAYOUT_POINTER_BYTES, 1);
      break;
    case OpTypeVector:
    case OpTypeVectorIdEXT:
      take_element_layout(layouts, type);
      lay_out_vector(type, type->element->width, inst->opcode == OpTypeVector ? inst->words[3] : length);
      break;
    case OpTypeMatrix:
      take_element_layout(layouts, type);
      lay_out_sequence(type, inst->words[3]);
      type->width = type->element->width;
      type->last_offset = 0;
      break;
    case OpTypeArray:
    case OpTypeRuntimeArray:
      take_element_layout(layouts, type);
      lay_out_sequence(type, inst->opcode == OpTypeArray ? length : 0);
      type->innermost = type->element->innermost;
      break;
    case OpTypeStruct: lay_out_struct(layouts, type); break;
    default: break;
  }
  return layouts->by_place[place] = type;
}

TypeLayouts *type_layouts_begin(Arena *arena, const Index *index, const Decorations *decorations) {
  uint32_t count = 0;
  while (count < index->inst_count && index->insts[count].opcode != OpFunction) count++;
  TypeLayouts *layouts = arena_array(arena, TypeLayouts, 1);
  *layouts = (TypeLayouts){.arena = arena,
                           .index = index,
                           .decorations = decorations,
                           .by_place = arena_zeroed_array(arena, const TypeLayout *, count + 1),
                           .place_count = count + 1,
                           .none = {index->insts - 1, &layouts->none, &layouts->none}};
  /* A struct may hold a pointer that is declared after it. */
  for (const Inst *inst = index->insts; inst != index->insts + count; inst++) {
    if (inst->opcode != OpTypeForwardPointer) continue;
    const Inst *pointer = index_def(index, inst->words[1]);
    if (pointer->opcode == OpTypePointer || pointer->opcode == OpTypeUntypedPointerKHR)
      type_layouts_add(layouts, pointer, 0);
  }
  return layouts;
}

const TypeLayouts *type_layouts_read(Arena *arena, const Index *index, const Decorations *decorations) {
  TypeLayouts *layouts = type_layouts_begin(arena, index, decorations);
  for (uint32_t place = 1; place < layouts->place_count; place++) {
    const Inst *inst = &index->insts[place - 1];
    if (!opcode_is_type(inst->opcode) || layouts->by_place[place]) continue;
    bool has_length = inst->opcode == OpTypeArray || inst->opcode == OpTypeVectorIdEXT;
    type_layouts_add(layouts, inst, has_length ? default_amount(index, inst->words[3], 0) : 0);
  }
  return layouts;
}
