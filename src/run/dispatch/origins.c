/* Follows each undefined value back to where it arose. An undefined value is no fault in itself: it is reported only
 * when it reaches a branch, an address or an output. */
#include "eval/lanes.h"
#include "grammar/texel_access.h"
#include "run/dispatch/checker.h"

void forget_origins(Checker *checker) {
  arena_clear(checker->batch_arena);
  memset(&checker->origins, 0, sizeof checker->origins);
  for (uint32_t i = 0; i < FIRST_ORIGIN; i++) vec_push(checker->batch_arena, checker->origins, (Origin){{ABSENT}});
}

/* When half the notes are used up, an instruction keeps the origin that it had last. */
static uint16_t origin_to_share(Checker *checker, Site site) {
  uint16_t last = checker->last_origins[site.inst];
  bool is_full = checker->origins.count > UINT16_MAX;
  if (last >= checker->origins.count || checker->origins.items[last].site.inst != site.inst)
    return is_full ? ORIGIN_REPORTED : ORIGIN_NONE;
  return checker->origins.count > UINT16_MAX / 2 ? last : ORIGIN_NONE;
}

uint16_t add_origin(Checker *checker, OriginKind kind, const char *format, ...) {
  Site site = site_here(checker, &checker->dispatcher->machine);
  uint16_t shared = origin_to_share(checker, site);
  if (shared) return shared;
  Text phrase = {.arena = checker->batch_arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&phrase, format, arguments);
  va_end(arguments);
  vec_push(checker->batch_arena, checker->origins, (Origin){site, site, text_string(&phrase), kind});
  return checker->last_origins[site.inst] = (uint16_t)(checker->origins.count - 1);
}

static uint16_t origin_of_cell(Checker *checker, Cell cell) {
  if (cell.note && cell.note < checker->origins.count) return cell.note;
  return add_origin(checker, ORIGIN_VALUE,
                    "uses an OpUndef, as a compiler leaves for a variable that was never written");
}

/* The value of a word of an instruction; it has no cells if the word is no value. */
static Value value_in_word(Machine *machine, const Inst *inst, uint32_t at) {
  uint32_t kind = index_kinds(machine->index, inst)[at];
  if (!kind_is_use(kind) || slot_of(machine, inst->words[at])->kind < SLOT_CONSTANT) return (Value){0};
  return operand(machine, inst, at);
}

static const Cell *any_undefined_operand(Machine *machine, const Inst *inst) {
  for (uint32_t at = 1; at < inst->word_count; at++) {
    Value value = value_in_word(machine, inst, at);
    for (uint32_t i = 0; value.cells && i < value.type->cells; i++)
      if (value.cells[i].undefined) return &value.cells[i];
  }
  return NULL;
}

uint16_t origin_of_use(Checker *checker, Machine *machine, Cell cell) {
  if (cell.note) return origin_of_cell(checker, cell);
  if (machine->current->opcode == OpStore) return origin_of_cell(checker, cell);
  const Cell *found = any_undefined_operand(machine, machine->current);
  return found ? origin_of_cell(checker, *found) : checker->pending ? checker->pending : origin_of_cell(checker, cell);
}

void report_undefined(Checker *checker, uint16_t origin, Site use, const char *what) {
  Dispatcher *dispatcher = checker->dispatcher;
  if (origin < FIRST_ORIGIN) return;
  const Origin *found = &checker->origins.items[origin];
  if (!begin_finding(checker, found->site.inst, ABSENT - 1)) return;
  ShownOrigin shown = {found->site.inst, dispatcher->job->messages.count};
  report_site(checker, SPRY_SEVERITY_ERROR, found->site, NULL, "undefined value: %s %s%s; the result reaches %s",
              invocation_name(dispatcher, found->site.serial), found->kind == ORIGIN_INDEX ? "points at " : "",
              found->phrase, what);
  report_site(checker, SPRY_SEVERITY_NOTE, use, NULL, "it reaches %s here, in %s", what,
              invocation_name(dispatcher, use.serial));
  shown.end_message = dispatcher->job->messages.count;
  vec_push(dispatcher->machine.arena, checker->shown_origins, shown);
}

void withdraw_undefined(Checker *checker, uint32_t inst) {
  Dispatcher *dispatcher = checker->dispatcher;
  SpryMessage *messages = dispatcher->job->messages.items;
  uint32_t removed = 0;
  map_put(dispatcher->machine.arena, &checker->reported, map_key(inst, ABSENT - 1), 1);
  vec_each (ShownOrigin, shown, checker->shown_origins) {
    shown->first_message -= removed;
    shown->end_message -= removed;
    if (shown->inst != inst) continue;
    memmove(messages + shown->first_message, messages + shown->end_message,
            (dispatcher->job->messages.count - shown->end_message) * sizeof *messages);
    removed = shown->end_message - shown->first_message;
    dispatcher->job->messages.count -= removed;
    shown->inst = ABSENT;
  }
}

/* ---- Where the cells of a result come from ---- */

