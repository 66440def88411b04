/* Transforms of how a shader meets its descriptors. One that cannot do its job fails with SPRY_ERROR_REFUSED.
 * docs/passes.md describes each under its flag. */
#ifndef SPRY_TRANSFORM_DESCRIPTORS_DESCRIPTORS_H
#define SPRY_TRANSFORM_DESCRIPTORS_DESCRIPTORS_H

#include "opt/passes.h"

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

#endif
