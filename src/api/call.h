/* What the entry points of spry.h share. */
#ifndef SPRY_API_CALL_H
#define SPRY_API_CALL_H

#include "base/keep.h"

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

typedef enum KeptKind { KEPT_NOTHING, KEPT_REFLECTION, KEPT_STATS, KEPT_STAGES } KeptKind;

/* Makes a structure in the keep, from the argument, and returns its root. */
typedef const void *KeepingBody(Job *job, Keep *keep, const void *argument);

/* The same for a body whose output is a structure, which the result then owns. */
SpryStatus api_call_keeping(const SpryContext *context, const SpryOptions *options, KeptKind kind, KeepingBody *body,
                            const void *argument, SpryResult **result);
/* NULL unless the result holds a structure of this kind. */
const void *api_kept(const SpryResult *result, KeptKind kind);

#endif
