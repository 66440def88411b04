/* What is fuzzed. A target aborts when the library breaks a promise; the sanitizers catch the rest. */
#ifndef SPRY_TESTS_FUZZ_TARGETS_H
#define SPRY_TESTS_FUZZ_TARGETS_H

#include <stdbool.h>

#include "spry.h"

typedef struct Target {
  const char *name;
  void (*run)(const SpryContext *context, SpryOptions *options, const void *data, size_t size);
  bool takes_text;
} Target;

/* NULL for an unknown name. */
const Target *find_target(const char *name, size_t length);
void run_target(const Target *target, const uint8_t *data, size_t size);
void print_messages(const SpryResult *result);

/* The program defines this. The library has caught a bug of its own, such as an invalid output. */
void on_internal_error(const SpryResult *result);

#endif
