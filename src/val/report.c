/* Errors, and the names in them. Nothing here runs on a valid module. */
#include "val/core.h"

typedef struct Reporter {
  uint64_t *reported; /* by instruction number */
} Reporter;

static Reporter *reporter_of(Validator *v) {
  if (!v->reporter) {
    Reporter *reporter = arena_new(v->arena, Reporter);
    reporter->reported = bits_new(v->arena, v->index.inst_count);
    v->reporter = reporter;
  }
  return v->reporter;
}

const char *val_name(Validator *v, uint32_t id) { return arena_printf(v->arena, "%%%u", id); }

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

bool val_is_full(const Validator *v) { return v->error_count >= MAX(val_option(v, SPRY_OPTION_MAX_ERRORS), 1); }

PRINTF_LIKE(4, 0)
static void report(Validator *v, const Inst *inst, const char *vuid, const char *format, va_list arguments) {
  bool placed = inst && inst >= v->index.insts;
  if (placed && !bits_add(reporter_of(v)->reported, index_number(&v->index, inst))) return;
  v->error_count++;
  SpryMessage *message = job_vreport(v->job, SPRY_SEVERITY_ERROR, format, arguments);
  char *hint = strchr(format, *HINT) ? strrchr(message->text, *HINT) : NULL;
  if (hint) {
    *hint = '\0';
    message->hint = hint + 1;
  }
  if (vuid && v->vulkan) message->rule = arena_printf(&v->job->arena, "%s", vuid);
  if (!placed) return;
  message->line = index_number(&v->index, inst) + 1;
  message->offset = index_offset(&v->index, inst);
  message->instruction = opcode_name(inst->opcode);
}

void val_fail(Validator *v, const Inst *inst, const char *vuid, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(v, inst, vuid, format, arguments);
  va_end(arguments);
  job_abandon(v->job, SPRY_ERROR_INVALID);
}

void val_report(Validator *v, const Inst *inst, const char *vuid, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(v, inst, vuid, format, arguments);
  va_end(arguments);
  if (val_is_full(v)) job_abandon(v->job, SPRY_ERROR_INVALID);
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
