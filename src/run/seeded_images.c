/* Sampling an image that comes from the seed. A texel is a smooth function of the image, the sampler and every operand,
 * so that changing any of them shows and a rounding error does not. */
#include <math.h>

#include "run/image.h"

/* The ways to read that give different texels. */
enum { WAY_SAMPLE = 1, WAY_DREF = 8, WAY_GATHER = 16, WAY_FETCH = 32 };

/* The operands so far, each weighted by its role. An operand of zero is the same as none, as it is for an offset. */
typedef struct Phase {
  double sum;
  bool undefined;
} Phase;

enum { ROLE_COORDINATE = 32, ROLE_EXTRA, ROLE_SLOPE_X, ROLE_SLOPE_Y }; /* below these, the bit of an image operand */

static double number_in(Phase *phase, const EvalValue *numbers, uint32_t lane) {
  if (lane >= numbers->type.rows) return 0;
  phase->undefined |= numbers->undefined >> lane & 1;
  return number_at(numbers, lane);
}

static void add_numbers(Phase *phase, uint32_t role, const EvalValue *numbers, uint32_t count, double divisor) {
  const double full_turn = 6.283185307179586;
  for (uint32_t lane = 0; lane < count; lane++) {
    double weight = 0.5 + (double)(hash_mix(hash_mix(role, 0x5EED), lane) >> 54) / 512;
    /* Whole turns go first, or a large operand would round away the digits of the others. */
    phase->sum += fmod(weight * number_in(phase, numbers, lane) / divisor, full_turn);
  }
}

static void add_value(Machine *machine, Phase *phase, uint32_t role, Value value) {
  bool is_array = value.type->opcode == OpTypeArray; /* the four offsets of a gather */
  for (uint32_t i = 0; i < (is_array ? MIN(value.type->length, 4) : 1); i++) {
    EvalValue numbers;
    read_numbers(machine, is_array ? part_of(machine, value, i) : value, &numbers);
    add_numbers(phase, role + 64 * i, &numbers, numbers.type.rows, 1);
  }
}

static void add_image_operands(Machine *machine, Phase *phase, const Inst *inst, uint32_t at) {
  for (uint32_t mask = inst_word(inst, at++); mask; mask &= mask - 1) {
    uint32_t bit = mask & (0 - mask);
    if (bit == ImageOperandsBias && samples_with_derivatives(inst->opcode)) {
      at++; /* it is in the slopes */
      continue;
    }
    uint32_t same_as = bit == ImageOperandsConstOffset    ? ImageOperandsOffset
                       : bit == ImageOperandsConstOffsets ? ImageOperandsOffsets
                                                          : bit;
    for (uint32_t i = 0; i < image_operand_words(bit); i++)
      add_value(machine, phase, bit == ImageOperandsGrad ? ROLE_SLOPE_X + i : floor_log2(same_as),
                operand(machine, inst, at++));
  }
}

/* As a Grad operand would give them. A bias scales them by a power of two. */
static void add_slopes(Machine *machine, Tangle tangle, Phase *phase, const Inst *inst, ImageView image) {
  uint32_t access = opcode_texel_access(inst->opcode), mask_at = access & TEXELS_DREF ? 6 : 5;
  bool is_biased = inst_word(inst, mask_at) & ImageOperandsBias;
  EvalValue bias = {{0}};
  if (is_biased) read_numbers(machine, operand(machine, inst, mask_at + 1), &bias);
  double scale = exp2(number_in(phase, &bias, 0));
  for (uint32_t axis = 0; axis < 2; axis++) {
    EvalValue slope = quad_derivative(machine, tangle, inst->words[4],
                                      access & TEXELS_PROJECTIVE ? image.coordinates : ABSENT, axis, true);
    EvalValue factor = {{EVAL_FLOAT, slope.type.width, 1, 1}, 0, {eval_float_bits(scale, slope.type.width)}};
    if (is_biased) slope = combine_numbers(machine, OpVectorTimesScalar, &slope, &factor);
    add_numbers(phase, ROLE_SLOPE_X + axis, &slope, image.axes, 1);
  }
}

static uint32_t way_of(uint32_t access) {
  return (access & (TEXELS_IMPLICIT_LOD | TEXELS_EXPLICIT_LOD) ? WAY_SAMPLE : 0) |
         (access & TEXELS_DREF ? WAY_DREF : 0) | (access & TEXELS_GATHER ? WAY_GATHER : 0) |
         (access & TEXELS_FETCH ? WAY_FETCH : 0);
}

void sample_seeded_image(Machine *machine, Tangle tangle, const Inst *inst, ImageView image) {
  uint32_t access = opcode_texel_access(inst->opcode), at = 5;
  Phase phase = {0, image.handle.undefined};
  EvalValue coordinates;
  read_numbers(machine, operand(machine, inst, 4), &coordinates);
  double divisor = access & TEXELS_PROJECTIVE ? number_in(&phase, &coordinates, image.coordinates) : 1;
  add_numbers(&phase, ROLE_COORDINATE, &coordinates, inst->opcode == OpImageQueryLod ? image.axes : image.coordinates,
              divisor);
  if (samples_with_derivatives(inst->opcode)) add_slopes(machine, tangle, &phase, inst, image);
  if (access & (TEXELS_DREF | TEXELS_GATHER)) add_value(machine, &phase, ROLE_EXTRA, operand(machine, inst, at++));
  add_image_operands(machine, &phase, inst, at);

  Cell sampler = {.region = (uint32_t)image.handle.bits};
  uint64_t identity =
      hash_mix(handle_identity(machine, image.handle), access & TEXELS_FETCH ? 0 : handle_identity(machine, sampler));
  identity = hash_mix(identity, way_of(access));
  phase.undefined |= !isfinite(phase.sum);
  uint64_t residency = identity + (phase.undefined ? 0 : (uint64_t)fmod(fabs(phase.sum), 4));
  Value texel = texel_of_result(machine, value_of(machine, inst->id), residency, phase.undefined);
  EvalValue numbers = {texel.type->numeric, phase.undefined ? UINT32_MAX : 0};
  for (uint32_t i = 0; i < numbers.type.rows && !phase.undefined; i++) {
    double level = 0.5 + 0.5 * sin(phase.sum + (double)(hash_mix(identity, i) >> 48));
    numbers.lanes[i] =
        numbers.type.kind == EVAL_FLOAT ? eval_float_bits(level, numbers.type.width) : (uint64_t)(level * 8);
  }
  write_numbers(machine, texel, &numbers);
}
