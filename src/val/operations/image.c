/* Image instructions: which one does what, the queries, and pointers to texels. */
#include "val/operations/image.h"

/* ---- Operands ---- */

void val_fail_on_image(Validator *v, const Image *image, const char *what) {
  val_fail(v, v->inst, NULL, "%s needs an image %s, but %s has Dim %s, Arrayed %u, MS %u and Sampled %u",
           opcode_name(v->inst->opcode), what, val_name(v, image->type->id), grammar_name(KindDim, image->dim),
           image->arrayed, image->multisampled, image->sampled);
}

Image val_image_operand(Validator *v, uint32_t word) {
  const Shape *type = operand_type(v, word);
  require_operand(v, word, type->opcode == OpTypeImage,
                  type->opcode == OpTypeSampledImage ? "an image, as OpImage extracts it" : "an image");
  return image_of(type);
}

Image val_sampled_image_operand(Validator *v, uint32_t word) {
  const Shape *type = operand_type(v, word);
  require_operand(v, word, type->opcode == OpTypeSampledImage, "a sampled image");
  /* The type's own error has been reported. */
  if (type->element->opcode != OpTypeImage) val_abandon(v);
  val_require_local_sampled_image(v, v->inst->words[word]);
  return image_of(type->element);
}

void val_require_local_sampled_image(Validator *v, uint32_t id) {
  const Inst *maker = val_def(v, id);
  val_require(v, maker->opcode != OpSampledImage || val_block_of(v, maker) == v->block, NULL,
              "%s comes from an OpSampledImage in another block" HINT "repeat the OpSampledImage in this block",
              val_name(v, id));
}

void val_refuse_sampled_images(Validator *v, const Inst *inst, uint32_t first_word, uint32_t end) {
  if (val_has(v, CapabilityBindlessTextureNV) || val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION)) return;
  for (uint32_t word = first_word; word < end; word++)
    val_require(v, val_def(v, inst->words[word])->opcode != OpSampledImage, NULL,
                "%s comes from OpSampledImage, so only image instructions can use it, and not %s",
                val_name(v, inst->words[word]), opcode_name(inst->opcode));
}

void val_check_coordinate(Validator *v, uint32_t word, Pattern pattern, uint32_t least_count) {
  val_expect(v, word, pattern);
  uint32_t count = operand_type(v, word)->count;
  val_require(v, !count || count >= least_count, NULL, "%s: this image takes a Coordinate of %u components, not %u",
              opcode_name(v->inst->opcode), least_count, count);
}

/* ---- Instructions ---- */

static void check_sampled_image(Validator *v) {
  SIGNATURE(v, TYPE(OpTypeSampledImage), ANYTHING, TYPE(OpTypeSampler));
  Image image = val_image_operand(v, 3);
  const Shape *wanted_type = result_type(v)->element;
  if (wanted_type == image.type || wanted_type->opcode != OpTypeImage) return;
  Image wanted = image_of(wanted_type);
  require_operand(v, 3,
                  image.texel == wanted.texel && image.dim == wanted.dim && image.arrayed == wanted.arrayed &&
                      image.multisampled == wanted.multisampled && image.sampled == wanted.sampled &&
                      image.format == wanted.format &&
                      inst_word(image.type->inst, 9) == inst_word(wanted_type->inst, 9),
                  "of the image type in Result Type, but for Depth");
}

