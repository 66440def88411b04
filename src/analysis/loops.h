/* The shape of a structured loop. */
#ifndef SPRY_ANALYSIS_LOOPS_H
#define SPRY_ANALYSIS_LOOPS_H

#include "ir/cfg.h"

/* A snapshot, which stays true while only the blocks of other loops are edited. */
typedef struct Loop {
  Ref header, merge, continue_target, latch;
  Span blocks;                /* in structured order, those of inner loops too */
  uint32_t size;              /* in instructions */
  bool continues_early;       /* control reaches the continue target other than by falling into it */
  bool continues_from_switch; /* the edge also leaves a switch */
  bool breaks_from_switch;
} Loop;

/* Takes an analyzed function. Returns false if the loop has no back edge that can be reached. */
bool describe_loop(Ir *ir, const Function *function, Ref header, Loop *out);

/* The loop around this one, or 0. */
static inline Ref outer_loop(const Ir *ir, Ref header) {
  Ref around = ir_block(ir, header)->header;
  return around ? ir_block(ir, around)->loop : 0;
}

/* What a header's phi holds on the first trip; 0 if that depends on the way in. */
Ref entry_value(const Ir *ir, Ref phi, Ref latch);
/* The entries of a header's phi, without the back edge's. */
Words entry_args(Ir *ir, Ref phi, Ref latch);

#endif
