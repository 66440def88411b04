/* Hands what the shader wrote to those who asked for it: the listener, the expectations and the files. */
#include "base/sort.h"
#include "run/dispatch/dispatcher.h"

static const double DEFAULT_TOLERANCE = 1e-6;

/* The type of `discarded`, which the module may not have. */
static const Type discard_flag_type = {.opcode = OpTypeBool, .numeric = {EVAL_BOOL, 1, 1, 1}, .cells = 1};

void add_stage_output(Dispatcher *dispatcher, Target target, double tolerance) {
  if (target.is_discard) target.type = &discard_flag_type;
  if (!target.type || target.type->cells == ABSENT ||
      (target.variable && target.variable->storage == StorageClassInput))
    refuse_setting(dispatcher, target.setting, "it is no output");
  BoundSetting output = {target, .tolerance = tolerance};
  if (target.setting->kind == SPRY_SETTING_EXPECT) output.values = values_for_target(dispatcher, &target);
  if (target.setting->kind != SPRY_SETTING_EXPECT) prepare_saving(dispatcher, &output);
  vec_push(dispatcher->machine.arena, dispatcher->outputs, output);
}

/* All is read before the run, so that a slip of the hand costs no wait. */
void prepare_results(Dispatcher *dispatcher) {
  double tolerance = DEFAULT_TOLERANCE;
  vec_each (const SprySetting, setting, dispatcher->settings) {
    if (setting->kind == SPRY_SETTING_TOLERANCE) {
      tolerance = real_in_setting(dispatcher, setting, (SettingWord){setting->text, (uint32_t)strlen(setting->text)});
      if (!(tolerance >= 0)) refuse_setting(dispatcher, setting, "it must not be negative");
    }
    if (setting->kind != SPRY_SETTING_EXPECT && setting->kind != SPRY_SETTING_SAVE &&
        setting->kind != SPRY_SETTING_PICTURE)
      continue;
    Target target = find_target(dispatcher, setting, StorageClassOutput);
    if (target_is_of_stage(dispatcher, &target)) {
      add_stage_output(dispatcher, target, tolerance);
      continue;
    }
    BoundSetting result = {target, .tolerance = tolerance};
    uint64_t first;
    if (target.type && target.type->holds_handles) {
      uint64_t count = texels_of_target(dispatcher, &target, &first);
      if (setting->kind == SPRY_SETTING_EXPECT) values_for_texels(dispatcher, &target, count);
    } else if (setting->kind == SPRY_SETTING_EXPECT) {
      result.values = values_for_target(dispatcher, &target);
      require_within_buffer(dispatcher, &target, result.values.count);
    } else if (setting->kind == SPRY_SETTING_PICTURE) {
      refuse_setting(dispatcher, setting, "it is neither an image nor the output of a fragment shader");
    }
    vec_push(dispatcher->machine.arena, dispatcher->memory_results, result);
  }
}

/* ---- As each invocation, vertex or batch ends ---- */

static bool passes_to_next_stage(const Machine *machine, const Variable *variable) {
  uint32_t stage = stage_of(machine);
  if (variable->storage == StorageClassTaskPayloadWorkgroupEXT) return stage == ExecutionModelTaskEXT;
  return variable->storage == StorageClassIncomingRayPayloadKHR ||
         variable->storage == StorageClassIncomingCallableDataKHR;
}

static Value peek_value(Machine *machine, Cell pointer, const Type *type) {
  Value value = {spare_cells(machine, type->cells), type};
  peek_cells(machine, pointer, value);
  return value;
}

static void show_variable(Dispatcher *dispatcher, const Variable *variable, const char *suffix) {
  dispatcher->name.count = 0;
  name_variable(&dispatcher->name, dispatcher, variable);
  show_value(dispatcher, SPRY_EVENT_OUTPUT, peek_value(&dispatcher->machine, variable->pointer, variable->type),
             suffix);
}

