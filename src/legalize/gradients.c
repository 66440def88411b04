/* What lets an image instruction move into a branch that can diverge. An implicit level of detail is defined by the
 * derivatives of the coordinate, so a sample that is given those, taken where the original stood, reads the same. */
#include "analysis/effects.h"
#include "legalize/choice.h"

typedef struct ImplicitSample {
  uint16_t op, explicit_op;
  bool is_projective;
} ImplicitSample;

static const ImplicitSample samples[] = {
    {OpImageSampleImplicitLod, OpImageSampleExplicitLod, false},
    {OpImageSampleDrefImplicitLod, OpImageSampleDrefExplicitLod, false},
    {OpImageSampleProjImplicitLod, OpImageSampleProjExplicitLod, true},
    {OpImageSampleProjDrefImplicitLod, OpImageSampleProjDrefExplicitLod, true},
    {OpImageSparseSampleImplicitLod, OpImageSparseSampleExplicitLod, false},
    {OpImageSparseSampleDrefImplicitLod, OpImageSparseSampleDrefExplicitLod, false},
};

/* The components of a coordinate that have derivatives: an array's layer has none. */
static uint32_t spatial_lanes(const Ir *ir, Ref combined) {
  uint32_t dim = image_type_dim(ir, sampled_image_type_image(ir, ir_type(ir, combined)));
  return dim == Dim1D || dim == DimBuffer ? 1 : dim == Dim3D || dim == DimCube ? 3 : 2;
}

/* Derivatives are taken at 32 bits. */
static Ref emit_widened(Cursor *cursor, Ref value) {
  Ir *ir = cursor->ir;
  Ref type = ir_vector_type(ir, ir_float_type(ir, 32), ir_lane_count(ir, ir_type(ir, value)));
  return ir_type(ir, value) == type ? value : ir_emit(cursor, OpFConvert, type, LIST(value), NONE);
}

static Ref emit_lanes(Cursor *cursor, Ref vector, Span lanes) {
  Ir *ir = cursor->ir;
  Ref type = ir_vector_type(ir, ir_float_type(ir, 32), lanes.count);
  if (ir_type(ir, vector) == type) return vector;
  return lanes.count == 1 ? ir_emit(cursor, OpCompositeExtract, type, LIST(vector), lanes)
                          : ir_emit(cursor, OpVectorShuffle, type, LIST(vector, vector), lanes);
}

bool make_gradients_explicit(Ir *ir, Ref inst) {
  const ImplicitSample *sample = samples;
  while (sample->op != ir_op(ir, inst))
    if (++sample == samples + COUNT_OF(samples)) return false;
  Span args = ir_args(ir, inst);
  uint32_t mask = texel_mask(ir, inst), fixed = op_row(sample->op)->fixed_args, has_bias = mask & ImageOperandsBias;
  if (args.count < fixed + has_bias) return false;
  Cursor cursor = ir_before(ir, inst);
  uint32_t lanes = spatial_lanes(ir, texel_image(ir, inst));
  Ref coordinate = emit_widened(&cursor, texel_coordinate(ir, inst));
  Ref point = emit_lanes(&cursor, coordinate, (Span){(uint32_t[]){0, 1, 2}, lanes}), type = ir_type(ir, point);
  if (sample->is_projective) { /* Grad takes the derivatives of the projected point */
    Ref divisor = emit_lanes(&cursor, coordinate, (Span){(uint32_t[]){lanes, lanes, lanes}, lanes});
    point = ir_emit(&cursor, OpFDiv, type, LIST(point, divisor), NONE);
  }
  Ref scale = 0;
  if (has_bias) { /* the level of detail is the logarithm of the derivatives' length */
    Ref bias = emit_widened(&cursor, args.items[fixed]);
    scale = ir_emit(&cursor, OP_GLSL + GlslExp2, ir_type(ir, bias), LIST(bias), NONE);
  }
  Words operands = {0};
  words_append(ir->scratch, &operands, args.items, fixed);
  for (uint32_t axis = 0; axis < 2; axis++) {
    Ref gradient = ir_emit(&cursor, axis ? OpDPdy : OpDPdx, type, LIST(point), NONE);
    if (scale) gradient = ir_emit(&cursor, lanes > 1 ? OpVectorTimesScalar : OpFMul, type, LIST(gradient, scale), NONE);
    vec_push(ir->scratch, operands, gradient);
  }
  Span rest = span_from(args, fixed + has_bias);
  words_append(ir->scratch, &operands, rest.items, rest.count);
  ir_rewrite(ir, inst, sample->explicit_op, span_of(operands), LIST((mask - has_bias) | ImageOperandsGrad));
  return true;
}

bool needs_whole_quad(const Ir *ir, Ref inst) {
  switch (ir_op(ir, inst)) {
    case OpImageGather:
    case OpImageSparseGather:
      return ir_has_capability(ir, CapabilityImageGatherBiasLodAMD) && !(texel_mask(ir, inst) & ImageOperandsLod);
    case OpImageDrefGather:
    case OpImageSparseDrefGather: return false;
    case OpImageSampleFootprintNV: return !(texel_mask(ir, inst) & (ImageOperandsLod | ImageOperandsGrad));
    default: return (effects_of(ir, inst) & OP_IMPURE) == OP_QUAD;
  }
}
