/* Memory that outlives its job, for a structure that a result hands to the caller. A program may hold thousands of
 * results, so blocks start far smaller than an arena's. */
#ifndef SPRY_BASE_KEEP_H
#define SPRY_BASE_KEEP_H

#include "base/job.h"

typedef struct Keep {
  Job *job;
  struct KeptBlock *blocks;
  char *next;
  size_t room;
} Keep;

/* Aligned to 8 bytes. Running out of memory unwinds, as in an arena. */
void *keep_zeroed(Keep *keep, uint64_t size);
void *keep_copy(Keep *keep, const void *bytes, size_t size);
static inline const char *keep_string(Keep *keep, const char *string) {
  return *string ? keep_copy(keep, string, strlen(string) + 1) : "";
}

#define keep_array(keep, Type, count) ((Type *)keep_zeroed(keep, sizeof(Type) * (uint64_t)(count)))
#define keep_new(keep, Type) keep_array(keep, Type, 1)
#define keep_vec(keep, vec) keep_copy(keep, (vec).items, (vec).count * sizeof *(vec).items)

/* Leaves it empty. */
void keep_release(Keep *keep, const SpryAllocator *allocator);

#endif