static void show_stage_outputs(Dispatcher *dispatcher, const char *suffix) {
  Machine *machine = &dispatcher->machine;
  if (machine->self->discarded) {
    dispatcher->name.count = 0;
    text_printf(&dispatcher->name, "discarded%s", suffix);
    send_event(dispatcher, (SpryEvent){SPRY_EVENT_OUTPUT, text_string(&dispatcher->name), "bool", "true"});
    return;
  }
  for (uint32_t at = first_interface_at(machine); at < machine->entry->word_count; at++)
    if (interface_variable(machine, at, StorageClassOutput))
      show_variable(dispatcher, interface_variable(machine, at, StorageClassOutput), suffix);
  if (!stage_traces_rays(stage_of(machine)) && stage_of(machine) != ExecutionModelTaskEXT) return;
  vec_each (Variable, variable, machine->variables)
    if (passes_to_next_stage(machine, variable) && variable->type && variable->type->cells != ABSENT)
      show_variable(dispatcher, variable, suffix);
}

/* Which copy of the outputs is ready. Pixels count along the rows. */
static uint32_t number_of_copy(Dispatcher *dispatcher, Position *position) {
  const Machine *machine = &dispatcher->machine;
  uint32_t stage = stage_of(machine), serial = serial_of(machine, machine->self);
  if (stage == ExecutionModelGeometry || stage_shares_outputs(stage)) {
    *position = (Position){{stage == ExecutionModelGeometry ? dispatcher->vertices++ : machine->launch.batch}};
    return position->at[0];
  }
  *position = position_of(dispatcher, serial);
  return stage == ExecutionModelFragment ? position->at[1] * dispatcher->extent[0] + position->at[0] : serial;
}

void collect_results(Machine *machine) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  Position position;
  uint32_t number = number_of_copy(dispatcher, &position);
  bool is_fragment = stage_of(machine) == ExecutionModelFragment, discarded = machine->self->discarded;
  if (is_fragment && (position.at[0] >= dispatcher->extent[0] || position.at[1] >= dispatcher->extent[1])) return;
  if (dispatcher->checker && !discarded) check_outputs(dispatcher->checker, machine);
  if (dispatcher->shows_outputs) {
    PositionSuffix suffix = position_suffix(dispatcher, position);
    show_stage_outputs(dispatcher,
                       stage_shares_outputs(stage_of(machine)) && dispatcher->batches == 1 ? "" : suffix.text);
  }
  vec_each (BoundSetting, output, dispatcher->outputs) {
    const Target *target = &output->target;
    if ((target->has_position && !same_position(target->position, position)) || (discarded && !target->is_discard))
      continue;
    Cell flag = {discarded};
    Value value =
        target->is_discard ? (Value){&flag, target->type} : peek_value(machine, target->pointer, target->type);
    if (target->setting->kind == SPRY_SETTING_EXPECT)
      expect_of_copy(dispatcher, output, number, position, value);
    else
      save_copy(dispatcher, output, target->has_position ? 0 : number, value);
  }
}

/* A vertex that is emitted shows as its outputs. */
void show_act(Machine *machine, uint32_t part, Value value) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  const Inst *inst = machine->current;
  if (!dispatcher->shows_outputs || inst->opcode == OpEmitVertex || inst->opcode == OpExtInst) return;
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  PositionSuffix suffix = position_suffix(dispatcher, position_of(dispatcher, serial_of(machine, machine->self)));
  dispatcher->name.count = 0;
  text_add(&dispatcher->name, opcode_name(inst->opcode) + strlen("Op"));
  if (part) {
    text_add_char(&dispatcher->name, '.');
    for (const char *at = part <= entry->operand_count ? operand_name(&entry_operands(entry)[part - 1]) : "Payload";
         *at; at++)
      if (*at != ' ') text_add_char(&dispatcher->name, *at);
    show_value(dispatcher, SPRY_EVENT_OUTPUT, value, suffix.text);
  } else if (inst->word_count == 1) {
    text_add(&dispatcher->name, suffix.text);
    send_event(dispatcher, (SpryEvent){SPRY_EVENT_OUTPUT, text_string(&dispatcher->name), "bool", "true"});
  }
}

/* ---- When all have ended ---- */

static void list_written(Machine *machine, const Written *written) {
  if (!machine->regions.items[written->region].holding)
    vec_push(machine->arena, dispatcher_of(machine)->written, *written);
}

