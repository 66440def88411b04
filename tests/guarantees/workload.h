/* Every public call, by number. This is a module that the test loads and unloads, as an engine does a plug-in. */
#ifndef SPRY_TESTS_WORKLOAD_H
#define SPRY_TESTS_WORKLOAD_H

#include "spry.h"

typedef struct Sample {
  const char *text;
  size_t length;
  const uint32_t *words;
  size_t word_count;
} Sample;

/* What a call gave: its status, and a hash of that, its output and its messages. */
typedef struct Outcome {
  SpryStatus status;
  uint64_t digest;
} Outcome;

typedef struct Workload {
  SpryContext *(*create_context)(const SpryAllocator *allocator);
  void (*destroy_context)(SpryContext *context);
  size_t tool_count; /* the calls from this number on are the optimizer with each pass flag */
  size_t (*call_count)(void);
  const char *(*call_name)(size_t number);
  Outcome (*call)(size_t number, const SpryContext *context, const Sample *sample);
} Workload;

#endif
