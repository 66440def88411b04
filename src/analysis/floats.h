/* What a module lets the optimizer do to floating-point arithmetic. */
#ifndef SPRY_ANALYSIS_FLOATS_H
#define SPRY_ANALYSIS_FLOATS_H

#include "ir/ir.h"

/* The strictest of all entry points, at all widths. */
typedef struct FloatControls {
  uint32_t fast_math; /* an FPFastMathMode mask, for instructions without one of their own */
  bool flushes_denormals, rounds_toward_zero;
} FloatControls;

FloatControls float_controls(const Ir *ir);
/* The FPFastMathMode bits that hold for this instruction, with Fast spelled out. */
uint32_t fast_math_of(const Ir *ir, FloatControls controls, Ref inst);

#endif
