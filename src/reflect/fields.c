/* Turns types into trees of fields. */
#include "reflect/reflector.h"
#include "reflect/spelling.h"

void count_fields(Reflector *r, uint32_t count) {
  uint32_t limit = MIN(SPARE_FIELDS + r->index->word_count, 1 << 23);
  r->field_count += count;
  if (r->field_count > limit)
    job_fail(r->job, SPRY_ERROR_LIMIT, "the module's reflection would have more than %u fields", limit);
}

void count_steps(Reflector *r, uint32_t count) {
  r->steps += count;
  if (r->steps > MAX_REFLECTION_STEPS)
    job_fail(r->job, SPRY_ERROR_LIMIT, "reflecting the module would take more than %d steps", MAX_REFLECTION_STEPS);
}

uint32_t add_parts(Reflector *r, uint32_t count) {
  count_fields(r, count);
  vec_reserve(r->arena, r->parts, count);
  memset(r->parts.items + r->parts.count, 0, count * sizeof(FieldPart));
  r->parts.count += count;
  return r->parts.count - count;
}

/* ---- Names ---- */

static const void **kept_for(const Reflector *r, const Inst *inst) { return &r->kept[inst + 1 - r->index->insts]; }

const char *kept_string(Reflector *r, const Inst *inst, uint32_t at) {
  const void **kept = kept_for(r, inst);
  if (!*kept) *kept = keep_string(r->keep, inst_string(inst, at));
  return *kept;
}

const char *decoration_string(Reflector *r, const Decorated *list, uint32_t kind) {
  const Decorated *found = decorations_find(r->decorations, list, kind);
  return found ? kept_string(r, found->inst, (uint32_t)(found->operands - found->inst->words)) : "";
}

/* A long name is kept once, but whoever prints the fields repeats it, so it counts as several. */
static const char *counted_name(Reflector *r, const Inst *name, uint32_t at) {
  if (name->word_count >= WORDS_OF_A_FIELD) count_fields(r, name->word_count / WORDS_OF_A_FIELD);
  return kept_string(r, name, at);
}

static const char *given_name(Reflector *r, const Inst *inst) {
  const Inst *name = r->names[inst + 1 - r->index->insts];
  return name ? counted_name(r, name, 2) : "";
}

static const char *given_member_name(Reflector *r, const Inst *type, uint32_t member) {
  uint32_t place = map_get(&r->member_names, map_key(type->id, member));
  return place ? counted_name(r, &r->index->insts[place - 1], 3) : "";
}

static const char *spelled_type(Reflector *r, const SpryField *field, const TypeLayout *type) {
  if (field->kind == SPRY_KIND_STRUCT) return given_name(r, type->inst);
  if (field->kind == SPRY_KIND_POINTER) return "pointer";
  const void **kept = kept_for(r, type->inst);
  if (*kept) return *kept;
  Text text = {.arena = r->arena};
  spell_glsl_type(&text, r->index, type);
  return *kept = keep_string(r->keep, text_string(&text));
}

/* ---- Trees ---- */

static void take_dimensions(Reflector *r, SpryField *field, const TypeLayout *type) {
  field->dimension_count = type->depth - type->innermost->depth;
  if (!field->dimension_count) return;
  const void **kept = kept_for(r, type->inst);
  if (!*kept) {
    const SpryDimension **list = keep_array(r->keep, const SpryDimension *, field->dimension_count);
    *kept = list;
    for (; layout_is_array(type); type = type->element) {
      SpryDimension dimension = {type->count, type->stride == NOT_STATED ? 0 : type->stride,
                                 default_value(r, inst_word(type->inst, 3)).is_specialized};
      *list++ = keep_copy(r->keep, &dimension, sizeof dimension);
    }
  }
  field->dimensions = *kept;
}

/* The tree itself comes later, since types may lead to each other. */
static uint32_t pointee_position(Reflector *r, uint32_t type_id) {
  if (!map_get(&r->pointee_at, type_id)) {
    vec_push(r->arena, r->pointee_types, type_id);
    map_put(r->arena, &r->pointee_at, type_id, r->pointee_types.count);
  }
  return map_get(&r->pointee_at, type_id) - 1;
}

static void describe_element(Reflector *r, SpryField *field, const TypeLayout *type) {
  uint32_t opcode = type->inst->opcode;
  field->width = type->width;
  field->pointee = SPRY_NONE;
  if (opcode == OpTypeStruct) {
    field->kind = SPRY_KIND_STRUCT;
    field->member_count = type->count;
  } else if (opcode == OpTypePointer || opcode == OpTypeUntypedPointerKHR) {
    field->kind = SPRY_KIND_POINTER;
    if (opcode == OpTypePointer && type->width) field->pointee = pointee_position(r, type->inst->words[3]);
  } else {
    NumberShape shape = number_shape_of(type);
    field->kind = shape.kind;
    field->rows = shape.rows;
    field->columns = shape.columns;
  }
  field->type = spelled_type(r, field, type);
}

