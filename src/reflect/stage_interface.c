/* The inputs and outputs of an entry point. */
#include "base/sort.h"
#include "reflect/reflector.h"

typedef Vec(const SpryStageVariable *) StageVariableList;

static const struct {
  uint16_t decoration, qualifier;
} qualifier_decorations[] = {
    {DecorationFlat, SPRY_QUALIFIER_FLAT},           {DecorationNoPerspective, SPRY_QUALIFIER_NO_PERSPECTIVE},
    {DecorationCentroid, SPRY_QUALIFIER_CENTROID},   {DecorationSample, SPRY_QUALIFIER_SAMPLE},
    {DecorationPatch, SPRY_QUALIFIER_PATCH},         {DecorationPerPrimitiveEXT, SPRY_QUALIFIER_PER_PRIMITIVE},
    {DecorationInvariant, SPRY_QUALIFIER_INVARIANT}, {DecorationRelaxedPrecision, SPRY_QUALIFIER_RELAXED_PRECISION},
};

static uint32_t qualifiers_among(const Reflector *r, const Decorated *list) {
  uint32_t qualifiers = 0;
  for (; list; list = decorations_at(r->decorations, list->next)) {
    if (list->kind == DecorationLocation) continue;
    for (size_t i = 0; i < COUNT_OF(qualifier_decorations); i++)
      if (list->kind == qualifier_decorations[i].decoration) qualifiers |= qualifier_decorations[i].qualifier;
    if (list->kind == DecorationBuiltIn &&
        (list->operands[0] == BuiltInTessLevelOuter || list->operands[0] == BuiltInTessLevelInner))
      qualifiers |= SPRY_QUALIFIER_PATCH;
  }
  return qualifiers;
}

static bool has_vertex_array(const Reflector *r, uint32_t model, const FieldPart *root) {
  if (!layout_is_array(root->type)) return false;
  const Decorated *list = decorations_on(r, root->variable->id);
  const Decorated *first_member =
      root->field.member_count ? decorations_of_member(r->decorations, root->type->innermost->inst->id, 0) : NULL;
  bool is_input = root->variable->words[3] == StorageClassInput;
  bool is_patch = (qualifiers_among(r, list) | qualifiers_among(r, first_member)) & SPRY_QUALIFIER_PATCH;
  if (model == ExecutionModelFragment)
    return is_among(r, list, DecorationPerVertexKHR) || is_among(r, first_member, DecorationPerVertexKHR);
  return stage_sees_vertices(model, is_input) && !is_patch && !is_among(r, list, DecorationPerTaskNV);
}

#define FORMATS_OF(bits, suffix)                                                        \
  {                                                                                     \
    "R" #bits suffix, "R" #bits "G" #bits suffix, "R" #bits "G" #bits "B" #bits suffix, \
        "R" #bits "G" #bits "B" #bits "A" #bits suffix                                  \
  }

/* VkFormat numbers the formats of one width in steps: by components, then unsigned, signed and float. */
static void choose_format(SpryStageVariable *shown) {
  static const struct {
    uint8_t width, first, step;
    const char *names[3][4];
  } families[] = {
      {16, 74, 7, {FORMATS_OF(16, "_UINT"), FORMATS_OF(16, "_SINT"), FORMATS_OF(16, "_SFLOAT")}},
      {32, 98, 3, {FORMATS_OF(32, "_UINT"), FORMATS_OF(32, "_SINT"), FORMATS_OF(32, "_SFLOAT")}},
      {64, 110, 3, {FORMATS_OF(64, "_UINT"), FORMATS_OF(64, "_SINT"), FORMATS_OF(64, "_SFLOAT")}},
  };
  const SpryField *field = shown->field;
  uint32_t kind = field->kind == SPRY_KIND_UINT ? 0 : field->kind == SPRY_KIND_INT ? 1 : 2, lanes = field->rows - 1;
  shown->format_name = "";
  if (lanes > 3 || field->kind == SPRY_KIND_BOOL) return;
  for (size_t i = 0; i < COUNT_OF(families); i++) {
    if (families[i].width != field->width) continue;
    shown->format = families[i].first + families[i].step * lanes + kind;
    shown->format_name = families[i].names[kind][lanes];
  }
}

