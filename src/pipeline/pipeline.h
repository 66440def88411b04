/* The optimizer from end to end: validate, read, run the passes, write, validate. */
#ifndef SPRY_PIPELINE_PIPELINE_H
#define SPRY_PIPELINE_PIPELINE_H

#include "pipeline/flags.h"

/* Sets the job's output, or fails it. */
void pipeline_run(Job *job, const uint32_t *words, size_t word_count, const PassFlag *flags);

#endif
