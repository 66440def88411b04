/* Puts what the settings give where the shader finds it. */
#include "run/dispatch/dispatcher.h"

/* ---- Specialization constants ---- */

static bool names_constant(const Dispatcher *dispatcher, const char *target, const Inst *constant, uint32_t spec_id) {
  uint64_t number;
  const char *rest = target + strlen("spec:");
  if (!strncmp(target, "spec:", strlen("spec:"))) return take_natural(&rest, &number) && !*rest && number == spec_id;
  return *target && !strcmp(target, given_name_of(dispatcher, constant->id, ABSENT));
}

static void take_constant(Dispatcher *dispatcher, const SprySetting *setting, Value value) {
  uint32_t size = stored_width(&dispatcher->machine, value.type) / 8;
  Cell given = {0};
  if (setting->kind == SPRY_SETTING_MEMORY) {
    if (setting->size != size) refuse_setting(dispatcher, setting, "the constant has %u bytes", size);
    memcpy(&given.bits, setting->data, size);
    if (value.type->numeric.kind == EVAL_BOOL) given.bits = given.bits != 0;
  } else {
    SettingWord word;
    if (count_setting_words(setting) != 1) refuse_setting(dispatcher, setting, "a constant takes one value");
    next_setting_word(&(const char *){setting->text}, &word);
    given = scalar_in_setting(dispatcher, setting, word, value.type);
  }
  if (!given.undefined) *value.cells = given;
}

void specialize_as_set(Machine *machine, const Inst *constant, uint32_t spec_id, Value value) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  vec_each (const SprySetting, setting, dispatcher->settings) {
    if (setting->kind != SPRY_SETTING_VALUES && setting->kind != SPRY_SETTING_MEMORY) continue;
    if (!names_constant(dispatcher, setting->target, constant, spec_id)) continue;
    bits_add(dispatcher->used_settings, (uint32_t)(setting - dispatcher->settings.items));
    take_constant(dispatcher, setting, value);
  }
  if (!dispatcher->shows_inputs) return;
  dispatcher->name.count = 0;
  text_add(&dispatcher->name, given_name_of(dispatcher, constant->id, ABSENT));
  if (!dispatcher->name.count) text_printf(&dispatcher->name, "spec:%u", spec_id);
  show_value(dispatcher, SPRY_EVENT_INPUT, value, "");
}

/* ---- Images ---- */

static void bind_image(Dispatcher *dispatcher, const Target *target) {
  const Inst *image = target->type ? target->type->inst : NULL;
  if (image && image->opcode == OpTypeSampledImage) image = index_def(dispatcher->machine.index, image->words[2]);
  if (!image || image->opcode != OpTypeImage || target->has_texel)
    refuse_setting(dispatcher, target->setting, "it is no image");
  Texture *texture = texture_setting(dispatcher, target->setting, image);
  region_of(&dispatcher->machine, target->pointer)->texture = texture;
}

static void bind_sampler(Dispatcher *dispatcher, const Target *target) {
  if (!target->type || (target->type->opcode != OpTypeSampler && target->type->opcode != OpTypeSampledImage))
    refuse_setting(dispatcher, target->setting, "it is no sampler");
  Sampler *sampler = sampler_setting(dispatcher, target->setting);
  region_of(&dispatcher->machine, target->pointer)->sampler = sampler;
}

static bool is_image_target(const Target *target) { return target->type && target->type->holds_handles; }