static uint32_t allowed_by(const Reflector *r, const Decorated *list, uint32_t possible) {
  if (is_among(r, list, DecorationNonWritable)) possible &= ~(uint32_t)SPRY_ACCESS_WRITE;
  if (is_among(r, list, DecorationNonReadable)) possible &= ~(uint32_t)SPRY_ACCESS_READ;
  return possible;
}

uint32_t size_of_struct(const Reflector *r, uint32_t number) {
  const FieldPart *part = part_at(r, number), *members = part_at(r, part->first_member), *last = members;
  const TypeLayout *type = part->type->innermost;
  for (uint32_t i = 0; i < part->field.member_count; i++)
    if (members[i].field.offset >= last->field.offset) last = &members[i];
  bool is_laid_out = part->field.member_count && last->field.offset != SPRY_NONE;
  uint64_t end = is_laid_out ? (uint64_t)last->field.offset + last->field.size : type->padded_size;
  return (uint32_t)MIN(MAX(end, type->size), UINT32_MAX);
}

/* Returns the accesses that are possible for any part of it. */
static uint32_t grow_tree(Reflector *r, uint32_t number, const MemberLayout *layout, uint32_t possible) {
  FieldPart *part = part_at(r, number);
  const TypeLayout *element = layout->type->innermost;
  part->type = layout->type;
  part->field.offset = layout->offset;
  part->field.size = (uint32_t)MIN(layout->padded_size, UINT32_MAX);
  part->field.matrix_stride = layout->matrix_stride == NOT_STATED ? 0 : layout->matrix_stride;
  part->field.row_major = layout->is_row_major;
  take_dimensions(r, &part->field, layout->type);
  describe_element(r, &part->field, element);
  if (!part->field.member_count) return part->possible = (uint8_t)possible;
  const uint32_t *links = decorations_member_links(r->decorations, element->inst->id);
  uint32_t first = add_parts(r, element->count), possible_below = 0;
  for (uint32_t i = 0; i < element->count; i++) {
    part_at(r, first + i)->parent = number;
    part_at(r, first + i)->field.name = given_member_name(r, element->inst, i);
    const Decorated *list = decorations_at(r->decorations, links ? links[i] : 0);
    possible_below |= grow_tree(r, first + i, &element->members[i], allowed_by(r, list, possible));
  }
  part_at(r, number)->first_member = first;
  if (element == layout->type) part_at(r, number)->field.size = size_of_struct(r, number);
  return part_at(r, number)->possible = (uint8_t)possible_below;
}

uint32_t add_tree(Reflector *r, const Inst *owner, const TypeLayout *type, uint32_t possible) {
  if (type->depth > MAX_FIELD_DEPTH)
    job_fail(r->job, SPRY_ERROR_LIMIT, "a type is nested %u deep; reflection takes %d", type->depth, MAX_FIELD_DEPTH);
  uint32_t root = add_parts(r, 1);
  part_at(r, root)->field.name = given_name(r, owner);
  MemberLayout whole = {.type = type, .padded_size = type->padded_size, .matrix_stride = NOT_STATED};
  grow_tree(r, root, &whole, allowed_by(r, decorations_on(r, owner->id), possible));
  return root;
}

void add_pointee_trees(Reflector *r) {
  while (r->pointees.count < r->pointee_types.count) {
    const TypeLayout *type = type_layout(r->layouts, r->pointee_types.items[r->pointees.count]);
    uint32_t root = add_tree(r, r->index->insts - 1, type, ACCESS_ANY);
    vec_push(r->arena, r->pointees, root);
  }
}

uint32_t pointee_tree(Reflector *r, uint32_t type_id) {
  uint32_t position = pointee_position(r, type_id);
  add_pointee_trees(r);
  return r->pointees.items[position];
}

static void publish_part(Reflector *r, SpryField *field, const FieldPart *part, MarkScope scope, uint32_t inherited) {
  PartMarks marks = scope == IN_MODULE || part->epoch == r->epoch ? part->marks[scope] : (PartMarks){0};
  *field = part->field;
  field->access = (marks.any | inherited) & part->possible;
  uint32_t count = field->member_count;
  if (!count) return;
  if (scope == IN_ENTRY_POINT) count_fields(r, count);
  SpryField *members = keep_array(r->keep, SpryField, count);
  const SpryField **list = keep_array(r->keep, const SpryField *, count);
  for (uint32_t i = 0; i < count; i++) {
    publish_part(r, &members[i], part_at(r, part->first_member + i), scope, inherited | marks.whole);
    list[i] = &members[i];
  }
  field->members = list;
}

const SpryField *publish_tree(Reflector *r, uint32_t root, MarkScope scope) {
  SpryField *field = keep_new(r->keep, SpryField);
  count_fields(r, scope == IN_ENTRY_POINT);
  publish_part(r, field, part_at(r, root), scope, 0);
  return field;
}
