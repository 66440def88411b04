/* The optimizer from end to end: validate, read, run the passes, write, validate. */
#ifndef SPRY_PIPELINE_PIPELINE_H
#define SPRY_PIPELINE_PIPELINE_H

#include "binary/index.h"
#include "pipeline/flags.h"

/* Sets the job's output, or fails it. */
void pipeline_run(Job *job, const uint32_t *words, size_t word_count, const PassFlag *flags);

Span pipeline_run_on_valid(Job *job, Span words, const PassFlag *flags);
void run_flag(Ir *ir, const PassFlag *flag);

/* For a caller that runs passes itself, perhaps on several modules at once. The index must be one that the IR can hold,
 * and valid unless validation is off. Closing frees the IR, checks the output, and then runs any flags on that. */
Ir *pipeline_open(Job *job, const Index *index);
Span pipeline_close(Ir *ir, const PassFlag *flags);

typedef struct Admitted {
  Span words;    /* in this machine's byte order */
  bool is_valid; /* which it need not be if validation is off */
  bool will_legalize;
} Admitted;

/* The pipeline's start alone: it fails the job for a module that pipeline_run would not let in. */
Admitted pipeline_admit(Job *job, const uint32_t *words, size_t word_count, const PassFlag *flags);
/* Its end alone, for an IR that was made with the caller's specialization values. It must do what the reference does,
 * which may be empty unless SPRY_OPTION_VERIFY is on. */
Span pipeline_finish_variant(Ir *ir, Span reference, const PassFlag *flags);

#endif