/* With only its first level given, an image is a copy. */
static void bind_texels(Dispatcher *dispatcher, const Target *target) {
  const SprySetting *setting = target->setting;
  uint64_t first, count = texels_of_target(dispatcher, target, &first);
  Texture *texture = region_of(&dispatcher->machine, target->pointer)->texture;
  if (target->has_texel) refuse_setting(dispatcher, setting, "raw bytes are for a whole image");
  texture->has_own_levels = setting->size == texture->window.size;
  if (!texture->has_own_levels && setting->size != count * texture->texel_bytes)
    refuse_setting(dispatcher, setting, "the image has %llu bytes, and %llu in its first level; not %llu",
                   (unsigned long long)texture->window.size, (unsigned long long)count * texture->texel_bytes,
                   (unsigned long long)setting->size);
  texture->window.bytes =
      texture->has_own_levels
          ? setting->data
          : memcpy(arena_zeroed(dispatcher->machine.arena, texture->window.size), setting->data, setting->size);
}

static void seed_texels(Machine *machine, const Region *region) {
  Texture *texture = region->texture;
  const TexelFormat *format = texture->format;
  HostPlace place = region->place;
  texture->window.bytes = arena_zeroed(machine->arena, texture->window.size);
  for (uint64_t number = 0, count = level_start(texture, 1); number < count; number++) {
    for (uint32_t i = 0; i < texel_format_channels(format); i++, place.offset++) {
      Scalar value = seeded_scalar(&machine->trial, place, holds_integers(format) ? EVAL_INT : EVAL_FLOAT, 32);
      if (format->kind < CHANNEL_FLOAT) /* the style's range would mostly be clamped */
        value.bits = eval_float_bits((double)(hash_place(machine->trial.seed, place) >> 56) / 255, 32);
      set_channel_scalar(format, texel_bytes(texture, number), i, value);
    }
  }
}

static void set_texels(Dispatcher *dispatcher, const Target *target) {
  uint64_t first, count = texels_of_target(dispatcher, target, &first);
  const Texture *texture = region_of(&dispatcher->machine, target->pointer)->texture;
  TexelValues given = values_for_texels(dispatcher, target, count);
  uint32_t channels = texel_format_channels(texture->format);
  for (uint64_t at = 0; at < count * channels; at++)
    if (!given.is_any[at % given.count])
      set_channel_value(texture->format, texel_bytes(texture, first + at / channels), (uint32_t)(at % channels),
                        given.values[at % given.count]);
}

/* ---- Buffers ---- */

static void bind_bytes(Dispatcher *dispatcher, const Target *target) {
  Machine *machine = &dispatcher->machine;
  const SprySetting *setting = target->setting;
  Region *region = region_of(machine, target->pointer);
  bool sets_size =
      target->pointer.region != REGION_PHYSICAL && (target->is_whole || trailing_array(machine, target).type);
  if (setting->size > MAX_GIVEN_BYTES) refuse_setting(dispatcher, setting, "it is larger than 1 GiB");
  if (!sets_size && target->type && target->type->cells != ABSENT && !target->type->numeric.rows &&
      setting->size > target->type->layout->padded_size)
    refuse_setting(dispatcher, setting, "it has only %llu bytes",
                   (unsigned long long)target->type->layout->padded_size);
  Window window = {setting->data, target->pointer.bits, setting->size, .next = region->windows};
  region->windows = arena_copy(machine->arena, &window, sizeof window);
  if (sets_size) region->size = window.start + window.size;
}

static void set_length(Dispatcher *dispatcher, const Target *target) {
  NamedPart array = trailing_array(&dispatcher->machine, target);
  if (!array.type || array.pointer.region < REGION_FIRST_RESOURCE)
    refuse_setting(dispatcher, target->setting, "it is no runtime array in a buffer, and does not end in one");
  Region *region = region_of(&dispatcher->machine, array.pointer);
  uint64_t size = array.pointer.bits + natural_setting(dispatcher, target->setting, 0, INT32_MAX) * array.type->stride;
  if (region->size < size && region->windows)
    refuse_setting(dispatcher, target->setting, "that is more than the bytes that it was given");
  region->size = size;
}

static void store_next_value(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  Cell *cell = (*(Cell **)context)++;
  if (!cell->undefined) store_cells(machine, pointer, (Value){cell, scalar});
}

