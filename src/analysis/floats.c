#include "analysis/floats.h"

#include "base/bits.h"
#include "eval/eval.h"
#include "ir/attributes.h"
#include "ir/operations.h"
#include "ir/types.h"

static FloatWidths usual_float_width(uint32_t width) {
  return width == 16 || width == 32 || width == 64 ? width / 16 : FLOATS_OTHER;
}

FloatWidths float_width_of(const Ir *ir, Ref type) {
  const Node *scalar = ir_node(ir, ir_scalar_type(ir, type));
  if (scalar->op != OpTypeFloat) return 0;
  return scalar->literal_count == 1 ? usual_float_width(node_literal(scalar, NUMBER_TYPE_WIDTH)) : FLOATS_OTHER;
}

FloatWidths float_widths_of(const Ir *ir, Ref inst) {
  FloatWidths widths = float_width_of(ir, ir_type(ir, inst));
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) widths |= float_width_of(ir, ir_type(ir, ir_arg(ir, inst, i)));
  return widths;
}

static uint8_t pack_fast_math(uint64_t mask) {
  return mask & FPFastMathModeFast ? FAST_ALL : (uint8_t)((mask & 0xF) | (mask / FPFastMathModeAllowContract & 7) << 4);
}

/* ---- The modes of entry points ---- */

/* What one entry point's modes say: a byte of flags for each width, and a bit if those are granted, not withheld. */
enum { EACH_WIDTH = 0x10101, SETS_DEFAULTS = 1 << 24 };

static uint32_t at_width(uint32_t flags, FloatWidths width) {
  return width && width != FLOATS_OTHER ? flags << 8 * floor_log2(width) : 0;
}

static FloatWidths mode_width(const Ir *ir, Ref mode) { return usual_float_width(ir_literal(ir, mode, MODE_KIND + 1)); }

static uint32_t fast_math_said_by(const Ir *ir, Ref mode) {
  uint64_t mask = 0;
  switch (mode_kind(ir, mode)) {
    case ExecutionModeSignedZeroInfNanPreserve: return at_width(FAST_ASSUMPTIONS, mode_width(ir, mode));
    case ExecutionModeContractionOff: return FAST_REORDERINGS * EACH_WIDTH;
    case ExecutionModeFPFastMathDefault:
      ir_constant_bits(ir, ir_arg(ir, mode, MODE_OPERANDS + 1), &mask);
      return SETS_DEFAULTS | at_width(pack_fast_math(mask), float_width_of(ir, ir_arg(ir, mode, MODE_OPERANDS)));
    default: return 0;
  }
}

static void note_environment(const Ir *ir, Ref mode, FloatControls *controls) {
  switch (mode_kind(ir, mode)) {
    case ExecutionModeFloatingPointModeALTINTEL: /* which has no infinities either */
    case ExecutionModeDenormFlushToZero: controls->flushes_denormals |= mode_width(ir, mode); break;
    case ExecutionModeRoundingModeRTZ:
    case ExecutionModeRoundingModeRTPINTEL:
    case ExecutionModeRoundingModeRTNINTEL: controls->rounds_toward_zero |= mode_width(ir, mode); break;
    default: break;
  }
}

FloatControls float_controls(Ir *ir) {
  if (ir->float_controls_stamp == ir->modes.count + 1) return ir->float_controls;
  ir->float_controls_stamp = ir->modes.count + 1;
  FloatControls controls = {0};
  Map said = {0};
  ir_each (ir, mode, ir->modes) {
    note_environment(ir, mode, &controls);
    uint32_t flags = fast_math_said_by(ir, mode);
    if (flags) map_put(ir->scratch, &said, mode_function(ir, mode), flags | map_get(&said, mode_function(ir, mode)));
  }
  /* There each function may have an environment of its own. */
  if (ir->memory_model == MemoryModelOpenCL && ir_has_capability(ir, CapabilityFunctionFloatControlINTEL))
    controls.flushes_denormals = controls.rounds_toward_zero = FLOATS_ALL;

  /* Graphics APIs allow everything by default, and OpenCL nothing. Once an entry point sets the default of one type,
   * the other types have no flags. */
  uint32_t by_api = ir->memory_model == MemoryModelOpenCL ? 0 : FAST_ALL * EACH_WIDTH;
  uint32_t surely = said.count ? UINT32_MAX : by_api, possibly = said.count ? 0 : by_api;
  ir_each (ir, entry_point, ir->entry_points) {
    uint32_t flags = map_get(&said, entry_point_function(ir, entry_point));
    flags = flags & SETS_DEFAULTS ? flags : by_api & ~flags;
    surely &= flags;
    possibly |= flags;
  }
  for (uint32_t i = 0; i < COUNT_OF(controls.fast_math); i++)
    controls.fast_math[i] = (FastMath){(uint8_t)((surely & possibly) >> 8 * i), (uint8_t)(possibly >> 8 * i)};
  return ir->float_controls = controls;
}

