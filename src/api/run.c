#include "run/run.h"

#include "api/call.h"
#include "run/dispatch/dispatch.h"
#include "val/validate.h"

static void print_outputs(Text *text, const Inst *entry, const Outcome *outcome) {
  describe_entry_point(text, entry);
  text_add_char(text, '\n');
  vec_each (Output, output, outcome->outputs) {
    text_add(text, "  ");
    describe_place(text, output->place);
    text_add(text, " = ");
    describe_scalar(text, output->value);
    text_add_char(text, '\n');
  }
}

static void report_obstacle(Job *job, const Inst *entry, const Outcome *outcome) {
  Text name = {.arena = &job->arena};
  describe_entry_point(&name, entry);
  SpryMessage *message = job_report(job, SPRY_SEVERITY_WARNING, "%s %s", text_string(&name), outcome->reason);
  if (outcome->ending != RUN_UNSUPPORTED) message->hint = "another seed gives it other inputs";
}

static const Index *read_to_run(Job *job, const ModuleInput *input) {
  const Index *index = index_read(job, &job->arena, input->words, input->word_count, 0);
  if (!validate_module(job, index)) job_abandon(job, SPRY_ERROR_INVALID);
  return index;
}

static void run(Job *job, void *argument) {
  const Index *index = read_to_run(job, argument);
  Trial trial = {.seed = job_option(job, SPRY_OPTION_SEED), .step_budget = DEFAULT_STEP_BUDGET};
  Text text = {.arena = &job->arena};
  Arena *arena = job_new_arena(job);
  uint32_t entries = 0;
  for (const Inst *entry = index->insts; entry < index->insts + index->inst_count; entry++) {
    if (entry->opcode != OpEntryPoint) continue;
    if (++entries > MAX_ENTRY_POINTS)
      job_fail(job, SPRY_ERROR_LIMIT, "the interpreter runs at most %d entry points", MAX_ENTRY_POINTS);
    Outcome outcome = run_entry_point(job, arena, index, entry, trial);
    if (outcome.ending == RUN_FINISHED)
      print_outputs(&text, entry, &outcome);
    else
      report_obstacle(job, entry, &outcome);
    arena_clear(arena);
  }
  if (!text.count)
    job_fail(job, SPRY_ERROR_REFUSED, entries ? "no entry point ran to its end" : "the module has no entry point");
  job_output_text(job, text_string(&text), text.count);
}

SpryStatus spry_run(const SpryContext *context, const SpryOptions *options, const uint32_t *words, size_t word_count,
                    SpryResult **result) {
  return api_call(context, options, run, &(ModuleInput){words, word_count}, result);
}

typedef struct DispatchInput {
  ModuleInput module;
  DispatchRequest request;
} DispatchInput;

static void dispatch_input(Job *job, void *argument) {
  const DispatchInput *input = argument;
  dispatch_module(job, read_to_run(job, &input->module), &input->request);
}

SpryStatus spry_dispatch(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                         size_t word_count, const SprySetting *settings, size_t setting_count, SpryListener *listen,
                         void *user, SpryResult **result) {
  DispatchInput input = {{words, word_count}, {settings, setting_count, listen, user}};
  return api_call(context, options, dispatch_input, &input, result);
}
