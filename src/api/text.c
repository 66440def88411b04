#include "api/call.h"
#include "text/assemble.h"
#include "text/disassemble.h"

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

static void disassemble(Job *job, void *argument) {
  const ModuleInput *input = argument;
  uint32_t flags = READ_AS_ASSEMBLED;
  /* Text with unknown instructions hides their results from the assembler, which then sets too low a bound. */
  if (job_option(job, SPRY_OPTION_UNKNOWN_OPCODES)) flags |= READ_UNKNOWN_OPCODES | READ_ANY_IDS;
  const Index *index = index_read(job, &job->arena, input->words, input->word_count, flags);
  Text text = {.arena = &job->arena};
  disassemble_module(job, &text, index, disassemble_style(job));
  job_output_text(job, text_string(&text), text.count);
}

SpryStatus spry_disassemble(const SpryContext *context, const SpryOptions *options, const uint32_t *words,
                            size_t word_count, SpryResult **result) {
  return api_call(context, options, disassemble, &(ModuleInput){words, word_count}, result);
}
