/* Validates what goes into the passes and what comes out, and says whose fault an invalid output is. */
#ifndef SPRY_PIPELINE_VALIDITY_H
#define SPRY_PIPELINE_VALIDITY_H

#include "binary/index.h"
#include "ir/ir.h"

/* What an output was made from. */
typedef struct Origin {
  Span input;      /* may be empty */
  uint32_t traits; /* of any of the flags */
} Origin;

bool validate_input(Job *job, const Index *index, uint32_t traits);
/* These fail the job if the words are invalid. The validator's messages follow one that says whose fault they are. */
void check_output(Job *job, Origin origin, Words words);
void check_between_passes(Job *job, Origin origin, Words words, const char *last_pass);

#endif
