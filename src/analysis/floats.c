#include "analysis/floats.h"

#include "ir/attributes.h"
#include "ir/types.h"

enum {
  VALUE_ASSUMPTIONS = FPFastMathModeNotNaN | FPFastMathModeNotInf | FPFastMathModeNSZ,
  REORDERINGS = FPFastMathModeAllowRecip | FPFastMathModeAllowContract | FPFastMathModeAllowReassoc |
                FPFastMathModeAllowTransform,
};

static uint32_t spell_out(uint32_t mask) { return mask & FPFastMathModeFast ? VALUE_ASSUMPTIONS | REORDERINGS : mask; }

FloatControls float_controls(Ir *ir) {
  if (ir->float_controls_stamp == ir->modes.count + 1) return ir->float_controls;
  ir->float_controls_stamp = ir->modes.count + 1;
  /* Graphics APIs allow everything by default; OpenCL allows nothing. */
  FloatControls controls = {ir->memory_model == MemoryModelOpenCL ? 0 : VALUE_ASSUMPTIONS | REORDERINGS};
  ir_each (ir, mode, ir->modes) {
    uint64_t mask;
    switch (ir_literal(ir, mode, 0)) {
      case ExecutionModeSignedZeroInfNanPreserve: controls.fast_math &= ~VALUE_ASSUMPTIONS; break;
      case ExecutionModeContractionOff: controls.fast_math &= ~REORDERINGS; break;
      case ExecutionModeDenormFlushToZero: controls.flushes_denormals = true; break;
      case ExecutionModeRoundingModeRTZ:
      case ExecutionModeRoundingModeRTPINTEL:
      case ExecutionModeRoundingModeRTNINTEL: controls.rounds_toward_zero = true; break;
      case ExecutionModeFPFastMathDefault:
        controls.fast_math &= ir_constant_bits(ir, ir_arg(ir, mode, 2), &mask) ? spell_out((uint32_t)mask) : 0;
        break;
      default: break;
    }
  }
  return ir->float_controls = controls;
}

uint32_t fast_math_of(const Ir *ir, FloatControls controls, Ref inst) {
  uint32_t mask;
  if (ir_has_flag(ir, inst, NODE_NO_CONTRACTION)) return 0;
  return ir_decoration_value(ir, inst, DecorationFPFastMathMode, &mask) ? spell_out(mask) : controls.fast_math;
}
