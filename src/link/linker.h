/* What the parts of the linker share. */
#ifndef SPRY_LINK_LINKER_H
#define SPRY_LINK_LINKER_H

#include "opt/passes.h"

/* One input. Its nodes run from `first` up to the next one's. */
typedef struct Unit {
  const char *name;
  Ref first;
} Unit;

typedef struct Linker {
  Job *job;
  Ir *ir;
  Vec(Unit) units;
  Map shared_variables; /* those that now stand for another input's too */
  uint32_t error_count;
  bool has_shaders, mixes_versions, joined_functions, joined_variables;
} Linker;

/* The number of the input that the node came from. */
uint32_t linker_unit_of(const Linker *linker, Ref ref);
/* How messages name the input that the node came from. */
const char *linker_origin(const Linker *linker, Ref ref);
/* The link goes on, to find further errors, until there are SPRY_OPTION_MAX_ERRORS of them. The hint may be NULL. */
PRINTF_LIKE(3, 4) void linker_error(Linker *linker, const char *hint, const char *format, ...);

/* ---- The steps, in their order ---- */

/* Rewrites what the output's version of SPIR-V no longer has. */
void modernize_inputs(Ir *ir);

/* Replaces imports by their definitions, and keeps the linkage decorations that the output still needs. Types must
 * have been merged. */
void resolve_symbols(Linker *linker);

void check_entry_point_names(Linker *linker);
/* Joins the variables by which an entry point now reaches one thing of its environment twice. */
void join_shared_variables(Linker *linker);
/* Leaves each entry point the size of workgroup that it had in its own module. */
void keep_workgroup_sizes(Linker *linker);

/* Fails the job if valid inputs have given an invalid output. */
void check_linked_module(const Linker *linker, const SpryLinkInput *inputs, Words output);

#endif
