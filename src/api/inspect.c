#include "inspect/inspect.h"

#include "api/call.h"

static const Index *read_input(Job *job, const ModuleInput *input) {
  return index_read(job, &job->arena, input->words, input->word_count, 0);
}

static void cfg(Job *job, void *input) {
  Text text = {.arena = &job->arena};
  inspect_cfg(job, &text, read_input(job, input));
  job_output_text(job, text_string(&text), text.count);
}

SpryStatus spry_cfg(const SpryContext *context, const SpryOptions *options, const uint32_t *words, size_t word_count,
                    SpryResult **result) {
  return api_call(context, options, cfg, &(ModuleInput){words, word_count}, result);
}

static void lint(Job *job, void *input) { inspect_lint(job, read_input(job, input)); }

SpryStatus spry_lint(const SpryContext *context, const SpryOptions *options, const uint32_t *words, size_t word_count,
                     SpryResult **result) {
  return api_call(context, options, lint, &(ModuleInput){words, word_count}, result);
}

typedef struct DiffSide {
  ModuleInput input;
  const char *name;
  const Index *index;
} DiffSide;

static void read_side(Job *job, void *argument) {
  DiffSide *side = argument;
  side->index = read_input(job, &side->input);
}

static void diff(Job *job, void *argument) {
  DiffSide *sides = argument;
  for (DiffSide *side = sides; side != sides + 2; side++) {
    SpryStatus status = job_attempt(job, read_side, side);
    if (status == SPRY_OK) continue;
    SpryMessage *error = &vec_last(job->messages);
    error->text = arena_printf(&job->arena, "in the %s module: %s", side->name, error->text);
    job_abandon(job, status);
  }
  Text text = {.arena = &job->arena};
  inspect_diff(job, &text, sides[0].index, sides[1].index);
  job_output_text(job, text_string(&text), text.count);
}

SpryStatus spry_diff(const SpryContext *context, const SpryOptions *options, const uint32_t *source,
                     size_t source_count, const uint32_t *destination, size_t destination_count, SpryResult **result) {
  DiffSide sides[] = {{{source, source_count}, "first"}, {{destination, destination_count}, "second"}};
  return api_call(context, options, diff, sides, result);
}

typedef struct Extraction {
  ModuleInput input;
  SpryEmbeddedVisitor *visit;
  void *user;
} Extraction;

static void extract(Job *job, void *argument) {
  const Extraction *extraction = argument;
  if (!extraction->visit) job_fail(job, SPRY_ERROR_ARGUMENT, "the visitor is NULL");
  EmbeddedList list = inspect_embedded(job, read_input(job, &extraction->input));
  vec_each (SpryEmbedded, item, list)
    if (extraction->visit(extraction->user, item)) return;
}

SpryStatus spry_extract(const SpryContext *context, const uint32_t *words, size_t word_count,
                        SpryEmbeddedVisitor *visit, void *user, SpryResult **result) {
  return api_call(context, NULL, extract, &(Extraction){{words, word_count}, visit, user}, result);
}
