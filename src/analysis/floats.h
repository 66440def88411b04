/* What a module lets the optimizer do to floating-point arithmetic. */
#ifndef SPRY_ANALYSIS_FLOATS_H
#define SPRY_ANALYSIS_FLOATS_H

#include "ir/ir.h"

/* Found once, and again when a mode is added. */
FloatControls float_controls(Ir *ir);
/* The FPFastMathMode bits that hold for this instruction, with Fast spelled out. */
uint32_t fast_math_of(const Ir *ir, FloatControls controls, Ref inst);

#endif
