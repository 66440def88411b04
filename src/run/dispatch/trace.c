/* --trace: the source lines that one invocation runs, and the variables that each changes. */
#include "inspect/inspect.h"
#include "run/dispatch/dispatcher.h"

typedef struct SourceLine {
  const char *start;
  uint32_t length;
} SourceLine;

typedef struct Tracer {
  Observer observer;
  uint32_t serial;
  SourcePlace *places; /* by instruction */
  SourcePlace last;
  Vec(SourceLine) lines;
  Map line_numbers; /* from the hash of a file's name and a line to 1 + its position */
} Tracer;

static uint64_t source_line_key(const char *file, uint32_t line) {
  return hash_mix(hash_bytes(file, strlen(file)), line);
}

/* A compiler may put lines of its own before the text, and then a #line. */
static void split_source(Tracer *tracer, Machine *machine, const SpryEmbedded *source) {
  uint64_t number = 1;
  const char *text = source->text + (strncmp(source->text, "\xEF\xBB\xBF", 3) ? 0 : 3);
  while (*text) {
    const char *start = text + strspn(text, " \t"), *rest = start + strlen("#line");
    SourceLine line = {start, (uint32_t)strcspn(start, "\r\n")};
    vec_push(machine->arena, tracer->lines, line);
    map_put(machine->arena, &tracer->line_numbers, source_line_key(source->name, (uint32_t)number++),
            tracer->lines.count);
    if (!strncmp(start, "#line ", strlen("#line "))) take_natural(&(const char *){rest + strspn(rest, " ")}, &number);
    text = start + strcspn(start, "\n");
    text += *text != '\0';
  }
}

static bool is_traced(const Tracer *tracer, const Machine *machine) {
  return serial_of(machine, machine->self) == tracer->serial;
}

static void show_line(Tracer *tracer, Dispatcher *dispatcher, const Inst *inst) {
  SourcePlace place = tracer->places[index_number(dispatcher->machine.index, inst)];
  if (!place.file || !place.line || (place.file == tracer->last.file && place.line == tracer->last.line)) return;
  tracer->last = place;
  uint32_t found = map_get(&tracer->line_numbers, source_line_key(place.file, place.line));
  dispatcher->name.count = dispatcher->text.count = 0;
  text_printf(&dispatcher->name, "%s:%u", place.file, place.line);
  if (found)
    text_append(&dispatcher->text, tracer->lines.items[found - 1].start, tracer->lines.items[found - 1].length);
  send_event(dispatcher,
             (SpryEvent){SPRY_EVENT_LINE, text_string(&dispatcher->name), NULL, text_string(&dispatcher->text)});
}

/* An index of a DebugValue picks a member, which has a name, or an element. Returns the type of what it picks. */
static const Inst *name_debug_part(Dispatcher *dispatcher, const Inst *type, uint64_t number) {
  const Index *index = dispatcher->machine.index;
  if (!inst_is_debug(type, ShaderDebugTypeComposite)) {
    text_printf(&dispatcher->name, "[%llu]", (unsigned long long)number);
    return index_def(index, inst_word(type, 5));
  }
  const Inst *member = index_def(index, inst_word(type, 14 + (uint32_t)MIN(number, UINT16_MAX)));
  const char *name = string_of(index, inst_word(member, 5));
  text_printf(&dispatcher->name, ".%s", name ? name : "?");
  return index_def(index, inst_word(member, 6));
}

static void show_debug_value(Tracer *tracer, Machine *machine, const Inst *inst) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  const Inst *variable = index_def(machine->index, inst_word(inst, 5)),
             *type = index_def(machine->index, inst_word(variable, 6));
  const char *name = string_of(machine->index, inst_word(variable, 5));
  if (!name || slot_of(machine, inst_word(inst, 6))->kind < SLOT_CONSTANT ||
      is_pointer_type(operand(machine, inst, 6).type))
    return;
  show_line(tracer, dispatcher, inst);
  dispatcher->name.count = 0;
  text_add(&dispatcher->name, name);
  for (uint32_t at = 8; at < inst->word_count; at++)
    type = name_debug_part(dispatcher, type, scalar_operand(machine, inst, at).bits);
  show_value(dispatcher, SPRY_EVENT_CHANGE, operand(machine, inst, 6), "");
}

static void trace_step(Observer *observer, Machine *machine, const Inst *inst) {
  Tracer *tracer = (Tracer *)observer;
  if (!is_traced(tracer, machine)) return;
  bool only_leads_on = inst->opcode == OpBranch || inst->opcode == OpLoopMerge || inst->opcode == OpVariable;
  if (inst_is_debug(inst, ShaderDebugValue))
    show_debug_value(tracer, machine, inst);
  else if ((!has_no_effect(inst) || inst->set == SET_DEBUG_PRINTF) && !only_leads_on)
    show_line(tracer, dispatcher_of(machine), inst);
}

