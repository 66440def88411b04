/* Instructions on images, other than those that sample. A storage image is memory: a texture if the host gave one, and
 * otherwise bytes without a format, as many as a place can express. */
#include "run/image.h"

#include "run/seams.h"

bool samples_with_derivatives(uint32_t opcode) { return opcode_has_implicit_lod(opcode) || opcode == OpImageQueryLod; }

uint64_t handle_identity(const Machine *machine, Cell handle) {
  return hash_place(machine->trial.seed, machine->regions.items[MIN(handle.region, machine->regions.count - 1)].place);
}

static ImageView view_of(Machine *machine, const Inst *type, Cell handle) {
  if (type->opcode == OpTypeSampledImage) type = index_def(machine->index, type->words[2]);
  require(machine, type->opcode == OpTypeImage);
  if (handle.undefined) {
    report_fault(machine, (Fault){FAULT_BAD_POINTER, handle});
    misbehave(machine, "uses an undefined image or sampler");
  }
  uint32_t dimension = type->words[3];
  uint32_t axes = dimension == Dim1D || dimension == DimBuffer ? 1 : dimension == Dim3D || dimension == DimCube ? 3 : 2;
  return (ImageView){handle, region_of(machine, handle)->texture, dimension, axes, axes + (type->words[5] != 0)};
}

ImageView image_operand(Machine *machine, const Inst *inst, uint32_t at) {
  return view_of(machine, operand(machine, inst, at).type->inst, scalar_operand(machine, inst, at));
}

uint32_t image_operand_at(const Inst *inst, uint32_t mask_at, uint32_t bit) {
  uint32_t mask = inst_word(inst, mask_at), at = mask_at + 1;
  if (!(mask & bit)) return 0;
  for (mask &= bit - 1; mask; mask &= mask - 1) at += image_operand_words(mask & (0 - mask));
  return at;
}

Value texel_of_result(Machine *machine, Value result, uint64_t residency, bool undefined) {
  if (result.type->opcode != OpTypeStruct) return result;
  write_numbers(machine, part_of(machine, result, 0), &(EvalValue){{EVAL_INT, 32, 1, 1}, undefined, {residency % 4}});
  return part_of(machine, result, 1);
}

void sample_image(Machine *machine, Tangle tangle, const Inst *inst) {
  ImageView view = image_operand(machine, inst, 3);
  (view.texture ? sample_texture : sample_seeded_image)(machine, tangle, inst, view);
}

/* ---- Texels ---- */

/* An input attachment is read relative to the fragment. */
static uint64_t fragment_position(const Machine *machine, ImageView view, uint32_t axis) {
  if (view.dimension != DimSubpassData || axis > 1) return 0;
  return (machine->trial.is_dispatch ? machine->launch.group[axis] : 0) + (machine->self->number >> axis & 1);
}

static uint64_t texel_at_operands(Machine *machine, ImageView view, Value coordinates, Cell level, Cell sample,
                                  bool *undefined) {
  EvalValue numbers;
  read_numbers(machine, coordinates, &numbers);
  TexelPlace place = {.level = (int64_t)level.bits, .sample = (int64_t)sample.bits};
  uint32_t axes = view.dimension == DimCube ? 2 : view.axes; /* the faces of cubes count as layers here */
  *undefined |= level.undefined || sample.undefined;
  for (uint32_t i = 0; i < MIN(MIN(view.coordinates, 3), numbers.type.rows); i++) {
    *undefined |= numbers.undefined >> i & 1;
    *(i < axes ? &place.at[i] : &place.layer) =
        sign_extend(numbers.lanes[i] + fragment_position(machine, view, i), numbers.type.width);
  }
  return texel_number(view.texture, place);
}

/* Null outside the image. Without a texture, the sample and the level of detail share the sample's bits. */
static Cell texel_pointer(Machine *machine, ImageView view, Value where, Cell level, Cell sample) {
  Cell pointer = {0, view.handle.region, .marks = view.handle.marks};
  pointer.undefined = view.handle.undefined || view.handle.region < REGION_FIRST_RESOURCE;
  if (view.texture) {
    uint64_t number = texel_at_operands(machine, view, where, level, sample, &pointer.undefined);
    pointer.bits = number * TEXEL_PITCH;
    if (number == NO_TEXEL) pointer.region = REGION_NULL;
    return pointer;
  }
  EvalValue coordinates;
  read_numbers(machine, where, &coordinates);
  pointer.bits = (level.bits | sample.bits) << TEXEL_SAMPLE_SHIFT;
  pointer.undefined |= level.undefined || sample.undefined;
  bool outside = (level.bits | sample.bits) >> (TEXEL_X_SHIFT - TEXEL_SAMPLE_SHIFT);
  for (uint32_t axis = 0; axis < MIN(MIN(view.coordinates, 3), coordinates.type.rows); axis++) {
    uint64_t position = coordinates.lanes[axis] + fragment_position(machine, view, axis);
    pointer.undefined |= coordinates.undefined >> axis & 1;
    outside |= position >> TEXEL_AXIS_BITS != 0;
    pointer.bits |= position << (TEXEL_X_SHIFT + axis * TEXEL_AXIS_BITS);
  }
  if (outside) pointer.region = REGION_NULL;
  return pointer;
}