/* Values for all of a runtime array give it its length, unless it has one. */
static void set_values(Dispatcher *dispatcher, const Target *target) {
  Machine *machine = &dispatcher->machine;
  GivenValues values = values_for_target(dispatcher, target);
  NamedPart array = trailing_array(machine, target);
  uint64_t step = 0, fixed = fixed_scalars(target->type, &step);
  Region *region = region_of(machine, target->pointer);
  if (array.type && step && region->size == UINT64_MAX && target->pointer.region != REGION_PHYSICAL)
    region->size = array.pointer.bits + (values.count - fixed) / step * array.type->stride;
  require_within_buffer(dispatcher, target, values.count);
  visit_scalars(machine, target->pointer, target->type, values.count, store_next_value, &(Cell *){values.cells});
}

/* ---- The inputs of a stage ---- */

static void add_packed_size(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  (void)pointer;
  *(uint32_t *)context += stored_width(machine, scalar) / 8;
}

uint32_t packed_bytes(Machine *machine, const Type *type) {
  uint32_t size = 0;
  visit_scalars(machine, (Cell){0, REGION_OWN}, type, type->cells, add_packed_size, &size);
  return size;
}

typedef struct Unpacker {
  const uint8_t *bytes;
  Cell *next;
} Unpacker;

static void unpack_scalar(Machine *machine, void *context, Cell pointer, const Type *scalar) {
  (void)pointer;
  Unpacker *unpacker = context;
  Cell cell = {0};
  memcpy(&cell.bits, unpacker->bytes, stored_width(machine, scalar) / 8);
  unpacker->bytes += stored_width(machine, scalar) / 8;
  if (scalar->numeric.kind == EVAL_BOOL) cell.bits = cell.bits != 0;
  *unpacker->next++ = cell;
}

static GivenValues unpack_copies(Dispatcher *dispatcher, const Target *target) {
  Machine *machine = &dispatcher->machine;
  const SprySetting *setting = target->setting;
  uint32_t size = packed_bytes(machine, target->type), each = target->type->cells;
  if (!size || !setting->size || setting->size % size || setting->size > MAX_GIVEN_BYTES / sizeof(Cell))
    refuse_setting(dispatcher, setting, "it takes %u bytes for each invocation, up to 64 MiB; not %llu", size,
                   (unsigned long long)setting->size);
  GivenValues values = {arena_array(machine->arena, Cell, setting->size / size * each),
                        (uint32_t)(setting->size / size * each)};
  Unpacker unpacker = {setting->data, values.cells};
  for (uint32_t done = 0; done < values.count; done += each)
    visit_scalars(machine, target->pointer, target->type, each, unpack_scalar, &unpacker);
  return values;
}

/* The inputs of a primitive or patch are the same for all its invocations. */
static bool inputs_are_of_batch(const Machine *machine) {
  return stage_of(machine) == ExecutionModelGeometry || stage_of(machine) == ExecutionModelTessellationControl;
}

static void add_stage_input(Dispatcher *dispatcher, const Target *target) {
  Machine *machine = &dispatcher->machine;
  GivenValues values = target->setting->kind == SPRY_SETTING_MEMORY ? unpack_copies(dispatcher, target)
                                                                    : values_for_target(dispatcher, target);
  uint32_t copies = values.count / target->type->cells;
  uint32_t wanted = dispatcher->draws ? 4 : inputs_are_of_batch(machine) ? dispatcher->batches : machine->launch.total;
  if (is_in_bytes(target->pointer) && (copies > 1 || target->has_position))
    refuse_setting(dispatcher, target->setting, "a payload takes one value for all invocations");
  if (copies != 1 && copies < wanted)
    refuse_setting(dispatcher, target->setting, "it has values for %u %s, and there are %u", copies,
                   dispatcher->draws ? "corners" : "invocations", wanted);
  if (copies > wanted && (dispatcher->draws || stage_of(machine) == ExecutionModelFragment ||
                          target->setting->kind != SPRY_SETTING_MEMORY))
    refuse_setting(dispatcher, target->setting, "it has values for %u %s, and there are only %u", copies,
                   dispatcher->draws ? "corners" : "invocations", wanted);
  if (is_in_bytes(target->pointer))
    visit_scalars(machine, target->pointer, target->type, values.count, store_next_value, &(Cell *){values.cells});
  else
    vec_push(machine->arena, dispatcher->inputs, (BoundSetting){*target, values});
}

