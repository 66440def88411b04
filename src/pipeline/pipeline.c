#include "pipeline/pipeline.h"

#include <time.h>

#include "ir/module.h"
#include "legalize/legalize.h"
#include "opt/handles.h"
#include "pipeline/validity.h"
#include "pipeline/verify.h"
#include "text/disassemble.h"

typedef struct Pipeline {
  Job *job;
  uint32_t traits_of_any, traits_of_all;
  bool validates;
  clock_t lap_start;
  Span input; /* empty for a variant of a prepared module, which keeps none */
} Pipeline;

static Origin origin_of(const Pipeline *pipeline) { return (Origin){pipeline->input, pipeline->traits_of_any}; }

static void print_module(Ir *ir, const char *when, const char *name) {
  Job *job = ir->job;
  Arena *arena = job_new_arena(job);
  Words words = ir_write(ir, arena);
  Text text = {.arena = arena};
  disassemble_module(job, &text, index_read(job, arena, words.items, words.count, 0), 0);
  job_report(job, SPRY_SEVERITY_NOTE, "; IR %s %s\n%s", when, name, text_string(&text));
  arena_clear(arena);
}

static void after_pass(Ir *ir, const char *name) {
  Pipeline *pipeline = ir->observer;
  Job *job = pipeline->job;
  if (job_option(job, SPRY_OPTION_TIME_REPORT)) {
    uint64_t micros = (uint64_t)(clock() - pipeline->lap_start) * 1000000 / CLOCKS_PER_SEC;
    job_report(job, SPRY_SEVERITY_NOTE, "%s took %llu us of CPU time", name, (unsigned long long)micros);
  }
#ifdef SPRY_CHECKS
  const char *problem = ir_verify(ir);
  if (problem) job_fail(job, SPRY_ERROR_INTERNAL, "after %s, %s; this is a bug in Spry", name, problem);
#endif
  if (job_option(job, SPRY_OPTION_VALIDATE_AFTER_ALL)) {
    Arena *arena = job_new_arena(job);
    check_between_passes(job, origin_of(pipeline), ir_write(ir, arena), name);
    arena_clear(arena);
  }
  if (job_option(job, SPRY_OPTION_TIME_REPORT)) pipeline->lap_start = clock();
}

void run_flag(Ir *ir, const PassFlag *flag) {
  const PassFlagRow *row = flag->row;
  if (row->on_function) {
    run_on_functions(ir, "tidy", tidy_cfg);
    run_on_functions(ir, row->name, row->on_function);
  } else if (row->on_module) {
    run_pass(ir, row->name, row->on_module);
  } else {
    Scratch scratch = begin_scratch(ir);
    row->with_value(ir, flag->value);
    end_pass(ir, scratch, row->name);
  }
}

/* The flags from `first` up to `end`, which must keep the results of the module that they start from. */
typedef struct Stretch {
  const uint32_t *words;
  size_t word_count;
  const PassFlag *first, *end;
} Stretch;

static void run_stretch(Ir *ir, const void *argument) {
  const Stretch *stretch = argument;
  for (const PassFlag *flag = stretch->first; flag != stretch->end; flag = flag->next) run_flag(ir, flag);
}

static void verify_stretch(Job *job, const Stretch *stretch, Words output) {
  if (stretch->first == stretch->end) return;
  const Index *input = index_read(job, &job->arena, stretch->words, stretch->word_count, 0);
  verify_passes(job, input, output, run_stretch, stretch);
}

/* Verifies what comes before each flag that is meant to change results, and returns what is left after the last. */
static Stretch run_flags(Ir *ir, Stretch stretch) {
  Job *job = ir->job;
  for (; stretch.end; stretch.end = stretch.end->next) {
    const PassFlagRow *row = stretch.end->row;
    bool interrupts = job_option(job, SPRY_OPTION_VERIFY) && row->traits & (FLAG_SPECIALIZES | FLAG_CHANGES_RESULTS);
    if (interrupts) verify_stretch(job, &stretch, ir_write(ir, &job->arena));
    if (job_option(job, SPRY_OPTION_PRINT_ALL)) print_module(ir, "before", stretch.end->text);
    run_flag(ir, stretch.end);
    if (!interrupts) continue;
    job_report(job, SPRY_SEVERITY_WARNING, "not verified: %s is meant to change results", row->name);
    Words changed = ir_write(ir, &job->arena);
    stretch = (Stretch){changed.items, changed.count, stretch.end->next, stretch.end};
  }
  return stretch;
}

static Ir *read_input(Pipeline *pipeline, const Index *index) {
  Ir *ir = ir_create(pipeline->job, index->inst_count);
  ir_read(ir, index);
  const char *problem = pipeline->validates ? NULL : ir_verify_code(ir);
  if (problem) job_fail(pipeline->job, SPRY_ERROR_INVALID, "the module is invalid: %s", problem);
  ir->after_pass = after_pass;
  ir->observer = pipeline;
  return ir;
}

static Pipeline pipeline_for(Job *job, const PassFlag *flags) {
  Pipeline pipeline = {job, 0, UINT32_MAX, !job_option(job, SPRY_OPTION_SKIP_VALIDATION), 0};
  for (const PassFlag *flag = flags; flag; flag = flag->next) {
    pipeline.traits_of_any |= flag->row->traits | (flag->row->on_function ? FLAG_MOVES_CODE : 0);
    pipeline.traits_of_all &= flag->row->traits;
  }
  return pipeline;
}

