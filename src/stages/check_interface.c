/* Vulkan's "Interface Matching". An input that the code does not use is only warned of, since optimizing removes it. */
#include "stages/check.h"

typedef struct InterfacePair {
  StageCheck *check;
  const PipelineStage *earlier, *later;
} InterfacePair;

static Party stage_party(const PipelineStage *stage, const SpryStageVariable *variable) {
  const char *name = *variable->field->name ? variable->field->name : variable->built_in;
  return (Party){stage, declared_of(ReflectedStageVariable, variable)->variable, name};
}

static bool has_initializer(const SpryStageVariable *output) {
  return declared_of(ReflectedStageVariable, output)->variable->word_count > 4;
}

/* The array with an element for each vertex is no part of the type that must match. */
static uint32_t vertex_dimensions(const SpryStageVariable *variable) {
  return variable->qualifiers & SPRY_QUALIFIER_ARRAYED && !variable->block;
}

static const char *described_type(StageCheck *check, const SpryStageVariable *variable) {
  return describe_field_type(check, variable->field, vertex_dimensions(variable));
}

static bool same_stage_type(const SpryField *a, uint32_t a_skipped, const SpryField *b, uint32_t b_skipped) {
  uint32_t count = a->dimension_count - a_skipped;
  if (a->kind != b->kind || a->width != b->width || a->rows != b->rows || a->columns != b->columns ||
      a->member_count != b->member_count || count != b->dimension_count - b_skipped)
    return false;
  for (uint32_t i = 0; i < count; i++)
    if (a->dimensions[a_skipped + i]->length != b->dimensions[b_skipped + i]->length) return false;
  for (uint32_t i = 0; i < a->member_count; i++)
    if (!same_stage_type(a->members[i], 0, b->members[i], 0)) return false;
  return true;
}

static bool is_plain_vector(const SpryStageVariable *variable) {
  const SpryField *field = variable->field;
  return field->rows > 1 && field->columns == 1 && field->dimension_count == vertex_dimensions(variable);
}

static bool is_shorter_vector(const SpryStageVariable *input, const SpryStageVariable *output) {
  return is_plain_vector(input) && is_plain_vector(output) && input->field->kind == output->field->kind &&
         input->field->width == output->field->width && input->field->rows < output->field->rows;
}

static const char *described_slot(StageCheck *check, const SpryStageVariable *variable) {
  return arena_printf(&check->job->arena, variable->component ? "location %u, component %u" : "location %u",
                      variable->location, variable->component);
}

static void report_unmatched(const InterfacePair *pair, const SpryStageVariable *input, SprySeverity severity) {
  StageCheck *check = pair->check;
  const SpryEntryPoint *earlier = pair->earlier->entry;
  Party party = stage_party(pair->later, input);
  const SpryStageVariable *near = NULL;
  for (uint32_t i = 0; i < earlier->output_count; i++) {
    const SpryStageVariable *output = earlier->outputs[i];
    if (!output->location_count) continue;
    bool is_namesake = *party.name && !strcmp(output->field->name, party.name);
    if (is_namesake || (!near && input->location - output->location < output->location_count)) near = output;
  }
  report_mismatch(check, severity, party, "VUID-RuntimeSpirv-OpEntryPoint-08743",
                  "the %sinput %s is at %s, where %s has no output", severity == SPRY_SEVERITY_ERROR ? "" : "unused ",
                  describe_party(check, party), described_slot(check, input), pair->earlier->name);
  if (!near) return;
  const char *hint =
      arena_printf(&check->job->arena, "the output %s is a %s at %s%s",
                   describe_party(check, stage_party(pair->earlier, near)), described_type(check, near),
                   described_slot(check, near), near->qualifiers & SPRY_QUALIFIER_PATCH ? ", for each patch" : "");
  vec_last(check->job->messages).hint = hint;
}

static void report_pair(const InterfacePair *pair, const SpryStageVariable *output, const SpryStageVariable *input,
                        SprySeverity severity, const char *rule, const char *input_is, const char *output_is) {
  StageCheck *check = pair->check;
  Party party = stage_party(pair->later, input);
  report_mismatch(check, severity, party, rule, "at %s, the input %s is %s, but the output %s is %s",
                  described_slot(check, input), describe_party(check, party), input_is,
                  describe_party(check, stage_party(pair->earlier, output)), output_is);
}

static bool lacks_maintenance4(const Job *job) {
  uint32_t target = job_option(job, SPRY_OPTION_TARGET);
  return target >= SPRY_TARGET_VULKAN_1_0 && target < SPRY_TARGET_VULKAN_1_3;
}

