/* Follows Coherent and Volatile from the memory that they decorate to the values that lead there. */
#ifndef SPRY_TRANSFORM_MODULE_QUALIFIERS_H
#define SPRY_TRANSFORM_MODULE_QUALIFIERS_H

#include "ir/marks.h"

enum { MEMORY_QUALIFIERS = NODE_COHERENT | NODE_VOLATILE };

/* Removes both decorations everywhere. Marks each pointer, image and tensor with the MEMORY_QUALIFIERS of all the
 * memory that it may lead to; those of a struct's members count only once a chain has picked the member. */
Marks take_memory_qualifiers(Ir *ir);

#endif
