/* One invocation of the first module leaves a history of each scalar of each source variable. In the second, the
 * DebugValues of that scalar must name values from its history, in the same order; they may leave any out.
 *
 * Where a scalar may have been undefined, its history fits anything from there on. So does one that the liberties of
 * floats can move. */
#include "run/debug_values.h"

#include <math.h>

#include "run/seams.h"

enum { CONFIRMING_ROUNDS = 12 };

typedef struct Moment {
  Scalar value;
  uint32_t next;
} Moment;

typedef struct History {
  uint32_t now, last; /* the moment that the second module has got to; each is 1 + a position */
  uint64_t digest;
} History;

/* A variable of the source, and the cells that hold it. */
typedef struct Declaration {
  uint64_t key;
  uint32_t first_cell, branches; /* that had been taken when it was declared */
  const Type *type;
  bool is_written;
} Declaration;

typedef struct DebugWatch {
  Observer observer;
  Arena *arena;
  bool is_checking;
  uint32_t branches;
  Vec(Declaration) declarations;
  Vec(Moment) moments;
  Vec(History) histories;
  Map declaration_numbers, history_numbers, variables;
  uint64_t false_key;
  const char *falsehood;
} DebugWatch;

bool has_debug_values(const Index *index) {
  for (uint32_t i = 0; i < index->inst_count; i++)
    if (inst_is_debug(&index->insts[i], ShaderDebugValue)) return true;
  return false;
}

static bool is_watched(const Machine *machine) {
  return machine->self->number == machine->trial.seed % machine->launch.count;
}

static const char *source_name(const Index *index, const Inst *variable) {
  const Inst *name = index_def(index, inst_word(variable, 5));
  return name->opcode == OpString ? inst_string(name, 2) : "";
}

/* By name and line, since ids need not survive. */
static uint64_t variable_key(const Index *index, const Inst *variable) {
  const char *name = source_name(index, variable);
  uint32_t line = inst_word(variable, 8);
  return hash_mix(hash_bytes(name, strlen(name)),
                  variable->set == SET_SHADER_DEBUG ? inst_word(index_def(index, line), 3) : line);
}

static uint64_t part_key(uint64_t whole, uint64_t number) { return hash_mix(whole + 1, number); }

static History *history_of(const DebugWatch *watch, uint64_t key) {
  uint32_t number = map_get(&watch->history_numbers, key);
  return number ? &watch->histories.items[number - 1] : NULL;
}

static bool fits_moment(Scalar moment, Scalar claim) {
  if (moment.undefined || moment.bits == claim.bits || moment.width != claim.width) return true;
  if (moment.kind != EVAL_FLOAT) return false;
  double a = eval_float_value(moment.bits, moment.width), b = eval_float_value(claim.bits, claim.width);
  return a == b || (isnan(a) && isnan(b));
}

static void add_moment(DebugWatch *watch, uint64_t key, Scalar value) {
  if (!history_of(watch, key)) {
    vec_push(watch->arena, watch->histories, (History){watch->moments.count + 1});
    map_put(watch->arena, &watch->history_numbers, key, watch->histories.count);
  }
  History *history = history_of(watch, key);
  vec_push(watch->arena, watch->moments, (Moment){value});
  if (history->last) watch->moments.items[history->last - 1].next = watch->moments.count;
  history->last = watch->moments.count;
  history->digest = hash_mix(history->digest + 1 + value.undefined, value.bits);
}

static void check_claim(DebugWatch *watch, Machine *machine, uint64_t key, Scalar claim) {
  History *history = history_of(watch, key);
  if (!history || claim.undefined || watch->falsehood) return;
  Scalar held = watch->moments.items[history->now - 1].value;
  while (history->now && !fits_moment(watch->moments.items[history->now - 1].value, claim))
    history->now = watch->moments.items[history->now - 1].next;
  if (history->now) return;
  Text text = {.arena = watch->arena};
  text_printf(&text, "the debug information now gives '%s' the value ",
              source_name(machine->index, index_def(machine->index, machine->current->words[5])));
  describe_scalar(&text, claim);
  text_add(&text, ", which it did not have from ");
  describe_scalar(&text, held);
  text_printf(&text, " on (instruction %u)", index_number(machine->index, machine->current) + 1);
  watch->falsehood = text_string(&text);
  watch->false_key = key;
}

/* The cells of a value that are meant. If they are "open", they may first have held anything. */
typedef struct CellRange {
  const Cell *first, *end;
  bool is_open;
} CellRange;

/* MAX_TYPE_DEPTH bounds the recursion. */
static void visit_debug_scalars(DebugWatch *watch, Machine *machine, uint64_t key, Value value, CellRange range) {
  if (value.cells >= range.end || value.cells + value.type->cells <= range.first) return;
  spend(machine, 1 + value.type->length / 4);
  for (uint32_t i = 0; i < value.type->length; i++)
    visit_debug_scalars(watch, machine, part_key(key, i), part_of(machine, value, i), range);
  EvalType type = value.type->numeric;
  if (value.type->length || !type.rows) return;
  Scalar scalar = {value.cells->bits, type.kind, type.width, value.cells->undefined || range.is_open};
  if (watch->is_checking)
    check_claim(watch, machine, key, scalar);
  else
    add_moment(watch, key, scalar);
}

static void visit_whole_value(DebugWatch *watch, Machine *machine, uint64_t key, Value value, bool is_open) {
  visit_debug_scalars(watch, machine, key, value, (CellRange){value.cells, value.cells + value.type->cells, is_open});
}