/* Across a drawing, a float goes evenly from corner to corner. Anything else is that of the first. */
static Cell between_corners(const Dispatcher *dispatcher, const Cell *corners, uint32_t pitch, EvalType type,
                            Position pixel) {
  double sum = 0;
  for (uint32_t corner = 0; corner < 4; corner++) {
    double weight = 1;
    for (uint32_t axis = 0; axis < 2; axis++) {
      double along = (pixel.at[axis] + 0.5) / dispatcher->extent[axis];
      weight *= corner >> axis & 1 ? along : 1 - along;
    }
    if (type.kind != EVAL_FLOAT || corners[(size_t)corner * pitch].undefined) return *corners;
    sum += weight * eval_float_value(corners[(size_t)corner * pitch].bits, type.width);
  }
  return (Cell){eval_float_bits(sum, type.width)};
}

static void supply_input(Dispatcher *dispatcher, const BoundSetting *input, Position position) {
  Machine *machine = &dispatcher->machine;
  Value value = pointed_at(machine, input->target.pointer, input->target.type);
  uint32_t each = value.type->cells,
           copy = inputs_are_of_batch(machine) ? machine->launch.batch : serial_of(machine, machine->self);
  const Type *scalar = value.type;
  while (scalar->element) scalar = scalar->element;
  for (uint32_t i = 0; i < each; i++) {
    const Cell *first = input->values.cells + i;
    Cell cell = input->values.count == each ? *first
                : dispatcher->draws         ? between_corners(dispatcher, first, each, scalar->numeric, position)
                                            : first[(size_t)copy * each];
    if (!cell.undefined) value.cells[i] = cell;
  }
}

/* In a drawing, an input of two floats is most likely a texture coordinate. */
static void supply_drawn_input(Dispatcher *dispatcher, const Variable *variable, Position pixel) {
  Machine *machine = &dispatcher->machine;
  EvalType type = variable->type->numeric;
  uint32_t id = variable->inst->id;
  if (type.kind != EVAL_FLOAT || type.rows != 2 || type.columns != 1 ||
      !is_decorated(machine, id, DecorationLocation) || is_decorated(machine, id, DecorationFlat))
    return;
  for (uint32_t axis = 0; axis < 2; axis++)
    variable_contents(machine, variable->inst).cells[axis] =
        (Cell){eval_float_bits((pixel.at[axis] + 0.5) / dispatcher->extent[axis], type.width)};
}

static void show_stage_inputs(Dispatcher *dispatcher, Position position) {
  PositionSuffix suffix = position_suffix(dispatcher, position);
  Machine *machine = &dispatcher->machine;
  for (uint32_t at = first_interface_at(machine); at < machine->entry->word_count; at++) {
    const Variable *variable = interface_variable(machine, at, StorageClassInput);
    uint32_t built_in = variable ? decoration_of(machine, variable->inst->id, ABSENT, DecorationBuiltIn) : ABSENT;
    if (!variable || built_in == BuiltInFragCoord || launched_built_in(machine, built_in, 0, &(uint64_t){0})) continue;
    dispatcher->name.count = 0;
    name_variable(&dispatcher->name, dispatcher, variable);
    show_value(dispatcher, SPRY_EVENT_INPUT, variable_contents(machine, variable->inst), suffix.text);
  }
}

