/* Shared by the parts of fold_composite. Results are as in fold.h. */
#ifndef SPRY_OPT_COMPOSITES_H
#define SPRY_OPT_COMPOSITES_H

#include "analysis/poison.h"
#include "opt/fold.h"

/* Rewrites the instruction and returns it, or returns 0 if it is so already. */
static inline Ref become(Ir *ir, Ref inst, uint32_t op, Span args, Span literals) {
  if (ir_op(ir, inst) == op && span_equal(ir_args(ir, inst), args) && span_equal(ir_literals(ir, inst), literals))
    return 0;
  ir_rewrite(ir, inst, op, args, literals);
  return inst;
}

Ref fold_access_chain(Ir *ir, Ref inst);
/* A construct, shuffle or insert whose result is a vector. */
Ref fold_vector(Ir *ir, Ref inst);
/* An extract of one component from a vector. */
Ref fold_lane_extract(Ir *ir, Ref inst);

#endif
