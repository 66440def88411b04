/* The messages of the checks between stages. */
#include "stages/check.h"
#include "text/places.h"

static const Inst *first_use_in_code(const Index *index, const Inst *variable) {
  bool in_code = false;
  for (const Inst *inst = variable; inst != index->insts + index->inst_count; inst++) {
    in_code |= inst->opcode == OpFunction;
    for (uint32_t at = 1; in_code && at < inst->word_count; at++)
      if (inst->words[at] == variable->id && kind_is_use(index_kinds(index, inst)[at])) return inst;
  }
  return variable;
}

/* Without full debug information a declaration has no line, but its first use may. */
static SourcePlace place_of_party(Arena *arena, Party party) {
  PlaceFinder finder = places_begin(arena, party.stage->index);
  SourcePlace place = places_find(&finder, party.variable);
  bool is_its_own = map_get(&finder.declarations, party.variable->id) || party.variable[-1].opcode == OpLine;
  if (place.file && is_its_own) return place;
  return places_find(&finder, first_use_in_code(party.stage->index, party.variable));
}

const char *describe_party(StageCheck *check, Party party) {
  Text text = {.arena = &check->job->arena};
  if (*party.name) {
    text_printf(&text, "'%s'", party.name);
  } else {
    text_printf(&text, "%%%u", party.variable->id);
  }
  text_printf(&text, " of %s", party.stage->name);
  SourcePlace place = place_of_party(text.arena, party);
  if (place.file) text_printf(&text, " (%s:%u)", place.file, place.line);
  return text_string(&text);
}

const char *describe_field_type(StageCheck *check, const SpryField *field, uint32_t skipped) {
  Text text = {.arena = &check->job->arena};
  if (field->kind == SPRY_KIND_STRUCT) text_add(&text, *field->type ? "struct " : "struct");
  text_add(&text, field->type);
  for (uint32_t i = skipped; i < field->dimension_count; i++) {
    text_add_char(&text, '[');
    if (field->dimensions[i]->length) text_add_unsigned(&text, field->dimensions[i]->length);
    text_add_char(&text, ']');
  }
  return text_string(&text);
}

bool wants_mismatch(const StageCheck *check, SprySeverity severity) {
  return check->counts[severity] < job_option(check->job, SPRY_OPTION_MAX_ERRORS);
}

void report_mismatch(StageCheck *check, SprySeverity severity, Party party, const char *rule, const char *format, ...) {
  Arena *arena = &check->job->arena;
  SourcePlace place = place_of_party(arena, party);
  check->counts[severity]++;
  va_list arguments;
  va_start(arguments, format);
  SpryMessage *message = job_vreport(check->job, severity, format, arguments);
  va_end(arguments);
  message->rule = rule;
  message->source_file = place.file ? arena_printf(arena, "%s", place.file) : NULL;
  message->source_line = place.line;
}
