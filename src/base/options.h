/* The inside of SpryOptions. */
#ifndef SPRY_BASE_OPTIONS_H
#define SPRY_BASE_OPTIONS_H

#include "base/common.h"
#include "spry.h"

enum { OPTION_COUNT = SPRY_OPTION_PIPELINE_CHECK_ONLY + 1 };

typedef struct PassFlag {
  struct PassFlag *next;
  const struct PassFlagRow *row;
  const char *value; /* what follows the "=" in the text, or NULL */
  char text[];
} PassFlag;

struct SpryOptions {
  uint32_t values[OPTION_COUNT];
  PassFlag *first_pass, *last_pass;
  SpryAllocator allocator;
  bool will_legalize;    /* the module that is validated goes on to the legalizer */
  bool mixes_buffers;    /* a choice of pointers may span buffers without VariablePointers */
  bool checks_groups;    /* what a group applies is held to the rules of any other decoration */
  bool allows_linkage;   /* the module is an input or output of the linker, so Vulkan takes its Linkage */
  uint32_t verify_steps; /* the budget of each run of --verify, for fuzzers; 0 for the default */
  char refusal[256];
};

extern const SpryOptions default_options;

#endif
