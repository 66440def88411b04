/* What a module lets the optimizer do to floating-point arithmetic. Each mode applies to floats of one width. */
#ifndef SPRY_ANALYSIS_FLOATS_H
#define SPRY_ANALYSIS_FLOATS_H

#include "ir/ir.h"

/* A set of float types. Those with another width or encoding count as one, which allows nothing. */
typedef uint32_t FloatWidths;
enum { FLOATS_16 = 1, FLOATS_32 = 2, FLOATS_64 = 4, FLOATS_OTHER = 8, FLOATS_ALL = 15 };

/* The bits of FPFastMathMode, packed, and with Fast spelled out. */
enum {
  FAST_NOT_NAN = 1 << 0,
  FAST_NOT_INF = 1 << 1,
  FAST_NSZ = 1 << 2,
  FAST_RECIP = 1 << 3,
  FAST_CONTRACT = 1 << 4,
  FAST_REASSOC = 1 << 5,
  FAST_TRANSFORM = 1 << 6,
  FAST_ASSUMPTIONS = FAST_NOT_NAN | FAST_NOT_INF | FAST_NSZ,
  FAST_REORDERINGS = FAST_RECIP | FAST_CONTRACT | FAST_REASSOC | FAST_TRANSFORM,
  FAST_ALL = FAST_ASSUMPTIONS | FAST_REORDERINGS,
};

/* Found once, and again when a mode is added. */
FloatControls float_controls(Ir *ir);

/* Those whose rounding or denormals some entry point has set, in whatever way. */
FloatWidths controlled_float_widths(Ir *ir);

/* Of a scalar, vector or matrix type; empty for any other. */
FloatWidths float_width_of(const Ir *ir, Ref type);
/* Of an instruction's result and operands. */
FloatWidths float_widths_of(const Ir *ir, Ref inst);

/* For an instruction on these types that has no decoration. */
FastMath default_fast_math(FloatControls controls, FloatWidths widths);
FastMath fast_math_of(const Ir *ir, FloatControls controls, Ref inst);

/* Whether the value is an infinity or a NaN that the author wrote, as 1.0 / 0.0 is, or is computed from one nearby.
 * Devices honour those whatever the modes allow, and shaders rely on it. */
bool is_written_as_extreme(const Ir *ir, Ref value);

#endif
