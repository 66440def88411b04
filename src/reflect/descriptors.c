/* Descriptors and push constants, in Vulkan's terms. */
#include "reflect/reflector.h"

typedef struct DescriptorKind {
  uint32_t value; /* the VkDescriptorType */
  bool is_writable;
  const char *name;
} DescriptorKind;

enum {
  BINDS_SAMPLER,
  BINDS_COMBINED,
  BINDS_SAMPLED_IMAGE,
  BINDS_STORAGE_IMAGE,
  BINDS_UNIFORM_TEXELS,
  BINDS_STORAGE_TEXELS,
  BINDS_UNIFORM_BUFFER,
  BINDS_STORAGE_BUFFER,
  BINDS_INPUT_ATTACHMENT,
  BINDS_ACCELERATION_STRUCTURE,
  BINDS_WEIGHT_IMAGE,
  BINDS_BLOCK_MATCH_IMAGE,
  BINDS_TENSOR,
  BINDS_NOTHING
};

static const DescriptorKind descriptor_kinds[] = {
    {0, false, "sampler"},
    {1, false, "combined_image_sampler"},
    {2, false, "sampled_image"},
    {3, true, "storage_image"},
    {4, false, "uniform_texel_buffer"},
    {5, true, "storage_texel_buffer"},
    {6, false, "uniform_buffer"},
    {7, true, "storage_buffer"},
    {10, false, "input_attachment"},
    {1000150000, false, "acceleration_structure"},
    {1000440000, false, "sample_weight_image"},
    {1000440001, false, "block_match_image"},
    {1000460000, true, "tensor"},
    {SPRY_NONE, false, ""},
};

/* The VkFormat of each ImageFormat, by Vulkan's "Compatibility Between SPIR-V Image Formats and Vulkan Formats". */
static const uint8_t formats_of_images[] = {
    [ImageFormatRgba32f] = 109,    [ImageFormatRgba16f] = 97,       [ImageFormatR32f] = 100,
    [ImageFormatRgba8] = 37,       [ImageFormatRgba8Snorm] = 38,    [ImageFormatRg32f] = 103,
    [ImageFormatRg16f] = 83,       [ImageFormatR11fG11fB10f] = 122, [ImageFormatR16f] = 76,
    [ImageFormatRgba16] = 91,      [ImageFormatRgb10A2] = 64,       [ImageFormatRg16] = 77,
    [ImageFormatRg8] = 16,         [ImageFormatR16] = 70,           [ImageFormatR8] = 9,
    [ImageFormatRgba16Snorm] = 92, [ImageFormatRg16Snorm] = 78,     [ImageFormatRg8Snorm] = 17,
    [ImageFormatR16Snorm] = 71,    [ImageFormatR8Snorm] = 10,       [ImageFormatRgba32i] = 108,
    [ImageFormatRgba16i] = 96,     [ImageFormatRgba8i] = 42,        [ImageFormatR32i] = 99,
    [ImageFormatRg32i] = 102,      [ImageFormatRg16i] = 82,         [ImageFormatRg8i] = 21,
    [ImageFormatR16i] = 75,        [ImageFormatR8i] = 14,           [ImageFormatRgba32ui] = 107,
    [ImageFormatRgba16ui] = 95,    [ImageFormatRgba8ui] = 41,       [ImageFormatR32ui] = 98,
    [ImageFormatRgb10a2ui] = 68,   [ImageFormatRg32ui] = 101,       [ImageFormatRg16ui] = 81,
    [ImageFormatRg8ui] = 20,       [ImageFormatR16ui] = 74,         [ImageFormatR8ui] = 13,
    [ImageFormatR64ui] = 110,      [ImageFormatR64i] = 111,
};

static const Inst *image_within(const Reflector *r, const TypeLayout *type) {
  const Inst *inst = type->innermost->inst;
  if (inst->opcode == OpTypeSampledImage) inst = index_def(r->index, inst->words[2]);
  return inst->opcode == OpTypeImage ? inst : NULL;
}

