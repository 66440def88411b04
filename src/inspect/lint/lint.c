/* Warns of derivatives that only part of a quad computes, whose results are undefined. */
#include "inspect/lint/divergence.h"
#include "text/disassemble.h"

typedef struct Linter {
  Job *job;
  const Index *index;
  const Names *names;
  uint32_t *functions, *lines; /* by place: the OpFunction, and the OpLine or DebugLine, in effect there */
} Linter;

static void find_surroundings(Linter *linter) {
  const Index *index = linter->index;
  linter->functions = arena_zeroed_array(&linter->job->arena, uint32_t, index->inst_count + 1);
  linter->lines = arena_zeroed_array(&linter->job->arena, uint32_t, index->inst_count + 1);
  for (uint32_t place = 1, function = 0, line = 0; place <= index->inst_count; place++) {
    const Inst *inst = inst_at(index, place);
    if (inst->opcode == OpFunction) function = place;
    if (inst->opcode == OpLine || is_debug_instruction(inst, ShaderDebugLine)) line = place;
    linter->functions[place] = function;
    linter->lines[place] = line;
    if (inst->opcode == OpNoLine || is_debug_instruction(inst, ShaderDebugNoLine) || opcode_is_terminator(inst->opcode))
      line = 0;
  }
}

static void set_source_line(const Index *index, const Inst *line, SpryMessage *message) {
  if (line->opcode == OpLine) {
    message->source_file = string_of(index, line->words[1]);
    message->source_line = line->words[2];
  } else {
    const Inst *number = index_def(index, inst_word(line, 6));
    message->source_file = string_of(index, inst_word(index_def(index, inst_word(line, 5)), 5));
    message->source_line = number->opcode == OpConstant ? number->words[3] : 0;
  }
}

static SpryMessage *report(const Linter *linter, SprySeverity severity, uint32_t place, const char *text) {
  const Index *index = linter->index;
  Text instruction = {.arena = &linter->job->arena};
  disassemble_instruction(&instruction, index, linter->names, inst_at(index, place));
  SpryMessage *message = job_report(linter->job, severity, "%s", text);
  message->line = place;
  message->offset = index_offset(index, inst_at(index, place));
  message->instruction = text_string(&instruction);
  if (linter->functions[place])
    message->function = names_lookup(instruction.arena, linter->names, inst_at(index, linter->functions[place])->id);
  if (linter->lines[place]) set_source_line(index, inst_at(index, linter->lines[place]), message);
  return message;
}

void inspect_lint(Job *job, const Index *index) {
  const Spot *spots = divergence_find(&job->arena, index);
  Linter linter = {job, index, job_option(job, SPRY_OPTION_RAW_IDS) ? NULL : names_build(&job->arena, index)};
  find_surroundings(&linter);
  for (uint32_t place = 1; place <= index->inst_count; place++) {
    if (!opcode_takes_derivatives(inst_at(index, place)->opcode)) continue;
    Spot cause = spots[spots[place].guard].origin ? spots[spots[place].guard] : spots[spots[place].function_end];
    if (!cause.origin) continue;
    report(&linter, SPRY_SEVERITY_WARNING, place, "derivative with divergent control flow: its result is undefined")
        ->hint = "compute it before the branch, or sample with an explicit level or gradients";
    if (cause.branch) report(&linter, SPRY_SEVERITY_NOTE, cause.branch, "neighbouring invocations may part ways here");
    report(&linter, SPRY_SEVERITY_NOTE, cause.origin, "because this may differ between them");
  }
}
