/* Turns an instruction that samples, gathers or fetches from a texture into a lookup. */
#include <math.h>

#include "run/image.h"

typedef struct SampleOperands {
  Machine *machine;
  const Inst *inst;
  uint32_t mask_at;
  bool undefined;
} SampleOperands;

static void take_numbers(SampleOperands *given, const EvalValue *numbers, double *to, uint32_t count) {
  for (uint32_t i = 0; i < MIN(count, numbers->type.rows); i++) {
    given->undefined |= numbers->undefined >> i & 1;
    to[i] = number_at(numbers, i);
  }
}

static void take_value(SampleOperands *given, Value value, double *to, uint32_t count) {
  EvalValue numbers;
  read_numbers(given->machine, value, &numbers);
  take_numbers(given, &numbers, to, count);
}

/* Returns whether the instruction has that image operand. */
static bool take_optional(SampleOperands *given, uint32_t bit, uint32_t which, double *to, uint32_t count) {
  uint32_t at = image_operand_at(given->inst, given->mask_at, bit);
  if (at) take_value(given, operand(given->machine, given->inst, at + which), to, count);
  return at;
}

static void set_offset(Lookup *lookup, const double offset[3]) {
  for (uint32_t i = 0; i < 3; i++) lookup->offset[i] = fabs(offset[i]) < 0x1p32 ? (int64_t)offset[i] : 0;
}

static void take_level(SampleOperands *given, Tangle tangle, Lookup *lookup, uint32_t divisor) {
  take_optional(given, ImageOperandsBias, 0, &lookup->bias, 1);
  take_optional(given, ImageOperandsLod, 0, &lookup->lod, 1);
  take_optional(given, ImageOperandsMinLod, 0, &lookup->min_lod, 1);
  for (uint32_t way = 0; way < 2; way++) {
    lookup->has_gradients |= take_optional(given, ImageOperandsGrad, way, lookup->gradients[way], lookup->axes);
    if (!samples_with_derivatives(given->inst->opcode)) continue;
    EvalValue slope = quad_derivative(given->machine, tangle, given->inst->words[4], divisor, way, true);
    take_numbers(given, &slope, lookup->gradients[way], lookup->axes);
    lookup->has_gradients = true;
  }
}

static Lookup lookup_of(SampleOperands *given, Tangle tangle, ImageView view) {
  Machine *machine = given->machine;
  uint32_t access = opcode_texel_access(given->inst->opcode);
  Lookup lookup = {view.texture,        NULL, view.axes, view.dimension == DimCube, .compares = access & TEXELS_DREF,
                   .min_lod = -INFINITY};
  double coordinates[4] = {0}, offset[3] = {0};
  bool projects = access & TEXELS_PROJECTIVE;
  take_value(given, operand(machine, given->inst, 4), coordinates, MIN(view.coordinates + projects, 4));
  double divisor = projects ? coordinates[view.axes] : 1;
  for (uint32_t i = 0; i < view.axes; i++) lookup.coordinates[i] = coordinates[i] / divisor;
  if (view.coordinates > view.axes) lookup.layer = coordinates[view.axes];
  if (lookup.compares) take_value(given, operand(machine, given->inst, 5), &lookup.reference, 1);
  lookup.reference /= divisor;
  take_optional(given, ImageOperandsConstOffset, 0, offset, 3);
  take_optional(given, ImageOperandsOffset, 0, offset, 3);
  set_offset(&lookup, offset);
  take_level(given, tangle, &lookup, projects ? view.axes : ABSENT);
  return lookup;
}

/* With four offsets, each gives the texel at the corner of its own footprint. */
static void gather_color(SampleOperands *given, Lookup *lookup, double color[4]) {
  Machine *machine = given->machine;
  uint32_t channel = lookup->compares ? 0 : scalar_operand(machine, given->inst, 5).bits % 4;
  uint32_t at = image_operand_at(given->inst, given->mask_at, ImageOperandsConstOffsets) |
                image_operand_at(given->inst, given->mask_at, ImageOperandsOffsets);
  gather_texels(lookup, channel, color);
  for (uint32_t i = 0; i < 4 && at; i++) {
    double offset[3] = {0}, four[4];
    take_value(given, part_of(machine, operand(machine, given->inst, at), i), offset, 2);
    set_offset(lookup, offset);
    gather_texels(lookup, channel, four);
    color[i] = four[3];
  }
}

static void fetch_color(SampleOperands *given, const Lookup *lookup, double color[4]) {
  double sample = 0;
  take_optional(given, ImageOperandsSample, 0, &sample, 1);
  double numbers[] = {
      lookup->coordinates[0], lookup->coordinates[1], lookup->coordinates[2], lookup->layer, lookup->lod, sample};
  int64_t whole[COUNT_OF(numbers)];
  for (uint32_t i = 0; i < COUNT_OF(numbers); i++)
    whole[i] = (fabs(numbers[i]) < 0x1p40 ? (int64_t)numbers[i] : INT32_MIN) + (i < 3 ? lookup->offset[i] : 0);
  uint64_t number =
      texel_number(lookup->texture, (TexelPlace){{whole[0], whole[1], whole[2]}, whole[3], whole[4], whole[5]});
  given->undefined |= number == NO_TEXEL;
  for (uint32_t i = 0; i < 4 && number != NO_TEXEL; i++)
    color[i] = channel_value(lookup->texture->format, texel_bytes(lookup->texture, number), i);
}

void sample_texture(Machine *machine, Tangle tangle, const Inst *inst, ImageView view) {
  uint32_t access = opcode_texel_access(inst->opcode);
  SampleOperands given = {machine, inst, access & (TEXELS_DREF | TEXELS_GATHER) ? 6 : 5, view.handle.undefined};
  Lookup lookup = lookup_of(&given, tangle, view);
  const Sampler *bound =
      view.handle.bits < machine->regions.count ? machine->regions.items[view.handle.bits].sampler : NULL;
  Sampler sampler = bound ? *bound : DEFAULT_SAMPLER;
  sampler.is_unnormalized |= view.dimension == DimRect;
  lookup.sampler = &sampler;
  double color[4] = {0};
  if (inst->opcode == OpImageQueryLod)
    choose_level(&lookup, &color[1], &color[0]);
  else if (access & TEXELS_GATHER)
    gather_color(&given, &lookup, color);
  else if (access & TEXELS_FETCH)
    fetch_color(&given, &lookup, color);
  else
    filter_texels(&lookup, color);
  Value texel = texel_of_result(machine, value_of(machine, inst->id), 1, given.undefined);
  EvalValue numbers = {texel.type->numeric, given.undefined ? UINT32_MAX : 0};
  for (uint32_t i = 0; i < MIN(numbers.type.rows, 4); i++) {
    uint64_t integer = fabs(color[i]) < 0x1p63 ? (uint64_t)(int64_t)color[i] & low_bits(numbers.type.width) : 0;
    numbers.lanes[i] = numbers.type.kind == EVAL_FLOAT ? eval_float_bits(color[i], numbers.type.width) : integer;
  }
  write_numbers(machine, texel, &numbers);
}
