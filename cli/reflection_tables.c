#include "reflection.h"

static const char *access_words(uint32_t access) {
  static const char *const words[] = {"used", "read", "written", "read, written"};
  return access ? words[access / SPRY_ACCESS_READ] : "unused";
}

/* As in "Light lights[4]". */
static void append_declaration(Buffer *out, const SpryReflection *reflection, const SpryField *field) {
  const SpryField *typed = field->pointee == SPRY_NONE ? field : reflection->pointees[field->pointee];
  append_name(out, *typed->type ? typed->type : typed->kind == SPRY_KIND_STRUCT ? "struct" : "?");
  buffer_printf(out, "%s", typed != field ? " *" : *field->name ? " " : "");
  append_name(out, field->name);
  for (uint32_t i = 0; i < field->dimension_count; i++)
    field->dimensions[i]->length ? buffer_printf(out, "[%u]", field->dimensions[i]->length) : buffer_printf(out, "[]");
}

static void append_member_rows(Buffer *rows, const SpryReflection *reflection, const SpryField *field, int depth) {
  for (uint32_t i = 0; i < field->member_count; i++) {
    const SpryField *member = field->members[i];
    buffer_printf(rows, "%*s", 2 * depth, "");
    append_declaration(rows, reflection, member);
    member->offset == SPRY_NONE ? buffer_printf(rows, "\t") : buffer_printf(rows, "\t%u", member->offset);
    buffer_printf(rows, "\t%u\t%s\t", member->size, access_words(member->access));
    for (uint32_t at = 0; at < member->dimension_count; at++)
      buffer_printf(rows, "%s%u", at ? ", " : "array stride ", member->dimensions[at]->stride);
    if (member->matrix_stride)
      buffer_printf(rows, "%s%s stride %u", member->dimension_count ? "; " : "", member->row_major ? "row" : "column",
                    member->matrix_stride);
    buffer_printf(rows, "\n");
    append_member_rows(rows, reflection, member, depth + 1);
  }
}

/* Ends the heading that the caller began. */
static void append_block(Buffer *out, const SpryReflection *reflection, const SpryField *field) {
  append_declaration(out, reflection, field);
  buffer_printf(out, ", %u bytes\n", field->size);
  Buffer rows = {0};
  if (field->member_count) buffer_printf(&rows, "member\toffset\tsize\taccess\n");
  append_member_rows(&rows, reflection, field, 0);
  append_table(out, &rows);
}

static void append_stage_rows(Buffer *rows, const SpryReflection *reflection, const char *direction,
                              const SpryStageVariable *const *variables, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    const SpryStageVariable *variable = variables[i];
    buffer_printf(rows, "%s\t%s", direction, variable->built_in);
    if (variable->location != SPRY_NONE) buffer_printf(rows, "location %u", variable->location);
    if (variable->component) buffer_printf(rows, ", component %u", variable->component);
    if (variable->index) buffer_printf(rows, ", index %u", variable->index);
    buffer_printf(rows, "\t");
    append_declaration(rows, reflection, variable->field);
    buffer_printf(rows, "\t%s\t%s\t", *variable->built_in ? "" : variable->format_name,
                  access_words(variable->field->access));
    append_name(rows, variable->semantic);
    const char *separator = "\t";
    for (uint32_t bit = 0; qualifier_name(bit); bit++) {
      if (!(variable->qualifiers >> bit & 1)) continue;
      buffer_printf(rows, "%s%s", separator, qualifier_name(bit));
      separator = ", ";
    }
    buffer_printf(rows, "\n");
  }
}

