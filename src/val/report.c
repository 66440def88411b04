/* Errors, and the names and places in them. Nothing here runs on a valid module. */
#include "base/sort.h"
#include "text/places.h"
#include "val/core.h"

typedef struct Reporter {
  const Names *names;
  uint64_t *failed; /* by instruction number */
} Reporter;

static Reporter *reporter_of(Validator *v) {
  if (!v->reporter) {
    Reporter *reporter = arena_new(v->arena, Reporter);
    reporter->failed = bits_new(v->arena, v->index.inst_count);
    reporter->names = val_option(v, SPRY_OPTION_RAW_IDS) ? NULL : names_build(v->arena, &v->index);
    v->reporter = reporter;
  }
  return v->reporter;
}

const char *val_name(Validator *v, uint32_t id) {
  Text text = {.arena = v->arena};
  text_add_char(&text, '%');
  names_print(&text, reporter_of(v)->names, id);
  return text_string(&text);
}

const char *val_operand_name(Validator *v, const Inst *inst, uint32_t word) {
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  uint32_t at = word - 1;
  if (inst_is_extended(inst) && word >= 5) {
    entry = grammar_find(grammar_set_table(inst->set), inst->words[4]);
    at = word - 5;
  }
  if (entry && at < entry->operand_count) {
    const OperandSpec *spec = &entry_operands(entry)[at];
    if (spec->kind == KindIdResultType) return "Result Type";
    if (*operand_name(spec) && spec->quantifier != OPERAND_MANY) return operand_name(spec);
  }
  return arena_printf(v->arena, "the operand at word %u", word);
}

/* ---- Reporting ---- */

bool val_is_full(const Validator *v) { return v->error_count >= MAX(val_option(v, SPRY_OPTION_MAX_ERRORS), 1); }

static bool has_failed(const Validator *v, uint32_t id) {
  const Inst *def = val_def(v, id);
  return def->id && bits_has(v->reporter->failed, index_number(&v->index, def));
}

/* An error is taken to follow from an earlier one if the instruction uses what that one was about. */
static bool is_consequence(Validator *v, const Inst *inst) {
  if (!bits_add(reporter_of(v)->failed, index_number(&v->index, inst))) return true;
  const uint8_t *kinds = index_kinds(&v->index, inst);
  for (uint32_t word = 1; v->error_count && word < inst->word_count; word++) {
    if (!kind_is_use(kinds[word])) continue;
    uint32_t id = inst->words[word];
    if (has_failed(v, id) || has_failed(v, val_def(v, id)->type)) return true;
    if (!val_def(v, id)->id && map_get(&v->unique, map_key(KindIdRef, id))) return true;
  }
  for (uint32_t word = 1; word < inst->word_count; word++)
    if (kind_is_use(kinds[word]) && !val_def(v, inst->words[word])->id)
      map_put(v->arena, &v->unique, map_key(KindIdRef, inst->words[word]), 1);
  return false;
}

static bool is_computation(const Validator *v, const Inst *inst) {
  uint32_t opcode_class = grammar_opcode(inst->opcode)->opcode_class;
  return val_block_of(v, inst) && !(val_result_type(v, inst)->holds & HOLDS_POINTER) && opcode_class != CLASS_MEMORY &&
         opcode_class != CLASS_FUNCTION && opcode_class != CLASS_CONTROL_FLOW;
}

PRINTF_LIKE(5, 0)
static void add_message(Validator *v, SprySeverity severity, const Inst *inst, const char *vuid, const char *format,
                        va_list arguments) {
  SpryMessage *message = job_vreport(v->job, severity, format, arguments);
  char *hint = strchr(format, *HINT) ? strrchr(message->text, *HINT) : NULL;
  if (hint) {
    *hint = '\0';
    message->hint = hint + 1;
  }
  if (vuid) message->rule = arena_printf(&v->job->arena, "%s", vuid);
  if (inst) message->line = index_number(&v->index, inst) + 1;
}

PRINTF_LIKE(4, 0)
static void add_error(Validator *v, const Inst *inst, const char *vuid, const char *format, va_list arguments) {
  if (inst == v->view) inst = v->viewed;
  if (inst && inst < v->index.insts) inst = NULL;
  v->has_structural_errors |= !inst || !is_computation(v, inst);
  if (inst && is_consequence(v, inst)) return;
  v->error_count++;
  add_message(v, SPRY_SEVERITY_ERROR, inst, v->vulkan ? vuid : NULL, format, arguments);
}

void val_fail(Validator *v, const Inst *inst, const char *vuid, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_error(v, inst, vuid, format, arguments);
  va_end(arguments);
  job_abandon(v->job, SPRY_ERROR_INVALID);
}

void val_report(Validator *v, const Inst *inst, const char *vuid, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_error(v, inst, vuid, format, arguments);
  va_end(arguments);
  if (val_is_full(v)) job_abandon(v->job, SPRY_ERROR_INVALID);
}

void val_note(Validator *v, const Inst *inst, const char *vuid, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_message(v, SPRY_SEVERITY_NOTE, inst, vuid, format, arguments);
  va_end(arguments);
}

typedef struct Attempt {
  Validator *v;
  Rule *rule;
  const void *subject;
} Attempt;

static void run_attempt(Job *job, void *argument) {
  (void)job;
  const Attempt *attempt = argument;
  attempt->rule(attempt->v, attempt->subject);
}

bool val_attempt(Validator *v, Rule *rule, const void *subject) {
  if (job_attempt(v->job, run_attempt, &(Attempt){v, rule, subject}) == SPRY_OK) return true;
  if (val_is_full(v)) job_abandon(v->job, SPRY_ERROR_INVALID);
  return false;
}

/* ---- Places ---- */

static bool comes_before(const void *context, const void *a, const void *b) {
  (void)context;
  return ((const SpryMessage *)a)->line < ((const SpryMessage *)b)->line;
}

void val_finish_messages(Validator *v, uint32_t first) {
  SpryMessage *messages = v->job->messages.items + first;
  uint32_t count = v->job->messages.count - first;
  sort_stable(v->arena, messages, count, sizeof *messages, comes_before, NULL);
  PlaceFinder finder = places_begin(v->arena, &v->index);
  for (SpryMessage *message = messages; message != messages + count; message++)
    if (message->line)
      places_fill_message(v->job, &finder, reporter_of(v)->names, &v->index.insts[message->line - 1], message);
  if (val_is_full(v) && v->error_count > 1)
    job_report(v->job, SPRY_SEVERITY_NOTE, "validation stopped after %u errors", v->error_count);
}