void supply_inputs(Machine *machine) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  bool is_fragment = stage_of(machine) == ExecutionModelFragment;
  if (!is_fragment && !dispatcher->inputs.count && !dispatcher->shows_inputs) return;
  Position position = inputs_are_of_batch(machine) ? (Position){{machine->launch.batch}}
                                                   : position_of(dispatcher, serial_of(machine, machine->self));
  /* A quad that sticks out of the drawing is filled up with helpers. */
  machine->self->discarded =
      is_fragment && (position.at[0] >= dispatcher->extent[0] || position.at[1] >= dispatcher->extent[1]);
  for (uint32_t at = first_interface_at(machine); at < machine->entry->word_count && is_fragment; at++) {
    const Variable *variable = interface_variable(machine, at, StorageClassInput);
    if (variable && dispatcher->draws) supply_drawn_input(dispatcher, variable, position);
    if (variable && decoration_of(machine, variable->inst->id, ABSENT, DecorationBuiltIn) == BuiltInHelperInvocation)
      variable_contents(machine, variable->inst).cells->bits = machine->self->discarded;
  }
  vec_each (BoundSetting, input, dispatcher->inputs)
    if (!input->target.has_position || same_position(input->target.position, position))
      supply_input(dispatcher, input, position);
  if (dispatcher->shows_inputs && !machine->self->discarded && !(inputs_are_of_batch(machine) && machine->self->number))
    show_stage_inputs(dispatcher, position);
}

/* ---- All the settings ---- */

static void bind_input(Dispatcher *dispatcher, const SprySetting *setting) {
  if (!strncmp(setting->target, "spec:", strlen("spec:")))
    refuse_setting(dispatcher, setting, "no constant has that SpecId");
  Target target = find_target(dispatcher, setting, StorageClassInput);
  bool is_raw = setting->kind == SPRY_SETTING_MEMORY,
       is_output = target.is_discard || (target.variable && target.variable->storage == StorageClassOutput);
  if (setting->kind == SPRY_SETTING_IMAGE) {
    bind_image(dispatcher, &target);
  } else if (setting->kind == SPRY_SETTING_SAMPLER) {
    bind_sampler(dispatcher, &target);
  } else if (setting->kind == SPRY_SETTING_LENGTH) {
    set_length(dispatcher, &target);
  } else if (is_output) {
    if (!is_raw) refuse_setting(dispatcher, setting, "it is an output");
    add_stage_output(dispatcher, target, 0);
  } else if (target_is_of_stage(dispatcher, &target) && target.type && target.type->cells != ABSENT) {
    add_stage_input(dispatcher, &target);
  } else if (is_image_target(&target)) {
    (is_raw ? bind_texels : set_texels)(dispatcher, &target);
  } else {
    (is_raw ? bind_bytes : set_values)(dispatcher, &target);
  }
}

static void bind_kind(Dispatcher *dispatcher, SprySettingKind kind) {
  vec_each (const SprySetting, setting, dispatcher->settings)
    if (setting->kind == kind && !bits_has(dispatcher->used_settings, (uint32_t)(setting - dispatcher->settings.items)))
      bind_input(dispatcher, setting);
}

/* Shapes come first and typed values last, so that these can change a part of what raw bytes gave. */
void bind_inputs(Dispatcher *dispatcher) {
  Machine *machine = &dispatcher->machine;
  bind_kind(dispatcher, SPRY_SETTING_IMAGE);
  bind_kind(dispatcher, SPRY_SETTING_SAMPLER);
  bind_kind(dispatcher, SPRY_SETTING_MEMORY);
  bind_kind(dispatcher, SPRY_SETTING_LENGTH);
  vec_each (Region, region, machine->regions)
    if (region->texture && !region->texture->window.bytes) seed_texels(machine, region);
  bind_kind(dispatcher, SPRY_SETTING_VALUES);
  vec_each (Region, region, machine->regions)
    if (region->texture && !region->texture->has_own_levels) make_levels(region->texture, 1);
}
