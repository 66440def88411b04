/* Errors, and the names and places in them. Nothing here runs on a valid module. */
#include "base/sort.h"
#include "text/places.h"
#include "val/core.h"

typedef struct Reporter {
  const Names *names;
  /* By instruction number. One that failed has not been through all its rules, so what uses it is in doubt. */
  uint64_t *reported, *failed, *skipped;
  uint32_t skipped_count;
} Reporter;

static Reporter *reporter_of(Validator *v) {
  if (!v->reporter) {
    Reporter *reporter = arena_new(v->arena, Reporter);
    reporter->reported = bits_new(v->arena, v->index.inst_count);
    reporter->failed = bits_new(v->arena, v->index.inst_count);
    reporter->skipped = bits_new(v->arena, v->index.inst_count);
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

bool val_is_full(const Validator *v) { return v->error_count >= v->error_limit; }

static bool has_failed(const Validator *v, uint32_t id) {
  const Inst *def = val_def(v, id);
  return def->id && bits_has(v->reporter->failed, index_number(&v->index, def));
}

bool val_has_error(const Validator *v, const Inst *inst) {
  return v->reporter && bits_has(v->reporter->reported, index_number(&v->index, inst));
}

static bool uses_failed(const Validator *v, const Inst *inst) {
  const uint8_t *kinds = index_kinds(&v->index, inst);
  for (uint32_t word = 1; word < inst->word_count; word++) {
    uint32_t id = inst->words[word];
    if (kind_is_use(kinds[word]) && (has_failed(v, id) || has_failed(v, val_def(v, id)->type))) return true;
  }
  /* A return uses its function's type. */
  return v->function && (inst->opcode == OpReturn || inst->opcode == OpReturnValue) &&
         has_failed(v, v->function->inst->id);
}

bool val_skips(Validator *v, const Inst *inst) {
  Reporter *reporter = reporter_of(v);
  uint32_t number = index_number(&v->index, inst);
  if (bits_has(reporter->failed, number)) return true;
  if (!uses_failed(v, inst)) return false;
  /* Names and decorations are not worth a mention. */
  uint32_t opcode_class = opcode_class_of(inst->opcode);
  if (opcode_class != CLASS_DEBUG && opcode_class != CLASS_ANNOTATION)
    reporter->skipped_count += bits_add(reporter->skipped, number);
  return true;
}

/* An id that is never defined is reported once. */
static bool repeats_undefined_id(Validator *v, const Inst *inst) {
  const uint8_t *kinds = index_kinds(&v->index, inst);
  bool has_new = false, has_old = false;
  for (uint32_t word = 1; word < inst->word_count; word++) {
    if (!kind_is_use(kinds[word]) || val_def(v, inst->words[word])->id) continue;
    uint64_t key = map_key(KindIdRef, inst->words[word]);
    *(map_get(&v->unique, key) ? &has_old : &has_new) = true;
    map_put(v->arena, &v->unique, key, 1);
  }
  return has_old && !has_new;
}

/* An error is taken to follow from an earlier one if the instruction uses what that one was about. */
static bool is_consequence(Validator *v, const Inst *inst) {
  if (!bits_add(reporter_of(v)->reported, index_number(&v->index, inst))) return true;
  return (v->error_count && val_skips(v, inst)) || repeats_undefined_id(v, inst);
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
  message->topic = v->topic;
  if (vuid) message->rule = arena_printf(&v->job->arena, "%s", vuid);
  if (inst) message->line = index_number(&v->index, inst) + 1;
}

PRINTF_LIKE(4, 0)
static void add_error(Validator *v, const Inst *inst, const char *vuid, const char *format, va_list arguments) {
  if (inst == v->view) inst = v->viewed;
  if (inst && inst < v->index.insts) inst = NULL;
  if (!inst || !is_consequence(v, inst)) {
    v->error_count++;
    add_message(v, SPRY_SEVERITY_ERROR, inst, v->vulkan ? vuid : NULL, format, arguments);
  }
  v->topic = SPRY_TOPIC_OTHER;
}

void val_abandon(Validator *v) {
  bits_add(reporter_of(v)->failed, index_number(&v->index, v->inst == v->view ? v->viewed : v->inst));
  job_abandon(v->job, SPRY_ERROR_INVALID);
}

void val_fail(Validator *v, const Inst *inst, const char *vuid, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_error(v, inst, vuid, format, arguments);
  va_end(arguments);
  if (inst && inst == v->inst) val_abandon(v);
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

void val_note_skipped(Validator *v, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_message(v, SPRY_SEVERITY_NOTE, NULL, NULL, format, arguments);
  va_end(arguments);
}

/* ---- Going on after an error ---- */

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

bool val_recover_from(Validator *v, Rule *rule, const void *subject) {
  if (job_attempt(v->job, run_attempt, &(Attempt){v, rule, subject}) == SPRY_OK) return true;
  if (val_is_full(v)) job_abandon(v->job, SPRY_ERROR_INVALID);
  return false;
}

typedef struct Items {
  ItemRule *rule;
  const void *subject;
  uint32_t *next;
  uint32_t count;
} Items;

static void check_items(Validator *v, const void *subject) {
  const Items *items = subject;
  while (*items->next < items->count) items->rule(v, items->subject, (*items->next)++);
}

void val_recover_from_each(Validator *v, ItemRule *rule, const void *subject, uint32_t count) {
  uint32_t next = 0;
  while (next < count) val_recover_from(v, check_items, &(Items){rule, subject, &next, count});
}

/* ---- The finished list ---- */

static bool comes_before(const void *context, const void *a, const void *b) {
  (void)context;
  const SpryMessage *first = a, *second = b;
  return first->severity != second->severity ? first->severity < second->severity : first->line < second->line;
}

void val_finish_messages(Validator *v, uint32_t first) {
  SpryMessage *messages = v->job->messages.items + first;
  uint32_t count = v->job->messages.count - first;
  sort_stable(v->arena, messages, count, sizeof *messages, comes_before, NULL);
  PlaceFinder finder = places_begin(v->arena, &v->index);
  for (SpryMessage *message = messages; message != messages + count; message++)
    if (message->line)
      places_fill_message(v->job, &finder, reporter_of(v)->names, &v->index.insts[message->line - 1], message);
  uint32_t skipped = reporter_of(v)->skipped_count;
  if (skipped && !val_is_full(v))
    val_note_skipped(v, "not fully checked: %u more instruction%s what is wrong above", skipped,
                     skipped == 1 ? " that uses" : "s that use");
  if (val_is_full(v) && v->error_count > 1)
    job_report(v->job, SPRY_SEVERITY_NOTE, "validation stopped after %u errors", v->error_count);
}
