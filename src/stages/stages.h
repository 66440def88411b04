/* The stages of one pipeline: checked against each other, and optimized together. */
#ifndef SPRY_STAGES_STAGES_H
#define SPRY_STAGES_STAGES_H

#include "base/keep.h"

typedef struct StageWords {
  const uint32_t *words;
  size_t count;
} StageWords;

typedef struct StageOutputs {
  size_t count;
  const StageWords *items; /* in the order of the inputs */
} StageOutputs;

/* Fails the job if the stages do not fit. Under SPRY_OPTION_PIPELINE_CHECK_ONLY there are no outputs. */
const StageOutputs *build_pipeline(Job *job, Keep *keep, const SpryLinkInput *inputs, size_t count);

#endif
