/* Transforms of how a shader meets its neighbouring stages. One that cannot do its job fails with SPRY_ERROR_REFUSED.
 * docs/passes.md describes each under its flag. */
#ifndef SPRY_TRANSFORM_INTERFACE_INTERFACE_H
#define SPRY_TRANSFORM_INTERFACE_INTERFACE_H

#include "opt/passes.h"

/* The value is NULL for vertex shaders alone, or "all". */
void trim_inputs(Ir *ir, const char *value);
bool trim_outputs(Ir *ir);
/* Adds a note such as "live inputs: L0 L3 B1", for locations and built-ins. */
bool report_live_inputs(Ir *ir);
/* The value is such a list, of what the next stage reads. */
void drop_dead_output_stores(Ir *ir, const char *value);
bool split_stage_variables(Ir *ir);

#endif
