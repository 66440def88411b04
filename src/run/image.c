/* Modelled images. A sampled texel is a smooth function of the image, the sampler and every operand, so that changing
 * any of them shows and a rounding error does not. A storage image is host memory. */
#include <math.h>

#include "run/machine.h"

enum { SAMPLES = 1, IMPLICIT = 2, PROJECTS = 4, DREF = 8, GATHERS = 16, FETCHES = 32, SPARSE = 64 };

static uint32_t traits_of(uint32_t opcode) {
  /* Both runs of sampling opcodes count in binary: explicit, depth reference, projective. */
  uint32_t first = opcode >= OpImageSparseSampleImplicitLod ? OpImageSparseSampleImplicitLod : OpImageSampleImplicitLod;
  uint32_t variant = opcode - first, sparse = first == OpImageSampleImplicitLod ? 0 : SPARSE;
  if (variant < 8)
    return sparse | SAMPLES | (variant & 1 ? 0 : IMPLICIT) | (variant & 2 ? DREF : 0) | (variant & 4 ? PROJECTS : 0);
  if (variant == OpImageFetch - OpImageSampleImplicitLod) return sparse | FETCHES;
  if (variant == OpImageGather - OpImageSampleImplicitLod) return sparse | GATHERS;
  if (variant == OpImageDrefGather - OpImageSampleImplicitLod) return sparse | GATHERS | DREF;
  return opcode == OpImageQueryLod ? IMPLICIT : 0;
}

bool samples_with_derivatives(uint32_t opcode) { return traits_of(opcode) & IMPLICIT; }
bool reads_sampled_image(uint32_t opcode) { return traits_of(opcode) != 0; }

typedef struct Image {
  Cell handle;
  uint32_t dimension, axes, coordinates; /* coordinates include the layer */
} Image;

static Image image_of(Machine *machine, const Inst *type, Cell handle) {
  if (type->opcode == OpTypeSampledImage) type = index_def(machine->index, type->words[2]);
  require(machine, type->opcode == OpTypeImage);
  uint32_t dimension = type->words[3];
  uint32_t axes = dimension == Dim1D || dimension == DimBuffer ? 1 : dimension == Dim3D || dimension == DimCube ? 3 : 2;
  return (Image){handle, dimension, axes, axes + (type->words[5] != 0)};
}

static Image image_operand(Machine *machine, const Inst *inst, uint32_t at) {
  return image_of(machine, operand(machine, inst, at).type->inst, scalar_operand(machine, inst, at));
}

static uint64_t identity_of(const Machine *machine, Cell handle) {
  return hash_place(machine->trial.seed, machine->regions.items[handle.region]);
}

/* ---- Sampling ---- */

/* The operands so far, each weighted by its role. An operand of zero is the same as none, as it is for an offset. */
typedef struct Phase {
  double sum;
  bool undefined;
} Phase;

enum { ROLE_COORDINATE = 32, ROLE_EXTRA, ROLE_SLOPE_X, ROLE_SLOPE_Y }; /* below these, the bit of an image operand */

static double number_in(Phase *phase, const EvalValue *numbers, uint32_t lane) {
  if (lane >= numbers->type.rows) return 0;
  phase->undefined |= numbers->undefined >> lane & 1;
  uint32_t width = numbers->type.width;
  return numbers->type.kind == EVAL_FLOAT ? eval_float_value(numbers->lanes[lane], width)
                                          : (double)sign_extend(numbers->lanes[lane], width);
}

