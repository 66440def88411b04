/* Warns of derivatives that only part of a quad computes, whose results are undefined. */
#include "analysis/uniformity.h"
#include "inspect/inspect.h"
#include "ir/module.h"
#include "text/disassemble.h"

typedef struct Linter {
  Job *job;
  const Index *index;
  const Names *names;
  Ir *ir;
  Ref before_first;            /* a node is this plus its place */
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

static void read_for_lint(Job *job, void *argument) {
  Linter *linter = argument;
  const char *obstacle = ir_cannot_read(linter->index);
  if (obstacle) job_fail(job, SPRY_ERROR_REFUSED, "the module has %s", obstacle);
  linter->before_first = ir_read(linter->ir, linter->index) - 1;
  const char *problem = ir_verify_code(linter->ir);
  if (problem) job_fail(job, SPRY_ERROR_INVALID, "%s", problem);
}

void inspect_lint(Job *job, const Index *index) {
  Linter linter = {job, index, .ir = ir_create(job, index->inst_count)};
  if (job_attempt(job, read_for_lint, &linter) != SPRY_OK) {
    SpryMessage *reason = &vec_last(job->messages);
    reason->severity = SPRY_SEVERITY_WARNING;
    reason->text = arena_printf(&job->arena, "not linted: %s", reason->text);
    return;
  }
  Scratch scratch = begin_scratch(linter.ir);
  const Divergence *divergence = find_divergence(linter.ir);
  linter.names = job_option(job, SPRY_OPTION_RAW_IDS) ? NULL : names_build(&job->arena, index);
  find_surroundings(&linter);
  for (uint32_t place = 1; place <= index->inst_count; place++) {
    Ref inst = linter.before_first + place;
    if (!opcode_takes_derivatives(inst_at(index, place)->opcode) || !ir_is_in_block(linter.ir, inst)) continue;
    DivergenceCause cause = control_divergence(divergence, inst);
    if (!cause.origin) continue;
    report(&linter, SPRY_SEVERITY_WARNING, place, "derivative with divergent control flow: its result is undefined")
        ->hint = "compute it before the branch, or sample with an explicit level or gradients";
    if (cause.branch)
      report(&linter, SPRY_SEVERITY_NOTE, cause.branch - linter.before_first,
             "neighbouring invocations may part ways here");
    report(&linter, SPRY_SEVERITY_NOTE, cause.origin - linter.before_first, "because this may differ between them");
  }
  end_scratch(linter.ir, scratch);
}