static void check_input(const InterfacePair *pair, const SpryStageVariable *output, const SpryStageVariable *input) {
  static const char *const rates[] = {"for each vertex", "for each primitive"};
  StageCheck *check = pair->check;
  SprySeverity severity = input->field->access ? SPRY_SEVERITY_ERROR : SPRY_SEVERITY_WARNING;
  if (!wants_mismatch(check, severity)) return;
  if (!output) {
    report_unmatched(pair, input, severity);
    return;
  }
  bool per_primitive = input->qualifiers & SPRY_QUALIFIER_PER_PRIMITIVE, is_shorter = is_shorter_vector(input, output);
  bool may_warn = input->field->access && wants_mismatch(check, SPRY_SEVERITY_WARNING);
  if (!is_shorter &&
      !same_stage_type(input->field, vertex_dimensions(input), output->field, vertex_dimensions(output))) {
    bool numbers_differ = input->field->kind != output->field->kind || input->field->width != output->field->width;
    report_pair(pair, output, input, severity, numbers_differ ? "VUID-RuntimeSpirv-OpEntryPoint-07754" : NULL,
                described_type(check, input), described_type(check, output));
  } else if ((input->qualifiers ^ output->qualifiers) & SPRY_QUALIFIER_PER_PRIMITIVE) {
    report_pair(pair, output, input, severity, "VUID-RuntimeSpirv-OpVariable-08746", rates[per_primitive],
                rates[!per_primitive]);
  } else if (may_warn && !(output->field->access & SPRY_ACCESS_WRITE) && !has_initializer(output)) {
    report_pair(pair, output, input, SPRY_SEVERITY_WARNING, NULL, "read", "never written");
  } else if (may_warn && is_shorter && lacks_maintenance4(check->job)) {
    report_pair(pair, output, input, SPRY_SEVERITY_WARNING, "VUID-RuntimeSpirv-maintenance4-06817",
                described_type(check, input), described_type(check, output));
    vec_last(check->job->messages).hint = "before Vulkan 1.3, a shorter vector needs the feature maintenance4";
  }
}

/* Whether the built-in has a value only if the stage before writes it. */
static bool is_passed_on(const InterfacePair *pair, const char *built_in) {
  bool in_fragment = pair->later->entry_inst->words[1] == ExecutionModelFragment;
  if (!strcmp(built_in, "PrimitiveId"))
    return in_fragment && pair->earlier->entry_inst->words[1] >= ExecutionModelGeometry;
  return !strcmp(built_in, "Position") || !strcmp(built_in, "PointSize") || !strcmp(built_in, "ClipDistance") ||
         !strcmp(built_in, "CullDistance");
}

static void check_built_in(const InterfacePair *pair, const SpryStageVariable *input) {
  StageCheck *check = pair->check;
  if (!input->field->access || !is_passed_on(pair, input->built_in) || !wants_mismatch(check, SPRY_SEVERITY_WARNING))
    return;
  const SpryEntryPoint *earlier = pair->earlier->entry;
  for (uint32_t i = 0; i < earlier->output_count; i++) {
    const SpryStageVariable *output = earlier->outputs[i];
    if (!strcmp(output->built_in, input->built_in) && (output->field->access || has_initializer(output))) return;
  }
  Party party = stage_party(pair->later, input);
  report_mismatch(check, SPRY_SEVERITY_WARNING, party, NULL, "the input %s is used, but %s never writes %s",
                  describe_party(check, party), pair->earlier->name, input->built_in);
}

/* The bytes of the task payload that the entry point lists, without padding. */
static uint32_t payload_size(Arena *arena, const PipelineStage *stage, Party *party) {
  const Index *index = stage->index;
  const Inst *entry = stage->entry_inst;
  for (uint32_t at = first_interface_word(entry); at < entry->word_count; at++) {
    const Inst *variable = index_def(index, entry->words[at]);
    if (variable->opcode != OpVariable || variable->words[3] != StorageClassTaskPayloadWorkgroupEXT) continue;
    *party = (Party){stage, variable, ""};
    const TypeLayouts *layouts = type_layouts_read(arena, index, decorations_read(arena, index));
    return type_layout(layouts, inst_word(index_def(index, variable->type), 3))->tally.packed_size;
  }
  return 0;
}

static void check_payload(const InterfacePair *pair) {
  StageCheck *check = pair->check;
  Party party = {0};
  uint32_t given = payload_size(&check->job->arena, pair->earlier, &party);
  uint32_t taken = payload_size(&check->job->arena, pair->later, &party);
  if (taken <= given || !wants_mismatch(check, SPRY_SEVERITY_ERROR)) return;
  report_mismatch(check, SPRY_SEVERITY_ERROR, party, NULL, "the task payload %s has %u bytes, but %s passes %u",
                  describe_party(check, party), taken, pair->earlier->name, given);
}

/* Variables for each patch have locations of their own. */
static uint64_t interface_key(const SpryStageVariable *variable) {
  return map_key(variable->location, variable->component << 1 | !!(variable->qualifiers & SPRY_QUALIFIER_PATCH));
}

void check_stage_interface(StageCheck *check, const PipelineStage *earlier, const PipelineStage *later) {
  InterfacePair pair = {check, earlier, later};
  Map outputs = {0};
  for (uint32_t i = 0; i < earlier->entry->output_count; i++)
    map_put(&check->job->arena, &outputs, interface_key(earlier->entry->outputs[i]), i + 1);
  for (uint32_t i = 0; i < later->entry->input_count; i++) {
    const SpryStageVariable *input = later->entry->inputs[i];
    uint32_t position = map_get(&outputs, interface_key(input));
    if (input->location == SPRY_NONE) {
      check_built_in(&pair, input);
    } else {
      check_input(&pair, position ? earlier->entry->outputs[position - 1] : NULL, input);
    }
  }
  if (later->entry_inst->words[1] == ExecutionModelMeshEXT) check_payload(&pair);
}
