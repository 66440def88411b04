/* The Input and Output variables through which the stages of a pipeline meet. */
#ifndef SPRY_TRANSFORM_STAGE_VARIABLES_H
#define SPRY_TRANSFORM_STAGE_VARIABLES_H

#include "ir/implications.h"
#include "transform/interface/interface.h"
#include "transform/variables.h"

enum { NO_STAGE = -1, LOCATION_LIMIT = 4096 };

/* The execution model of every entry point; NO_STAGE if they differ, or there is none. */
int32_t sole_stage(const Ir *ir);

static inline bool is_variable_of(const Ir *ir, Ref ref, uint32_t storage_class) {
  return ir_op(ir, ref) == OpVariable && ir_storage_class(ir, ref) == storage_class;
}

/* On the variable, or on a member of its block. */
bool is_decorated_anywhere(const Ir *ir, Ref variable, int32_t decoration);

/* Whether its outermost array has an element for each vertex or primitive, and so takes no locations. */
bool is_per_vertex(const Ir *ir, Ref variable, int32_t stage);
/* Its type without that array. */
Ref type_per_vertex(const Ir *ir, Ref variable, int32_t stage);

/* Whether transform feedback captures it, or a member of it. */
bool is_captured(const Ir *ir, Ref variable);

/* Whether it is a built-in, or has one as a member. A location beside that does not say where its value is. */
bool holds_built_in(const Ir *ir, Ref variable);

/* Whether its value is needed though no instruction reads it. An output that only goes to the next stage is not. */
bool is_read_from_outside(const Ir *ir, Ref variable);

/* The locations that a type takes, and those that its parts before one take. Both stop at LOCATION_LIMIT, which an
 * array of unknown length reaches. The map remembers the answers. */
uint32_t locations_of(Ir *ir, Map *known, Ref type);
uint32_t locations_before(Ir *ir, Map *known, Ref type, uint32_t index);

#endif