static Cell optional_operand(Machine *machine, const Inst *inst, uint32_t mask_at, uint32_t bit) {
  uint32_t at = image_operand_at(inst, mask_at, bit);
  return at ? scalar_operand(machine, inst, at) : (Cell){0};
}

/* Outside the image a write is dropped, and a read gives an undefined value. */
static void transfer_texel(Machine *machine, const Inst *inst, bool writes) {
  uint32_t at = writes ? 1 : 3, mask_at = writes ? 4 : 5;
  ImageView view = image_operand(machine, inst, at);
  Cell pointer = texel_pointer(machine, view, operand(machine, inst, at + 1),
                               optional_operand(machine, inst, mask_at, ImageOperandsLod),
                               optional_operand(machine, inst, mask_at, ImageOperandsSample));
  uint64_t residency = view.texture ? 1 : handle_identity(machine, view.handle);
  Value texel = writes ? operand(machine, inst, 3)
                       : texel_of_result(machine, value_of(machine, inst->id), residency, pointer.undefined);
  if (writes ? pointer.region == REGION_NULL && !pointer.undefined
             : pointer.region == REGION_NULL || pointer.undefined) {
    if (!writes) fill_cells(machine, texel, true);
    return;
  }
  bool is_vector = texel.type->opcode == OpTypeVector;
  for (uint32_t i = 0; i < (is_vector ? MIN(texel.type->length, 4) : 1); i++, pointer.bits += TEXEL_COMPONENT_BYTES)
    (writes ? store_cells : load_cells)(machine, pointer, is_vector ? part_of(machine, texel, i) : texel);
}

static void point_at_texel(Machine *machine, const Inst *inst) {
  uint32_t at = inst->opcode == OpImageTexelPointer ? 3 : 4;
  const Type *type =
      at == 3 ? pointee_of(machine, operand(machine, inst, 3).type) : type_named(machine, inst->words[3]);
  Cell handle;
  require(machine, type->cells == 1);
  load_cells(machine, scalar_operand(machine, inst, at), (Value){&handle, type});
  set_result(machine, inst,
             texel_pointer(machine, view_of(machine, type->inst, handle), operand(machine, inst, at + 1), (Cell){0},
                           scalar_operand(machine, inst, at + 2)));
}

/* ---- Queries ---- */

static uint64_t texture_measure(const Inst *inst, ImageView view, uint64_t level, uint32_t component) {
  bool is_cube = view.dimension == DimCube;
  if (inst->opcode == OpImageQueryLevels) return view.texture->levels;
  if (inst->opcode == OpImageQuerySamples) return view.texture->samples;
  if (component < (is_cube ? 2 : view.axes)) return level_size(view.texture, level, component);
  return view.texture->layers / (is_cube ? 6 : 1);
}

static void query_image(Machine *machine, const Inst *inst) {
  ImageView view = image_operand(machine, inst, 3);
  Cell level = inst->opcode == OpImageQuerySizeLod ? scalar_operand(machine, inst, 4) : (Cell){0};
  Value result = value_of(machine, inst->id);
  EvalValue numbers = {result.type->numeric, view.handle.undefined || level.undefined ? UINT32_MAX : 0};
  bool is_size = inst->opcode == OpImageQuerySize || inst->opcode == OpImageQuerySizeLod;
  for (uint32_t i = 0; i < numbers.type.rows; i++) {
    uint64_t hash = hash_mix(handle_identity(machine, view.handle), is_size ? i : inst->opcode) >> 8;
    numbers.lanes[i] = view.texture ? texture_measure(inst, view, level.bits, i)
                       : is_size    ? MAX((16 + hash % 48) >> MIN(level.bits, 8), 1)
                                    : 1u << hash % 3;
  }
  write_numbers(machine, result, &numbers);
}

bool access_image(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpSampledImage: {
      Cell image = scalar_operand(machine, inst, 3), sampler = scalar_operand(machine, inst, 4);
      set_result(
          machine, inst,
          (Cell){sampler.bits, image.region, 0, image.marks | sampler.marks, image.undefined || sampler.undefined});
      return true;
    }
    case OpImage: set_result(machine, inst, scalar_operand(machine, inst, 3)); return true;
    case OpImageTexelPointer:
    case OpUntypedImageTexelPointerEXT: point_at_texel(machine, inst); return true;
    case OpImageRead:
    case OpImageSparseRead:
    case OpImageWrite: transfer_texel(machine, inst, inst->opcode == OpImageWrite); return true;
    case OpImageSparseTexelsResident: {
      Cell code = scalar_operand(machine, inst, 3);
      set_result(machine, inst, (Cell){code.bits != 0, .undefined = code.undefined});
      return true;
    }
    case OpImageQuerySize:
    case OpImageQuerySizeLod:
    case OpImageQueryLevels:
    case OpImageQuerySamples: query_image(machine, inst); return true;
    default:
      if (!opcode_texel_access(inst->opcode) || samples_with_derivatives(inst->opcode)) return false;
      sample_image(machine, (Tangle){0}, inst);
      return true;
  }
}
