/* What the parts of the linker share. */
#ifndef SPRY_LINK_LINKER_H
#define SPRY_LINK_LINKER_H

#include "ir/marks.h"

/* One input. Its nodes run from `first` up to the next one's. */
typedef struct Unit {
  const char *name;
  Ref first;
} Unit;

typedef struct Linker {
  Job *job;
  Ir *ir;
  Vec(Unit) units;
  uint32_t error_count;
  bool mixes_versions, joined_functions, joined_variables;
} Linker;

/* How messages name the input that the node came from. */
const char *linker_origin(const Linker *linker, Ref ref);
/* The link goes on, to find further errors, until there are SPRY_OPTION_MAX_ERRORS of them. The hint may be NULL. */
PRINTF_LIKE(3, 4) void linker_error(Linker *linker, const char *hint, const char *format, ...);

/* Replaces imports by their definitions, and keeps the linkage decorations that the output still needs. Types must
 * have been merged. */
void resolve_symbols(Linker *linker);

#endif
