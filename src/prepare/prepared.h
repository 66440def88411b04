/* A module that is made ready once, and then specialized many times. */
#ifndef SPRY_PREPARE_PREPARED_H
#define SPRY_PREPARE_PREPARED_H

#include "prepare/template.h"

struct SpryPrepared {
  Job home;            /* never ends until the module is released, so its arenas hold all that follows */
  SpryOptions options; /* with one pass at least */
  const Template *source;
  Span words; /* what a variant is made from if there is no template, and what it is verified against */
};

/* Validates, and does the work that no value changes. The job's options are copied. */
SpryPrepared *prepare_module(Job *job, const uint32_t *words, size_t word_count);
void release_prepared(SpryPrepared *prepared);

/* The flags set, freeze and fold the specialization constants. The job must have the prepared module's options. */
Span make_variant(Job *job, const SpryPrepared *prepared, const PassFlag *settling);

#endif
