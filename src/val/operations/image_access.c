/* Instructions that sample, gather, fetch, read or write texels, and their image operands. */
#include "val/operations/image.h"

/* ---- Image operands ---- */

typedef struct Access {
  const Image *image;
  uint32_t kind; /* ACCESS_ flags */
  uint32_t mask;
} Access;

static const char *operand_label(uint32_t bit) { return grammar_name(KindImageOperands, bit); }

static void require_place(Validator *v, uint32_t bit, bool allowed, const char *where) {
  val_require(v, allowed, NULL, "the %s image operand is only for %s", operand_label(bit), where);
}

static void check_level(Validator *v, uint32_t word, const Access *access, uint32_t bit, Pattern pattern,
                        const char *name) {
  val_expect_named(v, word, pattern, name);
  require_place(v, bit, has_levels(access->image) && !access->image->multisampled,
                "1D, 2D, 3D and Cube images that are not multisampled");
}

static void check_per_axis(Validator *v, uint32_t word, const Access *access, Pattern pattern, const char *name) {
  uint32_t count = plane_coordinates(access->image);
  val_expect_named(v, word, pattern, name);
  val_require(v, counts_agree(operand_type(v, word)->count, count), NULL,
              "for this image, %s must have %u components, not %u", name, count, operand_type(v, word)->count);
}

static void check_offset(Validator *v, uint32_t word, const Access *access, uint32_t bit) {
  require_place(v, bit, access->image->dim != DimCube, "images other than Cube");
  if (bit == ImageOperandsConstOffsets || bit == ImageOperandsOffsets) {
    require_place(v, bit, access->kind & TEXELS_GATHER, "gathers");
    val_expect_named(v, word, ARRAY_OF(4) | I32_VECTOR(2) | (bit == ImageOperandsOffsets ? 0 : CONSTANT),
                     operand_label(bit));
  } else if (bit == ImageOperandsConstOffset) {
    val_require(v, !v->opencl, NULL, "OpenCL has no ConstOffset image operand");
    check_per_axis(v, word, access, INTS | BITS(32) | CONSTANT, "ConstOffset");
  } else {
    check_per_axis(v, word, access, INTS | BITS(32), "Offset");
    val_require(v,
                !v->vulkan || access->kind & TEXELS_GATHER || val_option(v, SPRY_OPTION_ALLOW_OFFSET_TEXTURE_OPERAND) ||
                    val_option(v, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION),
                RUNTIME("Offset-10213"),
                "in Vulkan, the Offset image operand is only for gathers" HINT
                "use ConstOffset or, with the maintenance8 feature, pass --allow-offset-texture-operand");
  }
  val_require(v, !v->vulkan || access->image->sampled == SAMPLED_TEXTURE, STANDALONE("Offset-04865"),
              "in Vulkan, the %s image operand is only for images with Sampled 1", operand_label(bit));
}

static bool takes_lod(const Validator *v, const Access *access) {
  if (access->kind & TEXELS_GATHER) return val_has(v, CapabilityImageGatherBiasLodAMD);
  if (access->kind & (TEXELS_READ | TEXELS_WRITE))
    return val_has(v, CapabilityImageReadWriteLodAMD) || val_has(v, CapabilityImageMipmap);
  return access->kind & (TEXELS_EXPLICIT_LOD | TEXELS_FETCH);
}

/* Returns how many words the operand has. */
static uint32_t check_operand(Validator *v, uint32_t word, const Access *access, uint32_t bit) {
  uint32_t kind = access->kind;
  switch (bit) {
    case ImageOperandsBias:
      require_place(v, bit,
                    kind & TEXELS_IMPLICIT_LOD || (kind & TEXELS_GATHER && val_has(v, CapabilityImageGatherBiasLodAMD)),
                    "instructions with an implicit level of detail");
      check_level(v, word, access, bit, FLOAT | float_widths(v), "Bias");
      return 1;
    case ImageOperandsLod:
      require_place(v, bit, takes_lod(v, access), "fetches and instructions with an explicit level of detail");
      val_require(v, !(access->mask & ImageOperandsGrad), NULL, "the Lod and Grad image operands exclude each other");
      check_level(v, word, access, bit, kind & TEXELS_WITH_SAMPLER ? FLOAT | float_widths(v) : I32, "Lod");
      return 1;
    case ImageOperandsGrad:
      require_place(v, bit, kind & TEXELS_EXPLICIT_LOD, "instructions with an explicit level of detail");
      check_per_axis(v, word, access, FLOATS | float_widths(v), "the dx of Grad");
      check_per_axis(v, word + 1, access, FLOATS | float_widths(v), "the dy of Grad");
      return 2;
    case ImageOperandsConstOffset:
    case ImageOperandsOffset:
    case ImageOperandsConstOffsets:
    case ImageOperandsOffsets: check_offset(v, word, access, bit); return 1;
    case ImageOperandsSample:
      require_place(v, bit, !(kind & TEXELS_WITH_SAMPLER) && access->image->multisampled,
                    "fetches, reads and writes of multisampled images");
      val_expect_named(v, word, I32, "Sample");
      return 1;
    case ImageOperandsMinLod:
      require_place(v, bit, kind & TEXELS_IMPLICIT_LOD || access->mask & ImageOperandsGrad,
                    "instructions with Grad or an implicit level of detail");
      check_level(v, word, access, bit, FLOAT | float_widths(v), "MinLod");
      return 1;
    case ImageOperandsMakeTexelAvailable:
    case ImageOperandsMakeTexelVisible: {
      bool available = bit == ImageOperandsMakeTexelAvailable;
      require_place(v, bit, kind & (available ? TEXELS_WRITE : TEXELS_READ), available ? "writes" : "reads");
      require_place(v, bit, access->mask & ImageOperandsNonPrivateTexel, "accesses that also have NonPrivateTexel");
      val_check_memory_scope(v, inst_word(v->inst, word));
      return 1;
    }
    default: return 0;
  }
}

