/* Passes that change how a shader meets its descriptors and its neighbouring stages. One that cannot do its job fails
 * with SPRY_ERROR_REFUSED. docs/passes.md describes each. */
#ifndef SPRY_TRANSFORM_RESOURCES_H
#define SPRY_TRANSFORM_RESOURCES_H

#include "opt/passes.h"

/* ---- Descriptors ---- */

bool split_combined_samplers(Ir *ir);
/* The value is "SET:BINDING ...". */
void combine_samplers(Ir *ir, const char *value);
bool split_descriptors(Ir *ir);
bool split_descriptor_arrays(Ir *ir);
bool split_descriptor_structs(Ir *ir);
bool switch_on_descriptor_indexes(Ir *ir);
bool resolve_binding_conflicts(Ir *ir);
/* The value is "FROM:TO". */
void switch_descriptor_set(Ir *ir, const char *value);

/* ---- Buffers ---- */

bool clamp_indexes(Ir *ir);
/* The value is "NAME:RULE". */
void pack_struct(Ir *ir, const char *value);
bool untype_pointers(Ir *ir);

/* ---- Inputs and outputs ---- */

/* The value is NULL for vertex shaders alone, or "all". */
void trim_inputs(Ir *ir, const char *value);
bool trim_outputs(Ir *ir);
/* Adds a note such as "live inputs: L0 L3 B1", for locations and built-ins. */
bool report_live_inputs(Ir *ir);
/* The value is such a list, of what the next stage reads. */
void drop_dead_output_stores(Ir *ir, const char *value);
bool split_stage_variables(Ir *ir);

#endif
