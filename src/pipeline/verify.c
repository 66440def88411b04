#include "pipeline/verify.h"

#include "run/compare.h"

typedef struct Replay {
  const Index *input;
  Arena *arenas[2]; /* the module after this pass, and after the one before */
  Words last;
} Replay;

static _Noreturn void blame(Job *job, const char *maker, const Comparison *comparison) {
  job_fail(job, SPRY_ERROR_INTERNAL, "%s changed a result: %s; this is a bug in Spry", maker, comparison->text);
}

static void compare_after_pass(Ir *ir, const char *name) {
  Replay *replay = ir->observer;
  Arena *arena = replay->arenas[0];
  arena_clear(arena);
  Words words = ir_write(ir, arena);
  if (words.count == replay->last.count && !memcmp(words.items, replay->last.items, words.count * sizeof *words.items))
    return;
  *replay = (Replay){replay->input, {replay->arenas[1], arena}, words};
  Comparison comparison = run_compare(ir->job, replay->input, index_read(ir->job, arena, words.items, words.count, 0));
  if (comparison.verdict == VERDICT_DIFFERENT) blame(ir->job, name, &comparison);
}

/* Runs the passes again, and compares after each. That is slow, so it waits until there is something to find. */
static void find_first_difference(Job *job, const Index *input, RunPasses *passes, const void *argument) {
  Replay replay = {input, {job_new_arena(job), job_new_arena(job)}};
  Ir *ir = ir_create(job, input->inst_count);
  ir_read(ir, input);
  ir->after_pass = compare_after_pass;
  ir->observer = &replay;
  compare_after_pass(ir, "reading and writing the module");
  passes(ir, argument);
}

void verify_passes(Job *job, const Index *input, Words output, RunPasses *passes, const void *argument) {
  Arena *arena = job_new_arena(job);
  Comparison comparison = run_compare(job, input, index_read(job, arena, output.items, output.count, 0));
  if (comparison.verdict == VERDICT_DIFFERENT) {
    find_first_difference(job, input, passes, argument);
    blame(job, "the optimizer", &comparison);
  }
  if (comparison.verdict == VERDICT_NOT_RUN) {
    job_report(job, SPRY_SEVERITY_WARNING, "not verified: %s", comparison.text);
  } else {
    const char *sharpened =
        arena_printf(arena, "; %llu no longer depend on RelaxedPrecision", (unsigned long long)comparison.sharpened);
    job_report(job, SPRY_SEVERITY_NOTE,
               "verified on %u runs: %llu outputs are equal, and %llu more within float tolerance%s", comparison.runs,
               (unsigned long long)comparison.values, (unsigned long long)comparison.tolerated,
               comparison.sharpened ? sharpened : "");
  }
  arena_clear(arena);
}