static void check_signedness(Validator *v, const Image *image, uint32_t mask, const Shape *texel) {
  bool sign = mask & ImageOperandsSignExtend, zero = mask & ImageOperandsZeroExtend;
  val_require(v, !sign || !zero, NULL, "the SignExtend and ZeroExtend image operands exclude each other");
  require_place(v, ImageOperandsSignExtend, !sign || texel->scalar & SCALAR_INT, "integer texels");
  require_place(v, ImageOperandsZeroExtend, !zero || texel->scalar == SCALAR_UNSIGNED, "unsigned integer texels");
  bool is_signed = sign || (!zero && image->texel->scalar == SCALAR_SIGNED);
  val_require(v, !v->vulkan || !(is_signed ? format_is_unsigned(image->format) : format_is_signed(image->format)),
              STANDALONE("Image-04965"),
              "this access is %s, but the image's format is %s" HINT
              "the Sampled Type gives the signedness, unless SignExtend or ZeroExtend does",
              is_signed ? "signed" : "unsigned", grammar_name(KindImageFormat, image->format));
}

void val_check_image_operands(Validator *v, uint32_t word, const Image *image, uint32_t access, const Shape *texel) {
  enum { OFFSETS = ImageOperandsOffset | ImageOperandsConstOffset | ImageOperandsConstOffsets | ImageOperandsOffsets };
  uint32_t mask = inst_word(v->inst, word++);
  val_require(v, !image->multisampled || mask & ImageOperandsSample, NULL,
              "%s on a multisampled image needs the Sample image operand", opcode_name(v->inst->opcode));
  val_require(v, count_ones(mask & OFFSETS) < 2, NULL,
              "the Offset, ConstOffset, Offsets and ConstOffsets image operands exclude each other");
  for (uint32_t left = mask; left; left &= left - 1)
    word += check_operand(v, word, &(Access){image, access, mask}, left & (0u - left));
  val_require(v, !(access & TEXELS_EXPLICIT_LOD) || mask & (ImageOperandsLod | ImageOperandsGrad) || !has_client(v),
              NULL, "%s needs the Lod or Grad image operand", opcode_name(v->inst->opcode));
  if (image->format || mask & (ImageOperandsSignExtend | ImageOperandsZeroExtend))
    check_signedness(v, image, mask, texel);
}

/* ---- The instructions ---- */

static const Shape *check_texel(Validator *v, const Image *image, uint32_t access) {
  const Shape *texel = access & TEXELS_WRITE ? operand_type(v, 3) : result_type(v);
  const char *name = access & TEXELS_WRITE ? "Texel" : "Result Type";
  if (access & TEXELS_SPARSE) {
    require_operand(v, 1,
                    texel->form == FORM_STRUCT && texel->count == 2 && val_type_fits(v, val_member(v, texel, 0), INT),
                    "a struct of an integer scalar and a texel");
    texel = val_member(v, texel, 1);
    name = "the second member of Result Type";
  }
  bool one_depth = access & TEXELS_DREF && !(access & TEXELS_GATHER);
  Pattern pattern = one_depth ? NUMBER : access & (TEXELS_READ | TEXELS_WRITE) ? NUMBERS : VECTOR_OF(4) | OF_NUMBER;
  if (v->opencl && access & TEXELS_READ) pattern = image->depth ? FLOAT : VECTOR_OF(4) | OF_NUMBER;
  val_expect_type(v, texel, pattern, name);
  val_require(v, !v->vulkan || !(access & TEXELS_READ) || counts_agree(texel->count, 4), STANDALONE("Result-04780"),
              "in Vulkan, %s reads a vector of 4 components, not %s", opcode_name(v->inst->opcode),
              val_name(v, texel->id));
  val_require(v, shape_component(texel) == image->texel || (image->texel->form == FORM_VOID && !(access & TEXELS_DREF)),
              NULL, "%s: %s must be made of the image's Sampled Type, %s, but it is %s", opcode_name(v->inst->opcode),
              name, val_name(v, image->texel->id), val_name(v, texel->id));
  return texel;
}

