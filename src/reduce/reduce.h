/* Makes smaller modules of a valid one, for a search that keeps some behaviour of it. They need not compute the same.
 */
#ifndef SPRY_REDUCE_REDUCE_H
#define SPRY_REDUCE_REDUCE_H

#include "base/job.h"

/* Returns the first valid and smaller candidate from *number on, and sets *number to its own. Returns no
 * words if there is none. */
Words reduce_module(Job *job, const uint32_t *words, size_t word_count, uint64_t *number);

#endif
