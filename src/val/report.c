/* Errors, and the names and places in them. Nothing here runs on a valid module. */
#include "base/sort.h"
#include "text/disassemble.h"
#include "val/core.h"

/* An instruction such as OpSource can be very long. */
enum { MAX_SHOWN_BYTES = 1000 };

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

typedef struct SourcePlace {
  uint32_t file, line; /* the id of an OpString */
} SourcePlace;

/* Follows the module's line information. It trusts nothing, since the module is invalid. */
typedef struct Cursor {
  const Inst *next, *function;
  SourcePlace place;
  Map declarations; /* from a variable or function to the debug instruction that gives its place */
} Cursor;

static SourcePlace debug_place(const Validator *v, const Inst *inst, uint32_t source_word) {
  const Inst *source = val_def(v, inst_word(inst, source_word));
  uint32_t line = inst_word(inst, source_word + 1);
  if (inst->set == SET_SHADER_DEBUG) line = val_def(v, line)->opcode == OpConstant ? val_def(v, line)->words[3] : 0;
  return (SourcePlace){inst_is_debug(source, ShaderDebugSource) ? inst_word(source, 5) : 0, line};
}

static void find_declarations(Validator *v, Map *declarations) {
  for (const Inst *inst = v->index.insts; inst != v->index.insts + v->index.inst_count; inst++) {
    if (inst_is_debug(inst, ShaderDebugGlobalVariable)) map_put(v->arena, declarations, inst_word(inst, 12), inst->id);
    if (inst_is_debug(inst, ShaderDebugDeclare) || inst_is_debug(inst, ShaderDebugFunctionDefinition))
      map_put(v->arena, declarations, inst->words[6], inst->words[5]);
    if (inst_is_debug(inst, ShaderDebugFunction) && inst->set != SET_SHADER_DEBUG)
      map_put(v->arena, declarations, inst_word(inst, 14), inst->id);
  }
}

static void advance(const Validator *v, Cursor *cursor, const Inst *to) {
  for (const Inst *inst = cursor->next; inst <= to; cursor->next = ++inst) {
    if (inst[-1].opcode == OpFunctionEnd) cursor->function = NULL;
    if (opcode_is_terminator(inst[-1].opcode) || inst->opcode == OpNoLine || inst_is_debug(inst, ShaderDebugNoLine))
      cursor->place = (SourcePlace){0};
    if (inst->opcode == OpFunction) cursor->function = inst;
    /* A global's line says nothing of the function that follows it. */
    if (inst->opcode == OpFunction && inst[-1].opcode != OpLine) cursor->place = (SourcePlace){0};
    if (inst->opcode == OpLine) cursor->place = (SourcePlace){inst->words[1], inst->words[2]};
    if (inst_is_debug(inst, ShaderDebugLine)) cursor->place = debug_place(v, inst, 5);
  }
}

static const char *show_instruction(Validator *v, const Inst *inst) {
  Text text = {.arena = &v->job->arena};
  disassemble_instruction(&text, &v->index, reporter_of(v)->names, inst);
  if (text.count > MAX_SHOWN_BYTES) {
    for (text.count = MAX_SHOWN_BYTES; (text.items[text.count] & 0xC0) == 0x80 && text.count;) text.count--;
    text_add(&text, " ...");
  }
  return text_string(&text);
}

static void place_message(Validator *v, Cursor *cursor, SpryMessage *message) {
  Arena *arena = &v->job->arena;
  const Inst *inst = &v->index.insts[message->line - 1];
  advance(v, cursor, inst);
  message->offset = index_offset(&v->index, inst);
  message->instruction = show_instruction(v, inst);
  if (cursor->function) {
    uint32_t id = cursor->function->id;
    bool has_name = names_find(reporter_of(v)->names, id); /* a bare number keeps its % */
    message->function = arena_printf(arena, "%s", val_name(v, id) + has_name);
  }
  const Inst *declaration = val_def(v, inst->id ? map_get(&cursor->declarations, inst->id) : 0);
  SourcePlace place = set_is_debug_info(declaration->set) ? debug_place(v, declaration, 7) : cursor->place;
  const Inst *file = val_def(v, place.file);
  if (file->opcode != OpString) return;
  message->source_file = arena_printf(arena, "%s", inst_string(file, 2));
  message->source_line = place.line;
}

static bool comes_before(const void *context, const void *a, const void *b) {
  (void)context;
  return ((const SpryMessage *)a)->line < ((const SpryMessage *)b)->line;
}

void val_finish_messages(Validator *v, uint32_t first) {
  SpryMessage *messages = v->job->messages.items + first;
  uint32_t count = v->job->messages.count - first;
  sort_stable(v->arena, messages, count, sizeof *messages, comes_before, NULL);
  Cursor cursor = {v->index.insts};
  find_declarations(v, &cursor.declarations);
  for (uint32_t i = 0; i < count; i++)
    if (messages[i].line) place_message(v, &cursor, &messages[i]);
  if (val_is_full(v) && v->error_count > 1)
    job_report(v->job, SPRY_SEVERITY_NOTE, "validation stopped after %u errors", v->error_count);
}