static void append_entry_point(Buffer *out, const SpryReflection *reflection, const SpryEntryPoint *entry) {
  buffer_printf(out, "\n%s entry point '", entry->model);
  append_name(out, entry->name);
  buffer_printf(out, "'\n");
  for (uint32_t i = 0; i < entry->mode_count; i++) {
    buffer_printf(out, "%s%s", i ? ", " : "  modes: ", entry->modes[i]->name);
    for (uint32_t at = 0; at < entry->modes[i]->operand_count; at++)
      buffer_printf(out, " %u", entry->modes[i]->operands[at]);
    if (i + 1 == entry->mode_count) buffer_printf(out, "\n");
  }
  for (uint32_t i = 0; entry->workgroup_size[0] && i < 3; i++) {
    buffer_printf(out, "%s%u", i ? " x " : "  workgroup size: ", entry->workgroup_size[i]);
    if (entry->workgroup_size_ids[i] != SPRY_NONE) buffer_printf(out, " (constant %u)", entry->workgroup_size_ids[i]);
    if (i == 2) buffer_printf(out, "\n");
  }
  Buffer rows = {0};
  append_stage_rows(&rows, reflection, "in", entry->inputs, entry->input_count);
  append_stage_rows(&rows, reflection, "out", entry->outputs, entry->output_count);
  /* The table of all descriptors says the same of a lone entry point. */
  for (uint32_t i = 0; reflection->entry_point_count > 1 && i < entry->descriptor_count; i++) {
    const SpryDescriptor *descriptor = entry->descriptors[i];
    buffer_printf(&rows, "descriptor\tset %u, binding %u\t", descriptor->set, descriptor->binding);
    append_declaration(&rows, reflection, descriptor->field);
    buffer_printf(&rows, "\t\t%s\n", access_words(descriptor->field->access));
  }
  if (entry->push_constants)
    buffer_printf(&rows, "push\toffset %u, size %u\n", entry->push_constants->offset, entry->push_constants->size);
  append_table(out, &rows);
}

static void append_descriptors(Buffer *out, const SpryReflection *reflection) {
  buffer_printf(out, "\nDescriptors\n");
  Buffer rows = {0};
  buffer_printf(&rows, "set\tbinding\ttype\tcount\taccess\tdeclaration\n");
  for (uint32_t i = 0; i < reflection->descriptor_count; i++) {
    const SpryDescriptor *descriptor = reflection->descriptors[i];
    buffer_printf(&rows, "%u\t%u\t%s\t", descriptor->set, descriptor->binding, descriptor->type_name);
    descriptor->count ? buffer_printf(&rows, "%u", descriptor->count) : buffer_printf(&rows, "any");
    buffer_printf(&rows, "\t%s\t", access_words(descriptor->field->access));
    append_declaration(&rows, reflection, descriptor->field);
    if (descriptor->input_attachment != SPRY_NONE)
      buffer_printf(&rows, "\tinput attachment %u", descriptor->input_attachment);
    if (descriptor->counter_binding != SPRY_NONE)
      buffer_printf(&rows, "\tcounter at set %u, binding %u", descriptor->counter_set, descriptor->counter_binding);
    buffer_printf(&rows, "\n");
  }
  append_table(out, &rows);
  for (uint32_t i = 0; i < reflection->descriptor_count; i++) {
    const SpryDescriptor *descriptor = reflection->descriptors[i];
    if (!descriptor->field->member_count) continue;
    buffer_printf(out, "\nSet %u, binding %u: ", descriptor->set, descriptor->binding);
    append_block(out, reflection, descriptor->field);
  }
}

static void append_spec_constants(Buffer *out, const SpryReflection *reflection) {
  buffer_printf(out, "\nSpecialization constants\n");
  Buffer rows = {0};
  buffer_printf(&rows, "id\tdeclaration\tdefault\n");
  for (uint32_t i = 0; i < reflection->spec_constant_count; i++) {
    buffer_printf(&rows, "%u\t", reflection->spec_constants[i]->constant_id);
    append_declaration(&rows, reflection, reflection->spec_constants[i]->field);
    buffer_printf(&rows, "\t%s\n", reflection->spec_constants[i]->default_text);
  }
  append_table(out, &rows);
}

static void append_name_list(Buffer *out, const char *heading, const char *const *names, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    buffer_printf(out, "%s", i ? ", " : heading);
    append_name(out, names[i]);
  }
  if (count) buffer_printf(out, "\n");
}

void append_reflection_tables(Buffer *out, const SpryReflection *reflection) {
  buffer_printf(out, "SPIR-V 1.%u\n", reflection->version >> 8 & 0xFF);
  append_name_list(out, "  capabilities: ", reflection->capabilities, reflection->capability_count);
  append_name_list(out, "  extensions: ", reflection->extensions, reflection->extension_count);
  for (uint32_t i = 0; i < reflection->entry_point_count; i++)
    append_entry_point(out, reflection, reflection->entry_points[i]);
  if (reflection->descriptor_count) append_descriptors(out, reflection);
  for (uint32_t i = 0; i < reflection->push_constant_count; i++) {
    buffer_printf(out, "\nPush constants: ");
    append_block(out, reflection, reflection->push_constants[i]->field);
  }
  for (uint32_t i = 0; i < reflection->pointee_count; i++) {
    buffer_printf(out, "\nThrough pointers: ");
    append_block(out, reflection, reflection->pointees[i]);
  }
  if (reflection->spec_constant_count) append_spec_constants(out, reflection);
}