static uint32_t binds_for_image(const Reflector *r, const Inst *variable, const Inst *image, bool has_sampler) {
  bool is_storage = image->words[7] == 2;
  if (image->words[3] == DimSubpassData) return BINDS_INPUT_ATTACHMENT;
  if (image->words[3] == DimBuffer) return is_storage ? BINDS_STORAGE_TEXELS : BINDS_UNIFORM_TEXELS;
  if (has_sampler) return BINDS_COMBINED;
  if (is_among(r, decorations_on(r, variable->id), DecorationWeightTextureQCOM)) return BINDS_WEIGHT_IMAGE;
  if (is_among(r, decorations_on(r, variable->id), DecorationBlockMatchTextureQCOM)) return BINDS_BLOCK_MATCH_IMAGE;
  return is_storage ? BINDS_STORAGE_IMAGE : BINDS_SAMPLED_IMAGE;
}

static uint32_t binds_for(const Reflector *r, const Inst *variable, const TypeLayout *type) {
  const Inst *element = type->innermost->inst, *image = image_within(r, type);
  if (variable->words[3] == StorageClassStorageBuffer) return BINDS_STORAGE_BUFFER;
  if (variable->words[3] == StorageClassUniform)
    return is_among(r, decorations_on(r, element->id), DecorationBufferBlock) ? BINDS_STORAGE_BUFFER
                                                                              : BINDS_UNIFORM_BUFFER;
  if (image) return binds_for_image(r, variable, image, image != element);
  switch (element->opcode) {
    case OpTypeSampler: return BINDS_SAMPLER;
    case OpTypeAccelerationStructureKHR: return BINDS_ACCELERATION_STRUCTURE;
    case OpTypeTensorARM: return BINDS_TENSOR;
    default: return BINDS_NOTHING;
  }
}

uint32_t descriptor_accesses(const Reflector *r, const Inst *variable, const TypeLayout *type) {
  uint32_t binds = binds_for(r, variable, type);
  return binds == BINDS_NOTHING ? 0 : descriptor_kinds[binds].is_writable ? ACCESS_ANY : ACCESS_READS;
}

static uint32_t set_among(const Reflector *r, const Decorated *list) {
  uint32_t set = stated_in(r, list, DecorationDescriptorSet);
  return set == NOT_STATED ? 0 : set;
}

ReflectedDescriptor describe_descriptor(Reflector *r, uint32_t root) {
  const FieldPart *part = part_at(r, root);
  const Decorated *list = decorations_on(r, part->variable->id);
  const DescriptorKind *kind = &descriptor_kinds[binds_for(r, part->variable, part->type)];
  const Inst *image = image_within(r, part->type);
  const Decorated *counter = decorations_on(r, stated_in(r, list, DecorationCounterBuffer));
  uint64_t count = 1;
  for (const TypeLayout *type = part->type; layout_is_array(type); type = type->element)
    count = MIN(count * type->count, UINT32_MAX);
  SpryDescriptor shown = {
      .set = set_among(r, list),
      .binding = stated_in(r, list, DecorationBinding),
      .type = kind->value,
      .count = (uint32_t)count,
      .input_attachment = stated_in(r, list, DecorationInputAttachmentIndex),
      .image_format = image && image->words[8] < COUNT_OF(formats_of_images) ? formats_of_images[image->words[8]] : 0,
      .counter_set = is_among(r, counter, DecorationBinding) ? set_among(r, counter) : SPRY_NONE,
      .counter_binding = stated_in(r, counter, DecorationBinding),
      .type_name = kind->name,
  };
  shown.user_type = decoration_string(r, list, DecorationUserTypeGOOGLE);
  return (ReflectedDescriptor){shown, {part->variable, part->type}};
}

/* Vulkan wants the whole block within the range, used or not, and both numbers to be multiples of 4. */
ReflectedPushConstants describe_push_constants(const Reflector *r, uint32_t root) {
  const FieldPart *part = part_at(r, root);
  uint32_t end = (uint32_t)layout_round_up(MIN(part->field.size, UINT32_MAX - 3), 4);
  uint32_t start = part->field.member_count ? end : 0;
  for (uint32_t i = 0; i < part->field.member_count; i++) {
    uint32_t offset = part_at(r, part->first_member + i)->field.offset;
    start = MIN(start, offset == SPRY_NONE ? 0 : offset & ~3u);
  }
  return (ReflectedPushConstants){{start, end - start}, {part->variable, part->type}};
}
