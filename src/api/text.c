#include "api/call.h"
#include "text/assemble.h"
#include "text/disassemble.h"
#include "text/restate.h"

typedef struct TextInput {
  const char *text;
  size_t length;
} TextInput;

static void assemble(Job *job, void *argument) {
  const TextInput *input = argument;
  Words words = assemble_module(job, input->text, input->length, job_option(job, SPRY_OPTION_PRESERVE_NUMERIC_IDS));
  job_output_words(job, words.items, words.count);
}

SpryStatus spry_assemble(const SpryContext *context, const SpryOptions *options, const char *text, size_t length,
                         SpryResult **result) {
  return api_call(context, options, assemble, &(TextInput){text, text ? length : 0}, result);
}

typedef struct Restatement {
  TextInput input;
  const SpryResult *original;
} Restatement;

static void restate(Job *job, void *argument) {
  const Restatement *restatement = argument;
  for (size_t i = 0; i < spry_result_message_count(restatement->original); i++)
    vec_push(&job->arena, job->messages, *spry_result_message(restatement->original, i));
  restate_messages(job, restatement->input.text, restatement->input.length);
}

SpryStatus spry_restate_messages(const SpryContext *context, const SpryOptions *options, const char *text,
                                 size_t length, const SpryResult *original, SpryResult **result) {
  return api_call(context, options, restate, &(Restatement){{text, text ? length : 0}, original}, result);
}

typedef struct Disassembly {
  ModuleInput input;
  bool is_damaged;
} Disassembly;

static void disassemble(Job *job, void *argument) {
  Disassembly *disassembly = argument;
  uint32_t flags = READ_AS_ASSEMBLED;
  /* Text with unknown instructions hides their results from the assembler, which then sets too low a bound. */
  if (job_option(job, SPRY_OPTION_UNKNOWN_OPCODES)) flags |= READ_UNKNOWN_OPCODES | READ_ANY_IDS;
  if (job_option(job, SPRY_OPTION_SHOW_DAMAGED)) flags |= READ_DAMAGED;
  const Index *index = index_read(job, &job->arena, disassembly->input.words, disassembly->input.word_count, flags);
  Text text = {.arena = &job->arena};
  disassemble_module(job, &text, index, disassemble_style(job));
  job_output_text(job, text_string(&text), text.count);
  disassembly->is_damaged = index->faults.count;
  /* The text marks them all. */
  job->messages.count = MIN(job->messages.count, job_option(job, SPRY_OPTION_MAX_ERRORS));
}

SpryStatus spry_disassemble(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                            size_t word_count, SpryResult **result) {
  Disassembly disassembly = {{words, word_count}};
  SpryStatus status = api_call(context, options, disassemble, &disassembly, result);
  return status == SPRY_OK && disassembly.is_damaged ? SPRY_ERROR_BINARY : status;
}