/* Compilers pass arguments through variables of their own, which have no name or a fixed one. */
static bool is_temporary(const Dispatcher *dispatcher, const Variable *variable) {
  if (!variable || variable->storage != StorageClassFunction) return false;
  const char *name = given_name_of(dispatcher, variable->inst->id, ABSENT);
  return !*name || !strcmp(name, "param") || !strncmp(name, "param.var.", strlen("param.var."));
}

static void show_pointee(Machine *machine, Cell pointer, const Type *type) {
  if (pointer.undefined || pointer.region == REGION_NULL || type->cells == ABSENT || !type->inst) return;
  Value value = {spare_cells(machine, type->cells), type};
  peek_cells(machine, pointer, value);
  show_value(dispatcher_of(machine), SPRY_EVENT_CHANGE, value, "");
}

/* Within a function, what a parameter points to goes by the parameter's name. */
static void show_change(Machine *machine, uint32_t pointer_id, Cell pointer, const Type *type) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  const Inst *root = index_def(machine->index, pointer_id);
  while (root->opcode == OpAccessChain || root->opcode == OpInBoundsAccessChain)
    root = index_def(machine->index, root->words[3]);
  const char *name =
      root->opcode == OpFunctionParameter && !is_in_bytes(pointer) ? given_name_of(dispatcher, root->id, ABSENT) : "";
  dispatcher->name.count = 0;
  if (*name && !pointer.undefined) {
    Value base = value_of(machine, root->id);
    text_add(&dispatcher->name, name);
    name_part_within(&dispatcher->name, dispatcher, (NamedPart){*base.cells, pointee_of(machine, base.type)}, pointer,
                     type);
  } else if (!pointer.undefined && !is_temporary(dispatcher, variable_around(machine, pointer))) {
    name_pointee(&dispatcher->name, dispatcher, pointer, type);
  }
  if (dispatcher->name.count) show_pointee(machine, pointer, type);
}

static void show_parameter(Tracer *tracer, Machine *machine, const Inst *parameter) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  Value value = value_of(machine, parameter->id);
  const char *name = given_name_of(dispatcher, parameter->id, ABSENT);
  if (!*name || (is_pointer_type(value.type) && is_in_bytes(*value.cells))) return;
  show_line(tracer, dispatcher, index_def(machine->index, vec_last(machine->self->frames).function));
  dispatcher->name.count = 0;
  text_add(&dispatcher->name, name);
  if (value.type->opcode == OpTypePointer)
    show_pointee(machine, *value.cells, pointee_of(machine, value.type));
  else
    show_value(dispatcher, SPRY_EVENT_CHANGE, value, "");
}

/* A store shows whole, where the accesses to its bytes would come one scalar at a time. */
static void trace_result(Observer *observer, Machine *machine, const Inst *inst) {
  Tracer *tracer = (Tracer *)observer;
  if (!is_traced(tracer, machine)) return;
  if (inst->opcode == OpStore)
    show_change(machine, inst->words[1], scalar_operand(machine, inst, 1), operand(machine, inst, 2).type);
  if (inst->opcode == OpFunctionParameter) show_parameter(tracer, machine, inst);
}

static void trace_access(Observer *observer, Machine *machine, const MemoryAccess *access) {
  if (access->writes && machine->current->opcode != OpStore && is_traced((Tracer *)observer, machine))
    show_change(machine, 0, access->pointer, access->type);
}

/* Returns how many instructions have a line. */
static uint32_t find_places(Tracer *tracer, Dispatcher *dispatcher) {
  const Index *index = dispatcher->machine.index;
  uint32_t known = 0;
  tracer->places = arena_array(dispatcher->machine.arena, SourcePlace, index->inst_count);
  for (uint32_t i = 0; i < index->inst_count; i++) {
    tracer->places[i] = places_find(&dispatcher->places, &index->insts[i]);
    known += tracer->places[i].file != NULL;
  }
  return known;
}

void start_trace(Dispatcher *dispatcher, const SprySetting *setting) {
  Machine *machine = &dispatcher->machine;
  Tracer *tracer = arena_new(machine->arena, Tracer);
  Position wanted = {{0}};
  const char *text = setting->text;
  if (!take_extent(&text, wanted.at) || *text)
    refuse_setting(dispatcher, setting, "name an invocation, as in 3 or 10,4");
  while (tracer->serial < machine->launch.total && !same_position(position_of(dispatcher, tracer->serial), wanted))
    tracer->serial++;
  if (tracer->serial == machine->launch.total) refuse_setting(dispatcher, setting, "no such invocation is launched");
  dispatcher->traced = tracer->serial + 1;
  if (!find_places(tracer, dispatcher))
    report_at(dispatcher, SPRY_SEVERITY_WARNING, NULL,
              "the module has no source lines, so the trace shows only what changes")
        ->hint = "glslang takes -g, and DXC -fspv-debug=line";
  EmbeddedList embedded = inspect_embedded(dispatcher->job, machine->index);
  vec_each (SpryEmbedded, item, embedded)
    if (item->kind == SPRY_EMBEDDED_SOURCE) split_source(tracer, machine, item);
  tracer->observer = (Observer){.before = trace_step, .after = trace_result, .access = trace_access};
  add_observer(machine, &tracer->observer);
}
