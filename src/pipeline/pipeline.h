/* The optimizer from end to end: validate, read, run the passes, write, validate. */
#ifndef SPRY_PIPELINE_PIPELINE_H
#define SPRY_PIPELINE_PIPELINE_H

#include "binary/index.h"
#include "pipeline/flags.h"

/* Sets the job's output, or fails it. */
void pipeline_run(Job *job, const uint32_t *words, size_t word_count, const PassFlag *flags);

/* For a caller that runs passes itself, perhaps on several modules at once. The index must be one that the IR can hold,
 * and valid unless validation is off. Closing frees the IR, checks the output, and then runs any flags on that. */
Ir *pipeline_open(Job *job, const Index *index);
Span pipeline_close(Ir *ir, const PassFlag *flags);

#endif