/* Returns whether the record plainly names a variable, or a part of one, that no other can be taken for. */
static bool key_of_record(const DebugWatch *watch, Machine *machine, const Inst *record, uint64_t *key) {
  const Index *index = machine->index;
  *key = variable_key(index, index_def(index, inst_word(record, 5)));
  if (map_get(&watch->variables, *key) != 1 || index_def(index, inst_word(record, 7))->word_count > 5 ||
      slot_of(machine, inst_word(record, 6))->kind < SLOT_CONSTANT)
    return false;
  for (uint32_t at = 8; at < record->word_count; at++) *key = part_key(*key, scalar_operand(machine, record, at).bits);
  return true;
}

static void declare_source_variable(DebugWatch *watch, Machine *machine, uint64_t key, Value pointer, bool has_run) {
  if (pointer.type->opcode != OpTypePointer || pointer.cells->region != REGION_OWN || pointer.cells->undefined) return;
  if (!map_get(&watch->declaration_numbers, key)) {
    vec_push(watch->arena, watch->declarations, (Declaration){0});
    map_put(watch->arena, &watch->declaration_numbers, key, watch->declarations.count);
  }
  Declaration *declaration = &watch->declarations.items[map_get(&watch->declaration_numbers, key) - 1];
  *declaration = (Declaration){key, (uint32_t)pointer.cells->bits, watch->branches, pointee_of(machine, pointer.type)};
  if (!has_run) return;
  Value value = pointed_at(machine, *pointer.cells, declaration->type);
  for (uint32_t i = 0; i < value.type->cells; i++) declaration->is_written |= !value.cells[i].undefined;
  if (declaration->is_written) visit_whole_value(watch, machine, key, value, false);
}

static void watch_record(Observer *observer, Machine *machine, const Inst *inst) {
  DebugWatch *watch = (DebugWatch *)observer;
  uint64_t key;
  if (!is_watched(machine)) return;
  watch->branches += opcode_is_terminator(inst->opcode);
  bool declares = inst_is_debug(inst, ShaderDebugDeclare) && !watch->is_checking;
  if ((!declares && !inst_is_debug(inst, ShaderDebugValue)) || !key_of_record(watch, machine, inst, &key)) return;
  const Inst *current = machine->current;
  machine->current = inst;
  if (declares)
    declare_source_variable(watch, machine, key, operand(machine, inst, 6), true);
  else
    visit_whole_value(watch, machine, key, operand(machine, inst, 6), false);
  machine->current = current;
}

/* A variable that is not set whole and at once may be shown with any value until it is. */
static void watch_store(Observer *observer, Machine *machine, const MemoryAccess *access) {
  DebugWatch *watch = (DebugWatch *)observer;
  if (!access->writes || access->pointer.region != REGION_OWN || !is_watched(machine)) return;
  const Cell *first = machine->self->cells + access->pointer.bits;
  spend(machine, watch->declarations.count / 16);
  vec_each (Declaration, declaration, watch->declarations) {
    Value value = {machine->self->cells + declaration->first_cell, declaration->type};
    if (value.cells >= first + access->size || value.cells + value.type->cells <= first) continue;
    if (!declaration->is_written && (declaration->branches != watch->branches || access->size < value.type->cells))
      visit_whole_value(watch, machine, declaration->key, value, true);
    declaration->is_written = true;
    visit_debug_scalars(watch, machine, declaration->key, value, (CellRange){first, first + access->size});
  }
}

/* A store may come before the declaration of its variable. */
static void find_declarations(Observer *observer, Machine *machine) {
  DebugWatch *watch = (DebugWatch *)observer;
  const Index *index = machine->index;
  for (const Inst *inst = index->insts; inst < index->insts + index->inst_count; inst++) {
    uint64_t key;
    if (inst_is_debug(inst, ShaderDebugLocalVariable)) {
      key = variable_key(index, inst);
      map_put(watch->arena, &watch->variables, key, map_get(&watch->variables, key) + 1);
    }
    if (inst_is_debug(inst, ShaderDebugDeclare) && inst->word_count == 8 && variable_named(machine, inst->words[6]) &&
        slot_of(machine, inst->words[6])->kind == SLOT_CONSTANT && key_of_record(watch, machine, inst, &key))
      declare_source_variable(watch, machine, key, operand(machine, inst, 6), false);
  }
}

static bool record_histories(Job *job, DebugWatch *watch, const Index *index, const Inst *entry, Trial trial) {
  watch->observer = (Observer){find_declarations, watch_record, .access = watch_store};
  trial.observer = &watch->observer;
  trial.is_reference = true;
  return run_entry_point(job, watch->arena, index, entry, trial).ending == RUN_FINISHED;
}

const char *find_false_debug_value(Job *job, Arena *arena, const Index *const modules[2], const Inst *const entries[2],
                                   Trial trial) {
  DebugWatch watch = {.arena = arena};
  trial.step_budget *= 4;
  if (!record_histories(job, &watch, modules[0], entries[0], trial)) return NULL;
  watch.observer = (Observer){.before = watch_record};
  watch.is_checking = true;
  trial.observer = &watch.observer;
  run_entry_point(job, arena, modules[1], entries[1], trial);
  for (trial.looseness = 1; watch.falsehood && trial.looseness <= CONFIRMING_ROUNDS; trial.looseness++) {
    ArenaMark mark = arena_mark(arena);
    DebugWatch loose = {.arena = arena};
    const History *history =
        record_histories(job, &loose, modules[0], entries[0], trial) ? history_of(&loose, watch.false_key) : NULL;
    if (!history || history->digest != history_of(&watch, watch.false_key)->digest) return NULL;
    arena_rewind(arena, mark);
  }
  return watch.falsehood;
}