static uint32_t stated_or(const Reflector *r, const Decorated *list, uint32_t kind, uint32_t otherwise) {
  uint32_t value = stated_in(r, list, kind);
  return value == NOT_STATED ? otherwise : value;
}

/* The model gives what the decorations do not. */
static const SpryStageVariable *describe_stage_variable(Reflector *r, const ReflectedStageVariable *model,
                                                        const Decorated *list) {
  ReflectedStageVariable *variable = keep_copy(r->keep, model, sizeof *model);
  SpryStageVariable *shown = &variable->shown;
  uint32_t built_in = stated_in(r, list, DecorationBuiltIn);
  shown->built_in = built_in == NOT_STATED ? "" : grammar_name(KindBuiltIn, built_in);
  shown->location = built_in == NOT_STATED ? stated_or(r, list, DecorationLocation, shown->location) : SPRY_NONE;
  shown->location_count = shown->location == SPRY_NONE ? 0 : model->declared.type->tally.locations;
  shown->component = stated_or(r, list, DecorationComponent, 0);
  shown->index = stated_or(r, list, DecorationIndex, 0);
  shown->qualifiers |= qualifiers_among(r, list);
  shown->semantic = decoration_string(r, list, DecorationUserSemantic);
  choose_format(shown);
  return shown;
}

static bool is_interface_block(const Reflector *r, const TypeLayout *type) {
  if (type->inst->opcode != OpTypeStruct || !type->count) return false;
  return is_among(r, decorations_on(r, type->inst->id), DecorationBlock) || type->members[0].location != NOT_STATED ||
         is_among(r, decorations_of_member(r->decorations, type->inst->id, 0), DecorationBuiltIn);
}

static void add_stage_variable(Reflector *r, StageVariableList *variables, uint32_t model, uint32_t root) {
  const FieldPart *part = part_at(r, root);
  const Decorated *list = decorations_on(r, part->variable->id);
  bool is_arrayed = has_vertex_array(r, model, part);
  const TypeLayout *type = is_arrayed ? part->type->element : part->type;
  ReflectedStageVariable next = {{.location = SPRY_NONE, .qualifiers = is_arrayed ? SPRY_QUALIFIER_ARRAYED : 0},
                                 {part->variable, type}};
  next.shown.field = publish_tree(r, root, IN_ENTRY_POINT);
  if (!is_interface_block(r, type)) {
    vec_push(r->arena, *variables, describe_stage_variable(r, &next, list));
    return;
  }
  next.shown.block = next.shown.field;
  next.shown.location = stated_in(r, list, DecorationLocation);
  next.shown.qualifiers |= qualifiers_among(r, list);
  for (uint32_t i = 0; i < type->count; i++) {
    next.shown.field = next.shown.block->members[i];
    next.declared = (Declared){part->variable, type->members[i].type};
    const SpryStageVariable *member =
        describe_stage_variable(r, &next, decorations_of_member(r->decorations, type->inst->id, i));
    vec_push(r->arena, *variables, member);
    next.shown.location = (uint32_t)MIN((uint64_t)member->location + member->location_count, SPRY_NONE);
  }
}

static bool located_before(const void *context, const void *a, const void *b) {
  (void)context;
  const SpryStageVariable *first = *(const SpryStageVariable *const *)a, *second = *(const SpryStageVariable *const *)b;
  return map_key(first->location, first->component) < map_key(second->location, second->component);
}

static const SpryStageVariable *const *keep_by_location(Reflector *r, StageVariableList list, uint32_t *count) {
  sort_stable(r->arena, list.items, list.count, sizeof(const SpryStageVariable *), located_before, NULL);
  *count = list.count;
  return keep_copy(r->keep, list.items, list.count * sizeof(const SpryStageVariable *));
}

void reflect_stage_interface(Reflector *r, const Inst *entry, SpryEntryPoint *shown) {
  StageVariableList inputs = {0}, outputs = {0};
  vec_each (uint32_t, root, r->touched) {
    uint32_t storage = part_at(r, *root)->variable->words[3];
    if (storage == StorageClassInput || storage == StorageClassOutput)
      add_stage_variable(r, storage == StorageClassInput ? &inputs : &outputs, entry->words[1], *root);
  }
  shown->inputs = keep_by_location(r, inputs, &shown->input_count);
  shown->outputs = keep_by_location(r, outputs, &shown->output_count);
}