FloatWidths controlled_float_widths(Ir *ir) {
  FloatControls controls = float_controls(ir);
  FloatWidths widths = controls.flushes_denormals | controls.rounds_toward_zero;
  ir_each (ir, mode, ir->modes)
    if (mode_kind(ir, mode) == ExecutionModeDenormPreserve || mode_kind(ir, mode) == ExecutionModeRoundingModeRTE)
      widths |= mode_width(ir, mode);
  return widths;
}

/* ---- The modes of instructions ---- */

FastMath default_fast_math(FloatControls controls, FloatWidths widths) {
  FastMath mode = widths & FLOATS_OTHER ? (FastMath){0, FAST_ALL} : (FastMath){FAST_ALL, 0};
  for (uint32_t i = 0; i < COUNT_OF(controls.fast_math); i++) {
    if (!(widths >> i & 1)) continue;
    mode.surely &= controls.fast_math[i].surely;
    mode.possibly |= controls.fast_math[i].possibly;
  }
  return mode;
}

FastMath fast_math_of(const Ir *ir, FloatControls controls, Ref inst) {
  uint32_t mask;
  if (ir_decoration_value(ir, inst, DecorationFPFastMathMode, &mask))
    return (FastMath){pack_fast_math(mask), pack_fast_math(mask)};
  FastMath mode = default_fast_math(controls, float_widths_of(ir, inst));
  uint8_t kept = ir_has_flag(ir, inst, NODE_NO_CONTRACTION) ? FAST_ASSUMPTIONS : FAST_ALL;
  return (FastMath){mode.surely & kept, mode.possibly & kept};
}

/* ---- Infinities and NaNs ---- */

enum { MAX_EXTREME_LOOKS = 24 };

static bool has_zero_lane(const Ir *ir, Ref value) {
  const Node *node = ir_node(ir, value);
  uint64_t bits;
  if (!ir_is_constant(ir, value)) return false;
  if (ir_constant_bits(ir, value, &bits)) return !(bits & low_bits(number_type_width(ir, node->type) - 1));
  for (uint32_t i = 0; i < node->arg_count; i++)
    if (has_zero_lane(ir, node_arg(ir, node, i))) return true;
  return node->op == OpConstantNull;
}

static bool leads_to_extreme(const Ir *ir, Ref value, uint32_t *looks) {
  const Node *node = ir_node(ir, value);
  FloatWidths width = float_width_of(ir, node->type);
  if (!width || width == FLOATS_OTHER || ++*looks > MAX_EXTREME_LOOKS) return false;
  if (node->op == OpConstant || node->op == OpSpecConstant) {
    uint64_t exponent = low_bits(16 * width - 1) & ~low_bits(eval_fraction_bits(16 * width));
    return !(exponent & ~map_key(node_literal(node, 1), node_literal(node, 0)));
  }
  if (node->op == OpFDiv && has_zero_lane(ir, binary_right(ir, value))) return true;
  /* Arithmetic on constants alone is left unfolded where it is out of its domain, as sqrt(-1.0) is. */
  bool is_unfolded = op_has(node->op, OP_FLOAT_MATH);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    if (leads_to_extreme(ir, node_arg(ir, node, i), looks)) return true;
    is_unfolded &= ir_is_constant(ir, node_arg(ir, node, i));
  }
  return is_unfolded;
}

bool is_written_as_extreme(const Ir *ir, Ref value) {
  uint32_t looks = 0;
  return leads_to_extreme(ir, value, &looks);
}
