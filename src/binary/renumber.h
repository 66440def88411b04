/* Compacts the ids of an encoded module. */
#ifndef SPRY_BINARY_RENUMBER_H
#define SPRY_BINARY_RENUMBER_H

#include "base/job.h"

/* Numbers the ids from 1 in the order in which they first appear, in place. Returns the new bound. */
uint32_t renumber_ids(Job *job, uint32_t *words, size_t word_count);

#endif
