/* Transforms of how a shader reaches into memory. One that cannot do its job fails with SPRY_ERROR_REFUSED.
 * docs/passes.md describes each under its flag. */
#ifndef SPRY_TRANSFORM_BUFFERS_BUFFERS_H
#define SPRY_TRANSFORM_BUFFERS_BUFFERS_H

#include "opt/passes.h"

bool clamp_indexes(Ir *ir);
/* The value is "NAME:RULE". */
void pack_struct(Ir *ir, const char *value);
bool untype_pointers(Ir *ir);

#endif
