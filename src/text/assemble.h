/* Assembly text to words. docs/assembly.md describes the syntax. */
#ifndef SPRY_TEXT_ASSEMBLE_H
#define SPRY_TEXT_ASSEMBLE_H

#include "base/job.h"

/* Returns a whole module, in job->arena, for the job's target; or fails the job with SPRY_ERROR_TEXT. */
Words assemble_module(Job *job, const char *text, size_t length, bool preserve_numeric_ids);

#endif
