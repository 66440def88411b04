/* Types, as GLSL spells them. These take a type that is no array or struct. */
#ifndef SPRY_REFLECT_SPELLING_H
#define SPRY_REFLECT_SPELLING_H

#include "binary/type_layout.h"

/* All zeros, which is SPRY_KIND_OPAQUE, for what is no scalar, vector or matrix. */
typedef struct NumberShape {
  SpryKind kind;
  uint32_t width, rows, columns;
} NumberShape;

NumberShape number_shape_of(const TypeLayout *type);
/* Such as vec3, u16vec2 or sampler2D. */
void spell_glsl_type(Text *text, const Index *index, const TypeLayout *type);

#endif