static void check_sampling(Validator *v, const Inst *inst, const Image *image, uint32_t access) {
  require_image(v, image, !image->multisampled, "that is not multisampled");
  if (access & TEXELS_GATHER)
    require_image(v, image, image->dim == Dim2D || image->dim == DimCube || image->dim == DimRect,
                  "that is 2D, Cube or Rect");
  if (access & TEXELS_PROJECTIVE)
    require_image(v, image, (image->dim <= Dim3D || image->dim == DimRect) && !image->arrayed,
                  "that is 1D, 2D, 3D or Rect, and not arrayed");
  bool takes_integers = (access & ~(uint32_t)TEXELS_SPARSE) == TEXELS_EXPLICIT_LOD && val_has(v, CapabilityKernel);
  val_check_coordinate(v, 4, (takes_integers ? NUMBERS : FLOATS) | float_widths(v),
                       plane_coordinates(image) + image->arrayed + !!(access & TEXELS_PROJECTIVE));
  if (access & TEXELS_DREF) {
    val_expect_named(v, 5, F32, "Dref");
    val_require(v, !v->vulkan || image->dim != Dim3D, STANDALONE("OpImage-04777"),
                "Vulkan has no depth comparison on 3D images");
  } else if (access & TEXELS_GATHER) {
    val_expect(v, 5, I32);
    val_require(v, !v->vulkan || val_is_constant(v, inst->words[5]), STANDALONE("OpImageGather-04664"),
                "in Vulkan, the Component of a gather must be a constant");
  }
}

static void require_capability(Validator *v, bool needed, uint32_t capability) {
  val_require(v, !needed || val_has(v, capability), NULL, "%s on this image needs the %s capability",
              opcode_name(v->inst->opcode), grammar_name(KindCapability, capability));
}

static bool is_zero(const Validator *v, uint32_t id) {
  const Inst *inst = val_def(v, id);
  uint64_t value;
  if (inst->opcode == OpConstantNull) return true;
  if (inst->opcode != OpConstantComposite && inst->opcode != OpConstantCompositeReplicateEXT) return false;
  for (uint32_t word = 3; word < MIN(inst->word_count, 5); word++)
    if (!val_constant(v, inst->words[word], &value) || value) return false;
  return true;
}

static void check_storage_access(Validator *v, const Inst *inst, const Image *image, uint32_t access) {
  bool writes = access & TEXELS_WRITE, subpass = image->dim == DimSubpassData;
  require_image(v, image, image->dim != DimTileImageDataEXT, "that is no tile image");
  require_image(v, image, !subpass || access == TEXELS_READ, "that is no subpass input");
  require_image(v, image, image->sampled != SAMPLED_TEXTURE, "with Sampled 0 or 2");
  if (image->sampled == SAMPLED_STORAGE) {
    require_capability(v, image->dim == Dim1D, CapabilityImage1D);
    require_capability(v, image->dim == DimRect, CapabilityImageRect);
    require_capability(v, image->dim == DimBuffer, CapabilityImageBuffer);
    require_capability(v, image->dim == DimCube && image->arrayed, CapabilityImageCubeArray);
    require_capability(v, image->multisampled && image->arrayed, CapabilityImageMSArray);
  }
  val_check_coordinate(v, writes ? 2 : 4, NUMBERS | BITS(32), texel_coordinates(image));
  require_capability(v, (v->vulkan || v->opengl) && image->format == ImageFormatUnknown && !subpass,
                     writes ? CapabilityStorageImageWriteWithoutFormat : CapabilityStorageImageReadWithoutFormat);
  val_require(v, !writes || !v->opencl || inst->word_count == 4 || val_has(v, CapabilityImageMipmap), NULL,
              "in OpenCL, OpImageWrite takes no image operands");
  if (!subpass) return;
  val_require(v, !v->vulkan || is_zero(v, inst->words[4]), STANDALONE("SubpassData-04660"),
              "in Vulkan, the Coordinate of a subpass input must be the constant (0, 0)");
  val_require_models(v, MODEL_FRAGMENT, NULL, "reading a subpass input");
}

void val_check_texel_access(Validator *v, const Inst *inst, uint32_t access) {
  Image image = access & TEXELS_WITH_SAMPLER ? val_sampled_image_operand(v, 3)
                                             : val_image_operand(v, access & TEXELS_WRITE ? 1 : 3);
  const Shape *texel = check_texel(v, &image, access);
  if (access & TEXELS_WITH_SAMPLER) {
    check_sampling(v, inst, &image, access);
  } else if (access & TEXELS_FETCH) {
    require_image(v, &image, image.dim != DimCube && image.sampled == SAMPLED_TEXTURE,
                  "with Sampled 1 that is no Cube");
    val_check_coordinate(v, 4, INTS | BITS(32), texel_coordinates(&image));
  } else {
    check_storage_access(v, inst, &image, access);
  }
  uint32_t mask_word = access & TEXELS_WRITE ? 4 : access & (TEXELS_DREF | TEXELS_GATHER) ? 6 : 5;
  val_check_image_operands(v, mask_word + (inst->opcode == OpImageGatherQCOM), &image, access, texel);
  if (access & TEXELS_IMPLICIT_LOD) val_require_derivatives(v);
}
