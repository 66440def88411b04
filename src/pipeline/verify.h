/* SPRY_OPTION_VERIFY: holds the optimizer's output against its input, in the interpreter. */
#ifndef SPRY_PIPELINE_VERIFY_H
#define SPRY_PIPELINE_VERIFY_H

#include "ir/module.h"

typedef void RunPasses(Ir *ir, const void *argument);

/* The passes made the output from the input. If the two differ, the job fails with the name of the first pass that
 * makes them; if they cannot be run, it gets a warning, and otherwise a note. */
void verify_passes(Job *job, const Index *input, Words output, RunPasses *passes, const void *argument);

#endif