static const Index *admit_input(Pipeline *pipeline, Arena *arena, Span given, bool is_known_valid) {
  Job *job = pipeline->job;
  const Index *index = index_read(job, arena, given.items, given.count, 0);
  uint32_t message_count = job->messages.count;
  if (pipeline->validates && !is_known_valid && !validate_input(job, index, pipeline->traits_of_any))
    job_abandon(job, SPRY_ERROR_INVALID);
  job->messages.count = message_count; /* the validator's notes are not the optimizer's */
  if (index->byte_swapped) given.items = arena_copy(&job->arena, index->words, given.count * sizeof *given.items);
  pipeline->input = given;
  return index;
}

static Span run_and_write(Pipeline *pipeline, Ir *ir, const PassFlag *flags) {
  Job *job = pipeline->job;
  Span given = pipeline->input;
  ir->after_pass = after_pass;
  ir->observer = pipeline;
  if (job_option(job, SPRY_OPTION_TIME_REPORT)) pipeline->lap_start = clock();
  Stretch rest = run_flags(ir, (Stretch){given.items, given.count, flags, flags});
  if (!pipeline->validates && pipeline->traits_of_any & FLAG_INLINES && pipeline->traits_of_any & FLAG_PROMOTES)
    run_pass(ir, "finish legalizing", finish_legalizing);
  if (pipeline->traits_of_any & FLAG_MOVES_CODE) reload_handles(ir);
  if (job_option(job, SPRY_OPTION_PRINT_ALL)) print_module(ir, "after", "the last pass");
  Words output = ir_write(ir, &job->arena);
  arena_clear(ir->arena);
  if (pipeline->traits_of_all & FLAG_NEVER_GROWS && output.count > given.count) return given;
  if (pipeline->validates) check_output(job, origin_of(pipeline), output);
  if (job_option(job, SPRY_OPTION_VERIFY)) verify_stretch(job, &rest, output);
  return span_of(output);
}

static Span run_pipeline(Job *job, Span given, const PassFlag *flags, bool is_known_valid) {
  Pipeline pipeline = pipeline_for(job, flags);
  Arena *input_arena = job_new_arena(job);
  const Index *index = admit_input(&pipeline, input_arena, given, is_known_valid);
  if (!flags) return pipeline.input;
  const char *obstacle = ir_cannot_read(index);
  if (obstacle) {
    job_report(job, SPRY_SEVERITY_WARNING, "no pass was run: the optimizer cannot handle %s", obstacle);
    return pipeline.input;
  }
  Ir *ir = read_input(&pipeline, index);
  arena_clear(input_arena);
  return run_and_write(&pipeline, ir, flags);
}

/* The reader refuses a count that a span cannot hold. */
static Span module_span(Job *job, const uint32_t *words, size_t word_count) {
  if (word_count > MAX_MODULE_WORDS) index_read(job, &job->arena, words, word_count, 0);
  return (Span){words, (uint32_t)word_count};
}

void pipeline_run(Job *job, const uint32_t *words, size_t word_count, const PassFlag *flags) {
  /* A job starts over only after its input has passed. */
  Span output = run_pipeline(job, module_span(job, words, word_count), flags, job->restarts > 0);
  job_output_words(job, output.items, output.count);
}

Span pipeline_run_on_valid(Job *job, Span words, const PassFlag *flags) {
  return run_pipeline(job, words, flags, true);
}

Ir *pipeline_open(Job *job, const Index *index) {
  Pipeline *pipeline = arena_new(&job->arena, Pipeline);
  *pipeline = (Pipeline){job, .validates = !job_option(job, SPRY_OPTION_SKIP_VALIDATION),
                         .input = {index->words, index->word_count}};
  if (job_option(job, SPRY_OPTION_TIME_REPORT)) pipeline->lap_start = clock();
  return read_input(pipeline, index);
}

Span pipeline_close(Ir *ir, const PassFlag *flags) {
  const Pipeline *pipeline = ir->observer;
  reload_handles(ir);
  Words output = ir_write(ir, &pipeline->job->arena);
  arena_clear(ir->arena);
  if (pipeline->validates) check_output(pipeline->job, origin_of(pipeline), output);
  return flags ? pipeline_run_on_valid(pipeline->job, span_of(output), flags) : span_of(output);
}

Admitted pipeline_admit(Job *job, const uint32_t *words, size_t word_count, const PassFlag *flags) {
  Pipeline pipeline = pipeline_for(job, flags);
  Arena *arena = job_new_arena(job);
  uint32_t message_count = job->messages.count;
  const Index *index = admit_input(&pipeline, arena, module_span(job, words, word_count), false);
  bool is_valid = pipeline.validates || validate_input(job, index, pipeline.traits_of_any);
  job->messages.count = message_count;
  arena_clear(arena);
  return (Admitted){pipeline.input, is_valid, pipeline.traits_of_any & FLAG_LEGALIZES};
}

Span pipeline_finish_variant(Ir *ir, Span reference, const PassFlag *flags) {
  Pipeline pipeline = pipeline_for(ir->job, flags);
  pipeline.traits_of_any |= FLAG_SPECIALIZES;
  pipeline.traits_of_all = 0;
  pipeline.input = reference;

  return run_and_write(&pipeline, ir, flags);
}
