#include "reflection.h"

static void optional_number(Buffer *out, const char *key, uint32_t value) {
  if (value != SPRY_NONE) json_number(out, key, value);
}

static void optional_string(Buffer *out, const char *key, const char *value) {
  if (*value) json_string(out, key, value);
}

static void put_numbers(Buffer *out, const char *key, const uint32_t *numbers, uint32_t count, bool may_be_none) {
  json_put(out, key, "[");
  for (uint32_t i = 0; i < count; i++)
    may_be_none &&numbers[i] == SPRY_NONE ? json_put(out, NULL, "null") : json_number(out, NULL, numbers[i]);
  json_close(out, "]");
}

static void put_strings(Buffer *out, const char *key, const char *const *strings, uint32_t count) {
  json_put(out, key, "[");
  for (uint32_t i = 0; i < count; i++) json_string(out, NULL, strings[i]);
  json_close(out, "]");
}

static void put_access(Buffer *out, uint32_t access) {
  json_bool(out, "used", access & SPRY_ACCESS_USE);
  json_bool(out, "read", access & SPRY_ACCESS_READ);
  json_bool(out, "written", access & SPRY_ACCESS_WRITE);
}

static void put_dimensions(Buffer *out, const SpryField *field) {
  json_put(out, "array", "[");
  for (uint32_t i = 0; i < field->dimension_count; i++) {
    const SpryDimension *dimension = field->dimensions[i];
    json_put(out, NULL, "{");
    json_number(out, "length", dimension->length);
    if (dimension->stride) json_number(out, "stride", dimension->stride);
    if (dimension->specialized) json_bool(out, "specialized", true);
    json_close(out, "}");
  }
  json_close(out, "]");
}

/* The size of an input or output means nothing. */
static void put_field(Buffer *out, const char *key, const SpryField *field, bool has_layout) {
  static const char *const kinds[] = {"opaque", "bool", "int", "uint", "float", "struct", "pointer"};
  json_put(out, key, "{");
  json_string(out, "name", field->name);
  json_string(out, "type", field->type);
  json_string(out, "kind", kinds[field->kind]);
  if (field->rows) {
    json_number(out, "width", field->width);
    json_number(out, "rows", field->rows);
    json_number(out, "columns", field->columns);
  }
  if (field->dimension_count) put_dimensions(out, field);
  if (has_layout && field->kind != SPRY_KIND_OPAQUE) {
    optional_number(out, "offset", field->offset);
    json_number(out, "size", field->size);
  }
  if (field->matrix_stride) {
    json_number(out, "matrix_stride", field->matrix_stride);
    json_bool(out, "row_major", field->row_major);
  }
  optional_number(out, "pointee", field->pointee);
  put_access(out, field->access);
  if (field->kind == SPRY_KIND_STRUCT) {
    json_put(out, "members", "[");
    for (uint32_t i = 0; i < field->member_count; i++) put_field(out, NULL, field->members[i], has_layout);
    json_close(out, "]");
  }
  json_close(out, "}");
}

static void put_descriptors(Buffer *out, const SpryDescriptor *const *descriptors, uint32_t count) {
  json_put(out, "descriptors", "[");
  for (uint32_t i = 0; i < count; i++) {
    const SpryDescriptor *descriptor = descriptors[i];
    json_put(out, NULL, "{");
    json_number(out, "set", descriptor->set);
    json_number(out, "binding", descriptor->binding);
    json_string(out, "name", descriptor->field->name);
    json_string(out, "type", descriptor->type_name);
    json_number(out, "vk_type", descriptor->type);
    json_number(out, "count", descriptor->count);
    put_access(out, descriptor->field->access);
    optional_number(out, "input_attachment", descriptor->input_attachment);
    if (descriptor->image_format) json_number(out, "vk_format", descriptor->image_format);
    optional_number(out, "counter_set", descriptor->counter_set);
    optional_number(out, "counter_binding", descriptor->counter_binding);
    optional_string(out, "user_type", descriptor->user_type);
    put_field(out, "field", descriptor->field, true);
    json_close(out, "}");
  }
  json_close(out, "]");
}

static void put_push_constants(Buffer *out, const SpryPushConstants *const *blocks, uint32_t count) {
  json_put(out, "push_constants", "[");
  for (uint32_t i = 0; i < count; i++) {
    json_put(out, NULL, "{");
    json_string(out, "name", blocks[i]->field->name);
    json_number(out, "offset", blocks[i]->offset);
    json_number(out, "size", blocks[i]->size);
    put_field(out, "field", blocks[i]->field, true);
    json_close(out, "}");
  }
  json_close(out, "]");
}

