/* Transforms that exchange or move instructions. docs/passes.md describes each under its flag. */
#ifndef SPRY_TRANSFORM_CODE_CODE_H
#define SPRY_TRANSFORM_CODE_CODE_H

#include "opt/passes.h"

bool replace_amd_instructions(Ir *ir);
bool relax_float_operations(Ir *ir);
bool convert_relaxed_to_half(Ir *ir);
bool break_instead_of_unreachable(Ir *ir);
bool replace_invalid_instructions(Ir *ir);
bool copy_chain_arguments(Ir *ir);
bool sink_loads(Ir *ir);

#endif