void val_check_texel_pointer(Validator *v, const Inst *inst) {
  bool untyped = inst->opcode == OpUntypedImageTexelPointerEXT;
  uint32_t at = untyped ? 4 : 3;
  const Shape *result = result_type(v), *texel = result->element;
  val_expect(v, 1, INTO(Image));
  val_expect(v, at, POINTER);
  const Shape *type = untyped ? val_type(v, inst->words[3]) : operand_type(v, 3)->element;
  require_operand(v, 3, type->opcode == OpTypeImage, untyped ? "an image type" : "a pointer to an image");
  Image image = image_of(type);
  bool halves = val_has(v, CapabilityAtomicFloat16VectorNV) && image.texel->scalar == SCALAR_FLOAT &&
                (image.format == ImageFormatRg16f || image.format == ImageFormatRgba16f);
  if (untyped) {
    require_operand(v, 1, result->opcode == OpTypeUntypedPointerKHR, "an untyped pointer");
  } else if (result->opcode == OpTypePointer) {
    halves =
        halves && val_type_fits(v, texel, VECTOR_OF(image.format == ImageFormatRg16f ? 2 : 4) | OF_FLOAT | BITS(16));
    require_operand(v, 1, halves || texel == image.texel, "a pointer to the image's Sampled Type");
  }
  require_image(v, &image, image.dim != DimSubpassData && image.dim != DimTileImageDataEXT, "that is no attachment");
  require_image(v, &image, !image.arrayed || image.dim <= Dim2D || image.dim == DimCube,
                "that is 1D, 2D or Cube if it is arrayed");
  val_expect(v, at + 1, INTS | BITS(32));
  val_require(v, counts_agree(operand_type(v, at + 1)->count, texel_coordinates(&image)), NULL,
              "%s: this image takes a Coordinate of exactly %u components", opcode_name(inst->opcode),
              texel_coordinates(&image));
  val_expect(v, at + 2, INT);
  uint64_t sample;
  val_require(v, image.multisampled || (val_constant(v, inst->words[at + 2], &sample) && !sample), NULL,
              "%s: Sample must be the constant 0, since the image is not multisampled", opcode_name(inst->opcode));
  uint32_t format = image.format;
  val_require(v,
              !v->vulkan || halves || format == ImageFormatR32f || format == ImageFormatR32i ||
                  format == ImageFormatR32ui || format == ImageFormatR64i || format == ImageFormatR64ui,
              untyped ? STANDALONE("OpUntypedImageTexelPointerEXT-11416") : STANDALONE("OpImageTexelPointer-04658"),
              "in Vulkan, atomics need an image in the R32f, R32i, R32ui, R64i or R64ui format, not %s",
              grammar_name(KindImageFormat, format));
}

static void check_size_result(Validator *v, const Image *image) {
  uint32_t count = (image->dim == DimCube ? 2 : plane_coordinates(image)) + image->arrayed;
  val_expect(v, 1, INTS);
  val_require(v, counts_agree(result_type(v)->count, count), NULL,
              "%s: the size of this image has %u components, not %u", opcode_name(v->inst->opcode), count,
              result_type(v)->count);
}

static void require_levels(Validator *v, const Image *image) {
  require_image(v, image, has_levels(image) && !image->multisampled,
                "that is 1D, 2D, 3D or Cube, and not multisampled");
  val_require(v, !v->vulkan || image->sampled == SAMPLED_TEXTURE, STANDALONE("OpImageQuerySizeLod-04659"),
              "in Vulkan, %s needs an image with Sampled 1", opcode_name(v->inst->opcode));
}

static void check_query(Validator *v, const Inst *inst) {
  const Inst *maker = val_def(v, inst->words[3]);
  val_require(v,
              !v->vulkan || maker->opcode != OpLoad ||
                  val_type_of(v, maker->words[3])->storage != StorageClassTileAttachmentQCOM,
              STANDALONE("TileAttachmentQCOM-10697"), "an image in TileAttachmentQCOM storage cannot be queried");
  Image image = inst->opcode == OpImageQueryLod ? val_sampled_image_operand(v, 3) : val_image_operand(v, 3);
  switch (inst->opcode) {
    case OpImageQuerySizeLod:
      require_levels(v, &image);
      check_size_result(v, &image);
      val_expect(v, 4, I32);
      break;
    case OpImageQuerySize:
      require_image(v, &image, image.dim <= DimBuffer, "that is no attachment");
      require_image(v, &image, !has_levels(&image) || image.multisampled || image.sampled != SAMPLED_TEXTURE,
                    "without levels of detail (OpImageQuerySizeLod takes the others)");
      check_size_result(v, &image);
      break;
    case OpImageQueryLod:
      val_expect(v, 1, VECTOR_OF(2) | OF_FLOAT);
      require_levels(v, &image);
      val_check_coordinate(v, 4, FLOATS | float_widths(v), plane_coordinates(&image));
      val_require_derivatives(v);
      break;
    case OpImageQueryLevels:
      val_expect(v, 1, INT);
      require_levels(v, &image);
      break;
    case OpImageQuerySamples:
      val_expect(v, 1, INT);
      require_image(v, &image, image.dim == Dim2D && image.multisampled, "that is 2D and multisampled");
      break;
    default: val_expect(v, 1, INT); require_image(v, &image, image.dim != DimTileImageDataEXT, "that is no tile image");
  }
}

void val_check_image(Validator *v, const Inst *inst) {
  if (inst->opcode == OpSampledImage) {
    check_sampled_image(v);
  } else if (inst->opcode == OpImage) {
    require_type(v, 1, val_sampled_image_operand(v, 3).type, "the image type of Sampled Image");
  } else if (inst->opcode == OpImageSparseTexelsResident) {
    SIGNATURE(v, BOOL, INT);
  } else if (inst->opcode >= OpImageQueryFormat && inst->opcode <= OpImageQuerySamples) {
    check_query(v, inst);
  } else {
    val_check_texel_access(v, inst, opcode_texel_access(inst->opcode));
  }
}