static uint16_t origin_of_load(Checker *checker, Machine *machine, Cell pointer, const Type *type, uint32_t cell) {
  /* A store to the host's memory has been reported. */
  if (is_in_bytes(pointer) && !(region_of(machine, pointer)->holding & HELD_UNSEEN)) return ORIGIN_REPORTED;
  uint16_t shared = origin_to_share(checker, site_here(checker, machine));
  if (shared) return shared;
  const Variable *variable = variable_around(machine, pointer);
  bool is_part = !is_in_bytes(pointer) && !type->numeric.rows;
  pointer.bits += is_part ? cell : 0;
  return add_origin(checker,
                    variable && variable->storage == StorageClassOutput ? ORIGIN_UNWRITTEN_OUTPUT : ORIGIN_VALUE,
                    "reads %s, which was never written", quoted_pointee(checker, pointer, is_part ? NULL : type));
}

static uint32_t operation_of_step(const Inst *inst) {
  return inst->opcode == OpExtInst && inst->set == SET_GLSL ? OP_GLSL + inst->words[4] : inst->opcode;
}

/* For an operation on each lane, the operand's lane that this one was computed from. A select has taken only one. */
static const Cell *undefined_lane_operand(Machine *machine, const Inst *inst, uint32_t lane) {
  for (uint32_t at = 3; at < inst->word_count; at++) {
    Value value = value_in_word(machine, inst, at);
    if (!value.cells) continue;
    const Cell *cell = &value.cells[lane < value.type->cells ? lane : 0];
    if (cell->undefined) return cell;
    if (inst->opcode == OpSelect && at == 3) at += !cell->bits;
  }
  return NULL;
}

static const Cell *undefined_in_tangle(const Checker *checker, Machine *machine, const Inst *inst) {
  Invocation *self = machine->self;
  const Cell *found = NULL;
  for (uint64_t lanes = checker->tangle.lanes; lanes && !found; lanes &= lanes - 1) {
    machine->self = &checker->tangle.subgroup[trailing_zeros(lanes)];
    found = any_undefined_operand(machine, inst);
  }
  machine->self = self;
  return found;
}

static const char *operands_as_text(Checker *checker, Machine *machine, const Inst *inst, uint32_t lane) {
  Text *text = &checker->dispatcher->text;
  bool is_lanewise = eval_lane_function(operation_of_step(inst));
  text->count = 0;
  for (uint32_t at = 3; at < inst->word_count; at++) {
    Value value = value_in_word(machine, inst, at);
    const Type *scalar = value.type;
    if (!value.cells || !scalar->numeric.rows) continue;
    while (scalar->element) scalar = scalar->element;
    for (uint32_t i = 0; i < value.type->cells; i++) {
      if (is_lanewise && value.type->cells > 1 && i != lane) continue;
      text_add(text, text->count ? ", " : "");
      format_scalar(text, value.cells[i], scalar);
    }
  }
  return text_string(text);
}

static uint16_t origin_in_operation(Checker *checker, Machine *machine, const Inst *inst, uint32_t lane) {
  uint16_t shared = origin_to_share(checker, site_here(checker, machine));
  if (shared) return shared;
  const char *phrase = hazard_phrase(operation_of_step(inst));
  if (opcode_texel_access(inst->opcode)) phrase = "reads outside an image, or at a place that is no number";
  if (!phrase)
    phrase = needs_gathering(inst) ? "reads an invocation that is not active"
                                   : "has operands for which the result is not defined";
  const char *name = inst_is_extended(inst) ? grammar_name(grammar_set_table(inst->set), inst->words[4])
                                            : opcode_name(inst->opcode) + strlen("Op");
  return add_origin(checker, ORIGIN_VALUE, "%s, in %s(%s)", phrase, name,
                    operands_as_text(checker, machine, inst, lane));
}

static uint16_t origin_of_result(Checker *checker, Machine *machine, const Inst *inst, Value result, uint32_t cell) {
  if (checker->pending) return checker->pending;
  if (inst->opcode == OpLoad || is_atomic_opcode(inst->opcode))
    return origin_of_load(checker, machine, scalar_operand(machine, inst, 3), result.type, cell);
  bool is_lanewise = eval_lane_function(operation_of_step(inst)) || inst->opcode == OpSelect;
  bool only_moves = opcode_class_of(inst->opcode) == CLASS_COMPOSITE || inst->opcode == OpPhi ||
                    inst->opcode == OpFunctionCall || inst->opcode == OpFunctionParameter;
  if (only_moves && !eval_supports(inst->opcode)) return origin_of_cell(checker, result.cells[cell]);
  const Cell *cause = is_lanewise ? undefined_lane_operand(machine, inst, cell) : any_undefined_operand(machine, inst);
  if (!cause && needs_gathering(inst)) cause = undefined_in_tangle(checker, machine, inst);
  if (cause) return origin_of_cell(checker, *cause);
  bool lacks_quad =
      opcode_takes_derivatives(inst->opcode) && (checker->tangle.lanes >> (lane_of(machine) & ~3u) & 15) != 15;
  return lacks_quad ? ORIGIN_REPORTED : origin_in_operation(checker, machine, inst, cell);
}

void trace_origins(Checker *checker, Machine *machine, const Inst *inst) {
  if (slot_for(machine, inst)->kind != SLOT_OWN) return;
  const Inst *current = machine->current;
  Value result = value_of(machine, inst->id);
  uint16_t last = ORIGIN_NONE;
  machine->current = inst;
  for (uint32_t i = 0; i < result.type->cells; i++) {
    Cell *cell = &result.cells[i];
    if (!cell->undefined || cell->note) continue;
    /* One origin does for all of a large value. */
    if (!last || result.type->numeric.rows) last = origin_of_result(checker, machine, inst, result, i);
    cell->note = last;
  }
  machine->current = current;
}