static void add_numbers(Phase *phase, uint32_t role, const EvalValue *numbers, uint32_t count, double divisor) {
  for (uint32_t lane = 0; lane < count; lane++) {
    double weight = 0.5 + (double)(hash_mix(hash_mix(role, 0x5EED), lane) >> 54) / 512;
    phase->sum += weight * number_in(phase, numbers, lane) / divisor;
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

static uint32_t operands_of_bit(uint32_t bit) {
  if (bit == ImageOperandsGrad) return 2;
  return bit <= ImageOperandsMakeTexelVisible || bit == ImageOperandsOffsets;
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
    for (uint32_t i = 0; i < operands_of_bit(bit); i++)
      add_value(machine, phase, bit == ImageOperandsGrad ? ROLE_SLOPE_X + i : floor_log2(same_as),
                operand(machine, inst, at++));
  }
}

/* As a Grad operand would give them. A bias scales them by a power of two. */
static void add_slopes(Machine *machine, Tangle tangle, Phase *phase, const Inst *inst, Image image) {
  uint32_t traits = traits_of(inst->opcode), mask_at = traits & DREF ? 6 : 5;
  bool is_biased = inst_word(inst, mask_at) & ImageOperandsBias;
  EvalValue bias = {{0}};
  if (is_biased) read_numbers(machine, operand(machine, inst, mask_at + 1), &bias);
  double scale = exp2(number_in(phase, &bias, 0));
  for (uint32_t axis = 0; axis < 2; axis++) {
    EvalValue slope =
        quad_derivative(machine, tangle, inst->words[4], traits & PROJECTS ? image.coordinates : ABSENT, axis, true);
    EvalValue factor = {{EVAL_FLOAT, slope.type.width, 1, 1}, 0, {eval_float_bits(scale, slope.type.width)}};
    if (is_biased) slope = combine_numbers(machine, OpVectorTimesScalar, &slope, &factor);
    add_numbers(phase, ROLE_SLOPE_X + axis, &slope, image.axes, 1);
  }
}

/* A sparse result is a residency code and then the texel. */
static Value texel_part(Machine *machine, Value result, uint64_t residency, bool undefined) {
  if (result.type->opcode != OpTypeStruct) return result;
  write_numbers(machine, part_of(machine, result, 0), &(EvalValue){{EVAL_INT, 32, 1, 1}, undefined, {residency % 4}});
  return part_of(machine, result, 1);
}

void sample_image(Machine *machine, Tangle tangle, const Inst *inst) {
  uint32_t traits = traits_of(inst->opcode), at = 5;
  Image image = image_operand(machine, inst, 3);
  Phase phase = {0, image.handle.undefined};
  EvalValue coordinates;
  read_numbers(machine, operand(machine, inst, 4), &coordinates);
  double divisor = traits & PROJECTS ? number_in(&phase, &coordinates, image.coordinates) : 1;
  add_numbers(&phase, ROLE_COORDINATE, &coordinates, inst->opcode == OpImageQueryLod ? image.axes : image.coordinates,
              divisor);
  if (traits & IMPLICIT) add_slopes(machine, tangle, &phase, inst, image);
  if (traits & (DREF | GATHERS)) add_value(machine, &phase, ROLE_EXTRA, operand(machine, inst, at++));
  add_image_operands(machine, &phase, inst, at);

  uint64_t identity = hash_mix(identity_of(machine, image.handle), traits & FETCHES ? 0 : image.handle.bits);
  identity = hash_mix(identity, traits & (SAMPLES | DREF | GATHERS | FETCHES));
  phase.undefined |= !isfinite(phase.sum);
  uint64_t residency = identity + (phase.undefined ? 0 : (uint64_t)fmod(fabs(phase.sum), 4));
  Value texel = texel_part(machine, value_of(machine, inst->id), residency, phase.undefined);
  EvalValue numbers = {texel.type->numeric, phase.undefined ? UINT32_MAX : 0};
  for (uint32_t i = 0; i < numbers.type.rows && !phase.undefined; i++) {
    double level = 0.5 + 0.5 * sin(phase.sum + (double)(hash_mix(identity, i) >> 48));
    numbers.lanes[i] =
        numbers.type.kind == EVAL_FLOAT ? eval_float_bits(level, numbers.type.width) : (uint64_t)(level * 8);
  }
  write_numbers(machine, texel, &numbers);
}

/* ---- Storage images and queries ---- */

/* Undefined outside the image, which is as large as a place can express. */
static Cell texel_pointer(Machine *machine, Image image, Value where, Cell sample) {
  EvalValue coordinates;
  read_numbers(machine, where, &coordinates);
  Cell pointer = {sample.bits << TEXEL_SAMPLE_SHIFT, image.handle.region, .marks = image.handle.marks};
  pointer.undefined = image.handle.undefined || sample.undefined || image.handle.region < REGION_FIRST_RESOURCE;
  bool outside = sample.bits >> (TEXEL_X_SHIFT - TEXEL_SAMPLE_SHIFT);
  for (uint32_t axis = 0; axis < MIN(MIN(image.coordinates, 3), coordinates.type.rows); axis++) {
    uint64_t position = coordinates.lanes[axis];
    if (image.dimension == DimSubpassData) position += machine->self->number >> axis & 1;
    pointer.undefined |= coordinates.undefined >> axis & 1;
    outside |= position >> TEXEL_AXIS_BITS != 0;
    pointer.bits |= position << (TEXEL_X_SHIFT + axis * TEXEL_AXIS_BITS);
  }
  if (outside) pointer.region = REGION_NULL;
  return pointer;
}

/* The sample and the level of detail share the sample's bits. */
static Cell sample_number(Machine *machine, const Inst *inst, uint32_t at) {
  uint32_t mask = inst_word(inst, at);
  return mask & (ImageOperandsSample | ImageOperandsLod) ? scalar_operand(machine, inst, at + 1) : (Cell){0};
}

static void transfer_texel(Machine *machine, Cell pointer, Value texel, bool writes) {
  if (writes && pointer.region == REGION_NULL && !pointer.undefined) return; /* outside the image, so dropped */
  if (!writes && pointer.undefined) pointer = (Cell){0};                     /* any texel may be read, or none */
  bool is_vector = texel.type->opcode == OpTypeVector;
  for (uint32_t i = 0; i < (is_vector ? texel.type->length : 1); i++, pointer.bits += TEXEL_COMPONENT_BYTES)
    (writes ? store_cells : load_cells)(machine, pointer, is_vector ? part_of(machine, texel, i) : texel);
}

static void query(Machine *machine, const Inst *inst) {
  Image image = image_operand(machine, inst, 3);
  Cell level = inst->opcode == OpImageQuerySizeLod ? scalar_operand(machine, inst, 4) : (Cell){0};
  Value result = value_of(machine, inst->id);
  EvalValue numbers = {result.type->numeric, image.handle.undefined || level.undefined ? UINT32_MAX : 0};
  bool is_size = inst->opcode == OpImageQuerySize || inst->opcode == OpImageQuerySizeLod;
  for (uint32_t i = 0; i < numbers.type.rows; i++) {
    uint64_t hash = hash_mix(identity_of(machine, image.handle), is_size ? i : inst->opcode) >> 8;
    numbers.lanes[i] = is_size ? MAX((16 + hash % 48) >> MIN(level.bits, 8), 1) : 1u << hash % 3;
  }
  write_numbers(machine, result, &numbers);
}

static void set_handle(Machine *machine, const Inst *inst, Cell handle) {
  Value result = value_of(machine, inst->id);
  require(machine, result.type->cells == 1);
  *result.cells = handle;
}

bool access_image(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpSampledImage: {
      Cell image = scalar_operand(machine, inst, 3), sampler = scalar_operand(machine, inst, 4);
      set_handle(
          machine, inst,
          (Cell){sampler.bits, image.region, 0, image.marks | sampler.marks, image.undefined || sampler.undefined});
      return true;
    }
    case OpImage: set_handle(machine, inst, scalar_operand(machine, inst, 3)); return true;
    case OpImageTexelPointer: {
      Image image = image_of(machine, pointee_of(machine, operand(machine, inst, 3).type)->inst, (Cell){0});
      load_cells(machine, scalar_operand(machine, inst, 3),
                 (Value){&image.handle, pointee_of(machine, operand(machine, inst, 3).type)});
      set_handle(machine, inst,
                 texel_pointer(machine, image, operand(machine, inst, 4), scalar_operand(machine, inst, 5)));
      return true;
    }
    case OpImageRead:
    case OpImageSparseRead: {
      Image image = image_operand(machine, inst, 3);
      Cell pointer = texel_pointer(machine, image, operand(machine, inst, 4), sample_number(machine, inst, 5));
      transfer_texel(
          machine, pointer,
          texel_part(machine, value_of(machine, inst->id), identity_of(machine, image.handle), pointer.undefined),
          false);
      return true;
    }
    case OpImageWrite: {
      Cell pointer = texel_pointer(machine, image_operand(machine, inst, 1), operand(machine, inst, 2),
                                   sample_number(machine, inst, 4));
      transfer_texel(machine, pointer, operand(machine, inst, 3), true);
      return true;
    }
    case OpImageSparseTexelsResident: {
      Cell code = scalar_operand(machine, inst, 3);
      set_handle(machine, inst, (Cell){code.bits != 0, .undefined = code.undefined});
      return true;
    }
    case OpImageQuerySize:
    case OpImageQuerySizeLod:
    case OpImageQueryLevels:
    case OpImageQuerySamples: query(machine, inst); return true;
    default:
      if (!traits_of(inst->opcode) || samples_with_derivatives(inst->opcode)) return false;
      sample_image(machine, (Tangle){0}, inst);
      return true;
  }
}
