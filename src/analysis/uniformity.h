/* Which invocations agree on a value, and on reaching an instruction. The answers err toward divergence. */
#ifndef SPRY_ANALYSIS_UNIFORMITY_H
#define SPRY_ANALYSIS_UNIFORMITY_H

#include "analysis/solver.h"

/* The widest group whose invocations agree, of those that run the instruction together. Each includes the next. */
typedef enum Uniformity {
  UNIFORM_IN_DRAW, /* or in the workgroup: what Vulkan calls dynamically uniform */
  UNIFORM_IN_SUBGROUP,
  UNIFORM_IN_QUAD,
  DIVERGENT,
} Uniformity;

/* Of a value where it is made. It asks for ANALYSIS_UNIFORMITY, which looks at the one function alone: its parameters,
 * its calls and writable memory outside it diverge, and so does whatever is newer than the analysis. */
Uniformity uniformity_of(Ir *ir, Function *function, Ref value);
/* Whether ANALYSIS_UNIFORMITY, as the function has kept it, claims no more than a fresh one. */
bool kept_uniformity_holds(Ir *ir, Function *function);

/* The analysis of all functions together, which follows calls and memory. It lives in ir->scratch. */
typedef struct Divergence Divergence;
const Divergence *find_divergence(Ir *ir);

typedef struct DivergenceCause {
  Ref origin; /* the input or instruction at which it starts; 0 if nothing diverges */
  Ref branch; /* the last on the way from there, or 0 */
} DivergenceCause;

/* Why only a part of a quad may come to the instruction. */
DivergenceCause control_divergence(const Divergence *divergence, Ref inst);

#endif
