/* What the entry points of spry.h share. */
#ifndef SPRY_API_CALL_H
#define SPRY_API_CALL_H

#include "base/job.h"

struct SpryContext {
  SpryAllocator allocator;
};

/* The argument of a body whose input is one module. */
typedef struct ModuleInput {
  const uint32_t *words;
  size_t word_count;
} ModuleInput;

/* Runs the body as a job, and packs the job's output and messages into a result. */
SpryStatus api_call(const SpryContext *context, const SpryOptions *options, JobBody *body, void *argument,
                    SpryResult **result);

#endif
