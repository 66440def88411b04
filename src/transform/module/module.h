/* Transforms of a module's modes, features and ids. docs/passes.md describes each under its flag. */
#ifndef SPRY_TRANSFORM_MODULE_H
#define SPRY_TRANSFORM_MODULE_H

#include "opt/passes.h"

bool strip_debug(Ir *ir);
bool strip_non_semantic(Ir *ir);
bool canonicalize_ids(Ir *ir);

bool trim_capabilities(Ir *ir);
bool upgrade_memory_model(Ir *ir);
bool spread_volatile(Ir *ir);
/* The value is "add" or "remove". */
void modify_reconvergence(Ir *ir, const char *value);
bool remove_dont_inline(Ir *ir);

/* ---- Shared by the transforms ---- */

/* Raises the module to at least SPIR-V 1.3, or refuses if the target does not take that. */
void require_spirv_1_3(Ir *ir, const char *needed_by);
/* The functions that the entry points of these execution models lead to, in ir->scratch. */
Words functions_of_models(Ir *ir, Span models);

#endif