static bool written_before(const void *context, const void *a, const void *b) {
  const Written *first = a, *second = b;
  const Region *regions = context;
  int order = compare_places(&regions[first->region].place, &regions[second->region].place);
  return order ? order < 0 : first->offset < second->offset;
}

/* Shows the scalar, vector or matrix around the bytes, unless it was the last to be shown. */
static void show_written(Dispatcher *dispatcher, Written written, Cell *last) {
  Machine *machine = &dispatcher->machine;
  Cell cells[EVAL_MAX_LANES];
  dispatcher->name.count = 0;
  NamedPart part = name_pointee(&dispatcher->name, dispatcher, (Cell){written.offset, written.region}, NULL);
  if (part.pointer.region == last->region && part.pointer.bits == last->bits) return;
  *last = part.pointer;
  if (part.type) {
    peek_cells(machine, part.pointer, (Value){cells, part.type});
    show_value(dispatcher, SPRY_EVENT_OUTPUT, (Value){cells, part.type}, "");
    return;
  }
  Scalar value = written.value;
  Type type = {.numeric = {value.kind, value.width, 1, 1}};
  dispatcher->text.count = dispatcher->type.count = 0;
  text_add(&dispatcher->type, value.kind == EVAL_FLOAT ? "float" : "uint");
  if (value.width != 32) text_printf(&dispatcher->type, "%u_t", value.width);
  format_scalar(&dispatcher->text, (Cell){value.bits, .undefined = value.undefined}, &type);
  send_event(dispatcher, (SpryEvent){SPRY_EVENT_OUTPUT, text_string(&dispatcher->name), text_string(&dispatcher->type),
                                     text_string(&dispatcher->text)});
}

/* A window does not know what its bytes were written as, so where the module does not say, they show as words. */
static void show_window(Dispatcher *dispatcher, uint32_t region, const Window *window) {
  const Texture *texture = dispatcher->machine.regions.items[region].texture;
  Cell last = {0};
  for (uint32_t at = 0; window->written && at < window->size; at++) {
    if (!bits_has(window->written, at)) continue;
    if (texture) {
      show_texel(dispatcher, SPRY_EVENT_OUTPUT, region, at / texture->texel_bytes);
      continue;
    }
    Cell pointer = {window->start + at, region};
    uint32_t size = at % 4 == 0 && window->size - at >= 4 ? 4 : 1;
    show_written(dispatcher,
                 (Written){region, 0, pointer.bits, read_bytes(&dispatcher->machine, pointer, EVAL_INT, size * 8)},
                 &last);
    if (last.bits == pointer.bits && size == 4 &&
        (!variable_around(&dispatcher->machine, pointer) || !variable_around(&dispatcher->machine, pointer)->type))
      at += 3;
  }
}

static void show_memory(Dispatcher *dispatcher) {
  Machine *machine = &dispatcher->machine;
  Cell last = {0};
  visit_written(machine, list_written);
  sort_stable(&dispatcher->job->scratch, dispatcher->written.items, dispatcher->written.count, sizeof(Written),
              written_before, machine->regions.items);
  vec_each (Written, written, dispatcher->written) show_written(dispatcher, *written, &last);
  for (uint32_t region = 0; region < machine->regions.count; region++) {
    if (machine->regions.items[region].texture)
      show_window(dispatcher, region, &machine->regions.items[region].texture->window);
    for (const Window *window = machine->regions.items[region].windows; window; window = window->next)
      show_window(dispatcher, region, window);
  }
}

void finish_results(Dispatcher *dispatcher) {
  if (dispatcher->shows_outputs) show_memory(dispatcher);
  vec_each (BoundSetting, output, dispatcher->outputs)
    (output->target.setting->kind == SPRY_SETTING_EXPECT ? finish_expectation : send_saved_copies)(dispatcher, output);
  vec_each (BoundSetting, result, dispatcher->memory_results)
    (result->target.setting->kind == SPRY_SETTING_EXPECT ? expect_of_memory : save_memory)(dispatcher, result);
}
