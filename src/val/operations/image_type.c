/* OpTypeImage and OpTypeSampledImage. */
#include "val/operations/image.h"

static void require_at_most(Validator *v, uint32_t value, uint32_t most, const char *name) {
  val_require(v, value <= most, NULL, "the %s of an image type must be %s, not %u", name,
              most == 1 ? "0 or 1" : "0, 1 or 2", value);
}

static void check_attachment(Validator *v, const Image *image) {
  const char *dim = grammar_name(KindDim, image->dim);
  bool tile = image->dim == DimTileImageDataEXT;
  const char *vuid = tile ? NULL : STANDALONE("OpTypeImage-06214");
  val_require(v, image->sampled == SAMPLED_STORAGE, vuid, "a %s image must have Sampled 2", dim);
  val_require(v, image->format == ImageFormatUnknown, NULL, "a %s image must have the Unknown format", dim);
  val_require(v, !image->arrayed || !(tile || v->vulkan), vuid, "a %s image cannot be arrayed", dim);
  val_require(v, !tile || image->texel->form != FORM_VOID, NULL, "a %s image must have a numeric Sampled Type", dim);
  val_require(v, !tile || !image->depth, NULL, "a %s image must have Depth 0", dim);
}

static void check_for_opencl(Validator *v, const Inst *inst, const Image *image) {
  val_require(v, image->texel->form == FORM_VOID, NULL, "in OpenCL, an image's Sampled Type must be void");
  val_require(v, image->sampled == SAMPLED_UNKNOWN, NULL, "in OpenCL, an image must have Sampled 0");
  val_require(v, !image->multisampled, NULL, "in OpenCL, an image cannot be multisampled");
  val_require(v, !image->arrayed || image->dim <= Dim2D, NULL, "in OpenCL, only 1D and 2D images can be arrayed");
  val_require(v, image->format == ImageFormatUnknown, NULL, "in OpenCL, an image must have the Unknown format");
  val_require(v, inst->word_count > 9, NULL, "in OpenCL, an image type needs an Access Qualifier");
}

static void check_for_vulkan(Validator *v, const Image *image) {
  val_require(v, image->sampled != SAMPLED_UNKNOWN, STANDALONE("OpTypeImage-04657"),
              "in Vulkan, an image must have Sampled 1 (for sampling) or 2 (for storage)");
  val_require(v, image->dim != DimRect, STANDALONE("OpTypeImage-09638"), "Vulkan has no Rect images");
  if (image->format == ImageFormatUnknown) return;
  bool integer = format_is_signed(image->format) || format_is_unsigned(image->format);
  uint32_t width = image->format == ImageFormatR64i || image->format == ImageFormatR64ui ? 64 : 32;
  val_require(v, image->texel->scalar & (integer ? SCALAR_INT : SCALAR_FLOAT) && MAX(image->texel->width, 32) == width,
              STANDALONE("Image-04965"), "the %s format needs a %u-bit %s as its Sampled Type, not %s",
              grammar_name(KindImageFormat, image->format), width, integer ? "integer" : "float",
              val_name(v, image->texel->id));
}

void val_check_image_type(Validator *v, const Inst *inst) {
  Image image = image_of(val_type(v, inst->id));
  const Shape *texel = image.texel;
  bool long_integer = val_type_fits(v, texel, INT | BITS(64));
  if (v->vulkan)
    val_require(v, long_integer || val_type_fits(v, texel, I32) || val_type_fits(v, texel, FLOAT | float_widths(v)),
                STANDALONE("OpTypeImage-04656"),
                "in Vulkan, an image's Sampled Type must be a 32-bit float or a 32- or 64-bit integer, not %s",
                val_name(v, inst->words[2]));
  val_require(v, texel->form == FORM_VOID || shape_is(texel, FORM_SCALAR, SCALAR_NUMBER), NULL,
              "an image's Sampled Type must be a numeric scalar or void, not %s", val_name(v, inst->words[2]));
  require_at_most(v, image.depth, 2, "Depth");
  require_at_most(v, image.arrayed, 1, "Arrayed");
  require_at_most(v, image.multisampled, 1, "MS");
  require_at_most(v, image.sampled, 2, "Sampled");
  if (image.dim == DimSubpassData || image.dim == DimTileImageDataEXT)
    check_attachment(v, &image);
  else
    val_require(
        v, !image.multisampled || image.sampled != SAMPLED_STORAGE || val_has(v, CapabilityStorageImageMultisample),
        NULL, "a multisampled storage image needs the StorageImageMultisample capability");
  if (v->opencl) check_for_opencl(v, inst, &image);
  if (v->vulkan) check_for_vulkan(v, &image);
}

void val_check_sampled_image_type(Validator *v, const Inst *inst) {
  const Shape *type = val_type(v, inst->words[2]);
  val_require(v, type->opcode == OpTypeImage, NULL, "a sampled image type is made from an image type, not %s",
              val_name(v, inst->words[2]));
  Image image = image_of(type);
  val_require(v, image.sampled != SAMPLED_STORAGE, STANDALONE("OpTypeSampledImage-06671"),
              "a sampled image cannot be made from a storage image: %s has Sampled 2%s", val_name(v, type->id),
              v->vulkan ? " (see also " STANDALONE("OpTypeImage-04657") ")" : "");
  val_require(v, image.dim != DimBuffer || v->version < 0x16, NULL,
              "from SPIR-V 1.6, a sampled image cannot be made from a Buffer image");
}
