/* A result is one block: this header, the messages, the output, then the messages' strings. A large output is not
 * copied, but keeps the block that it was made in, and so does a structure. */
#include "api/call.h"

struct SpryResult {
  SpryAllocator allocator;
  size_t size;
  ArenaBlock output_block;
  OutputKind output_kind;
  const void *output;
  size_t output_bytes;
  size_t message_count;
  Keep keep;
  KeptKind kept_kind;
  const void *kept;
  SpryMessage messages[];
};

static const size_t string_fields[] = {
    offsetof(SpryMessage, text),     offsetof(SpryMessage, rule),        offsetof(SpryMessage, instruction),
    offsetof(SpryMessage, function), offsetof(SpryMessage, source_file), offsetof(SpryMessage, hint),
};

/* Returns the bytes that the messages' strings take and, given a place, moves them there. */
static size_t pack_strings(SpryMessage *messages, size_t count, char *place) {
  size_t used = 0;
  for (size_t i = 0; i < count; i++) {
    for (size_t field = 0; field < COUNT_OF(string_fields); field++) {
      const char **string = (const char **)((char *)&messages[i] + string_fields[field]);
      if (!*string) continue;
      size_t size = strlen(*string) + 1;
      if (place) *string = memcpy(place + used, *string, size);
      used += size;
    }
  }
  return used;
}

static void release_block(SpryAllocator allocator, ArenaBlock block) {
  if (block.start) allocator.release(allocator.user, block.start, block.size);
}

static SpryResult *pack_result(Job *job) {
  size_t count = job->messages.count, output_at = sizeof(SpryResult) + count * sizeof(SpryMessage);
  ArenaBlock block = arena_give_up(&job->arena, job->output, job->output_bytes);
  size_t copied = block.start ? 0 : job->output_bytes, strings_at = output_at + copied + 1;
  size_t size = strings_at + pack_strings(job->messages.items, count, NULL);
  SpryResult *result = job->allocator.allocate(job->allocator.user, size);
  if (!result) {
    release_block(job->allocator, block);
    return NULL;
  }
  char *output = (char *)result + output_at;
  *result = (SpryResult){job->allocator,    size, block, job->output_kind, block.start ? job->output : output,
                         job->output_bytes, count};
  if (copied) memcpy(output, job->output, copied);
  output[copied] = '\0';
  if (count) memcpy(result->messages, job->messages.items, count * sizeof(SpryMessage));
  pack_strings(result->messages, count, (char *)result + strings_at);
  return result;
}

SpryStatus api_call(const SpryContext *context, const SpryOptions *options, JobBody *body, void *argument,
                    SpryResult **result) {
  if (result) *result = NULL;
  if (!context) return SPRY_ERROR_ARGUMENT;
  Job job;
  job_begin(&job, &context->allocator, options);
  SpryStatus status = job_run(&job, body, argument);
  if (status != SPRY_OK) {
    job.output_kind = OUTPUT_NONE;
    job.output_bytes = 0;
  }
  if (result && status != SPRY_ERROR_MEMORY) {
    *result = pack_result(&job);
    if (!*result) status = SPRY_ERROR_MEMORY;
  }
  job_end(&job);
  return status;
}

typedef struct KeepingCall {
  KeepingBody *body;
  const void *argument, *root;
  Keep keep;
} KeepingCall;

static void run_keeping(Job *job, void *argument) {
  KeepingCall *call = argument;
  keep_release(&call->keep, &job->allocator); /* the job may have started over */
  call->keep.job = job;
  call->root = call->body(job, &call->keep, call->argument);
}

SpryStatus api_call_keeping(const SpryContext *context, const SpryOptions *options, KeptKind kind, KeepingBody *body,
                            const void *argument, SpryResult **result) {
  KeepingCall call = {body, argument};
  SpryStatus status = api_call(context, options, run_keeping, &call, result);
  if (status == SPRY_OK && result) {
    (*result)->keep = (Keep){.blocks = call.keep.blocks};
    (*result)->kept_kind = kind;
    (*result)->kept = call.root;
  } else if (context) {
    keep_release(&call.keep, &context->allocator);
  }
  return status;
}

const void *api_kept(const SpryResult *result, KeptKind kind) {
  return result && result->kept_kind == kind ? result->kept : NULL;
}

static const void *output_of(const SpryResult *result, OutputKind kind, size_t unit, size_t *count) {
  bool present = result && result->output_kind == kind;
  if (count) *count = present ? result->output_bytes / unit : 0;
  return present ? result->output : NULL;
}

const uint32_t *spry_result_words(const SpryResult *result, size_t *word_count) {
  return output_of(result, OUTPUT_WORDS, sizeof(uint32_t), word_count);
}

const char *spry_result_text(const SpryResult *result, size_t *length) {
  return output_of(result, OUTPUT_TEXT, 1, length);
}

size_t spry_result_message_count(const SpryResult *result) { return result ? result->message_count : 0; }

const SpryMessage *spry_result_message(const SpryResult *result, size_t number) {
  return number < spry_result_message_count(result) ? &result->messages[number] : NULL;
}

void spry_result_destroy(SpryResult *result) {
  if (!result) return;
  keep_release(&result->keep, &result->allocator);
  release_block(result->allocator, result->output_block);
  release_block(result->allocator, (ArenaBlock){result, result->size});
}
