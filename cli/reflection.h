/* The two forms in which the commands show a reflection. docs/reflection.md describes both. */
#ifndef SPRY_CLI_REFLECTION_H
#define SPRY_CLI_REFLECTION_H

#include "cli.h"

/* The path may be NULL. */
void append_reflection_json(Buffer *out, const SpryReflection *reflection, const char *path);
void append_reflection_tables(Buffer *out, const SpryReflection *reflection);

/* The name of the SpryQualifier with this bit number; NULL past the last. */
static inline const char *qualifier_name(uint32_t bit) {
  static const char *const names[] = {"flat",          "no_perspective", "centroid",          "sample", "patch",
                                      "per_primitive", "invariant",      "relaxed_precision", "arrayed"};
  return bit < COUNT_OF(names) ? names[bit] : NULL;
}

#endif
