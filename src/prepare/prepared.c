#include "prepare/prepared.h"

#include <stdio.h>

#include "ir/module.h"
#include "pipeline/pipeline.h"

/* The copies end in `rest`. */
static PassFlag *copy_flags(Arena *arena, const PassFlag *flags, PassFlag *rest) {
  PassFlag *first = rest, **link = &first;
  for (; flags; flags = flags->next) {
    *link = pass_flag_prepend(arena, flags->text, rest);
    link = &(*link)->next;
  }
  return first;
}

/* An optimization that comes first is worth running on the whole module too: a variant then starts from inlined code in
 * SSA form, in which a condition is a chain of values. Unused constants stay, so that their values are still checked.
 */
static Span optimize_ahead(Job *job, Admitted input, const PassFlag *first) {
  if (!input.is_valid || input.will_legalize || strncmp(first->row->name, "-O", 2) != 0) return input.words;
  const SpryOptions *given = job->options;
  SpryOptions *options = arena_copy(&job->arena, given, sizeof *given);
  options->values[SPRY_OPTION_PRESERVE_SPEC_CONSTANTS] = true;
  options->values[SPRY_OPTION_VERIFY] = false; /* each variant is verified against the input */
  job->options = options;
  Span output = pipeline_run_on_valid(job, input.words, pass_flag_prepend(&job->arena, first->text, NULL));
  job->options = given;
  return output;
}

typedef struct Contents {
  SpryPrepared *prepared;
  const PassFlag *flags;
  Admitted input;
  Span optimized;
} Contents;

static void fill_prepared(Job *home, void *argument) {
  const Contents *contents = argument;

  SpryPrepared *prepared = contents->prepared;
  prepared->options.first_pass = copy_flags(&home->arena, contents->flags, NULL);
  prepared->source = contents->input.is_valid ? make_template(home, contents->optimized) : NULL;
  bool verifies = job_option(home, SPRY_OPTION_VERIFY);
  Span kept = verifies ? contents->input.words : contents->optimized;
  if (verifies || !prepared->source)
    prepared->words = (Span){arena_copy(&home->arena, kept.items, kept.count * sizeof *kept.items), kept.count};
  arena_clear(&home->scratch);
  arena_release_spares(home);
}

SpryPrepared *prepare_module(Job *job, const uint32_t *words, size_t word_count) {
  const PassFlag *flags =
      job->options->first_pass ? job->options->first_pass : pass_flag_prepend(&job->arena, "-O", NULL);
  Admitted input = pipeline_admit(job, words, word_count, flags);
  Span optimized = optimize_ahead(job, input, flags);
  SpryPrepared *prepared = job->allocator.allocate(job->allocator.user, sizeof *prepared);
  if (!prepared) job_abandon(job, SPRY_ERROR_MEMORY);
  *prepared = (SpryPrepared){.options = *job->options};
  prepared->options.allocator = job->allocator;
  prepared->options.last_pass = NULL;
  job_begin(&prepared->home, &job->allocator, &prepared->options);
  SpryStatus status = job_run(&prepared->home, fill_prepared, &(Contents){prepared, flags, input, optimized});
  if (status == SPRY_OK) return prepared;
  char cause[256] = "";
  if (prepared->home.messages.count) snprintf(cause, sizeof cause, "%s", vec_last(prepared->home.messages).text);
  release_prepared(prepared);
  job_fail(job, status, "%s", cause);
}

void release_prepared(SpryPrepared *prepared) {
  SpryAllocator allocator = prepared->home.allocator;
  job_end(&prepared->home);
  allocator.release(allocator.user, prepared, sizeof *prepared);
}

static void settle(Ir *ir, const PassFlag *settling) {
  for (const PassFlag *flag = settling; flag; flag = flag->next) run_flag(ir, flag);
}

/* The module as it was given, with the same values. */
static Span settle_whole(Job *job, Span words, const PassFlag *settling) {
  const Index *index = index_read(job, &job->arena, words.items, words.count, 0);
  Ir *ir = ir_create(job, index->inst_count);
  ir_read(ir, index);
  uint32_t message_count = job->messages.count;
  settle(ir, settling);
  job->messages.count = message_count; /* the variant has said the same */
  Words settled = ir_write(ir, &job->arena);
  arena_clear(ir->arena);
  return span_of(settled);
}

Span make_variant(Job *job, const SpryPrepared *prepared, const PassFlag *settling) {
  PassFlag *flags = prepared->options.first_pass;
  if (!prepared->source) return pipeline_run_on_valid(job, prepared->words, copy_flags(&job->arena, settling, flags));
  Ir *ir = begin_variant(job, prepared->source);
  settle(ir, settling);
  fill_variant(ir, prepared->source);
  Span reference = job_option(job, SPRY_OPTION_VERIFY) ? settle_whole(job, prepared->words, settling) : NONE;
  return pipeline_finish_variant(ir, reference, flags);
}