static void put_stage_variable(Buffer *out, const SpryStageVariable *variable) {
  json_put(out, NULL, "{");
  json_string(out, "name", variable->field->name);
  if (variable->block) json_string(out, "block", variable->block->type);
  optional_string(out, "built_in", variable->built_in);
  if (variable->location != SPRY_NONE) {
    json_number(out, "location", variable->location);
    json_number(out, "location_count", variable->location_count);
    json_number(out, "component", variable->component);
    json_number(out, "index", variable->index);
  }
  optional_string(out, "format", variable->format_name);
  if (variable->format) json_number(out, "vk_format", variable->format);
  optional_string(out, "semantic", variable->semantic);
  json_put(out, "qualifiers", "[");
  for (uint32_t bit = 0; qualifier_name(bit); bit++)
    if (variable->qualifiers >> bit & 1) json_string(out, NULL, qualifier_name(bit));
  json_close(out, "]");
  put_access(out, variable->field->access);
  put_field(out, "field", variable->field, false);
  json_close(out, "}");
}

static void put_stage_variables(Buffer *out, const char *key, const SpryStageVariable *const *list, uint32_t count) {
  json_put(out, key, "[");
  for (uint32_t i = 0; i < count; i++) put_stage_variable(out, list[i]);
  json_close(out, "]");
}

static void put_entry_point(Buffer *out, const SpryEntryPoint *entry) {
  json_put(out, NULL, "{");
  json_string(out, "name", entry->name);
  json_string(out, "model", entry->model);
  json_number(out, "vk_stage", entry->stage);
  if (entry->workgroup_size[0]) {
    put_numbers(out, "workgroup_size", entry->workgroup_size, 3, false);
    put_numbers(out, "workgroup_size_ids", entry->workgroup_size_ids, 3, true);
  }
  json_put(out, "modes", "[");
  for (uint32_t i = 0; i < entry->mode_count; i++) {
    json_put(out, NULL, "{");
    json_string(out, "name", entry->modes[i]->name);
    put_numbers(out, "operands", entry->modes[i]->operands, entry->modes[i]->operand_count, false);
    json_close(out, "}");
  }
  json_close(out, "]");
  put_stage_variables(out, "inputs", entry->inputs, entry->input_count);
  put_stage_variables(out, "outputs", entry->outputs, entry->output_count);
  put_descriptors(out, entry->descriptors, entry->descriptor_count);
  put_push_constants(out, &entry->push_constants, entry->push_constants != NULL);
  json_close(out, "}");
}

static void put_spec_constant(Buffer *out, const SprySpecConstant *constant) {
  json_put(out, NULL, "{");
  json_number(out, "id", constant->constant_id);
  json_string(out, "name", constant->field->name);
  json_string(out, "type", constant->field->type);
  json_number(out, "size", constant->field->size);
  json_string(out, "default", constant->default_text);
  json_number(out, "default_bits", constant->default_bits);
  json_close(out, "}");
}

void append_reflection_json(Buffer *out, const SpryReflection *reflection, const char *path) {
  json_put(out, NULL, "{");
  json_string(out, "file", path);
  json_put(out, "version", "");
  buffer_printf(out, "\"1.%u\"", reflection->version >> 8 & 0xFF);
  put_strings(out, "capabilities", reflection->capabilities, reflection->capability_count);
  put_strings(out, "extensions", reflection->extensions, reflection->extension_count);
  json_put(out, "entry_points", "[");
  for (uint32_t i = 0; i < reflection->entry_point_count; i++) put_entry_point(out, reflection->entry_points[i]);
  json_close(out, "]");
  put_descriptors(out, reflection->descriptors, reflection->descriptor_count);
  put_push_constants(out, reflection->push_constants, reflection->push_constant_count);
  json_put(out, "spec_constants", "[");
  for (uint32_t i = 0; i < reflection->spec_constant_count; i++) put_spec_constant(out, reflection->spec_constants[i]);
  json_close(out, "]");
  json_put(out, "pointees", "[");
  for (uint32_t i = 0; i < reflection->pointee_count; i++) put_field(out, NULL, reflection->pointees[i], true);
  json_close(out, "]}\n");
}
