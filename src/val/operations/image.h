/* The operands of an image type, for the image families. */
#ifndef SPRY_VAL_OPERATIONS_IMAGE_H
#define SPRY_VAL_OPERATIONS_IMAGE_H

#include "grammar/texel_access.h"
#include "val/operations/families.h"
#include "val/operations/signature.h"

enum { SAMPLED_UNKNOWN, SAMPLED_TEXTURE, SAMPLED_STORAGE };

typedef struct Image {
  const Shape *type, *texel; /* the OpTypeImage, and its Sampled Type */
  uint32_t dim, depth, arrayed, multisampled, sampled, format;
} Image;

static inline Image image_of(const Shape *type) {
  const uint32_t *words = type->inst->words;
  return (Image){type, type->element, words[3], words[4], words[5], words[6], words[7], words[8]};
}

/* Each fails unless the operand has such a type. */
Image val_image_operand(Validator *v, uint32_t word);
Image val_sampled_image_operand(Validator *v, uint32_t word);

/* Fails with "OPCODE needs an image WHAT". */
COLD _Noreturn void val_fail_on_image(Validator *v, const Image *image, const char *what);
#define require_image(v, image, condition, what) (UNLIKELY(!(condition)) ? val_fail_on_image(v, image, what) : (void)0)

static inline bool has_levels(const Image *image) { return image->dim <= DimCube; }
/* Without the array layer. */
static inline uint32_t plane_coordinates(const Image *image) {
  return image->dim == Dim1D || image->dim == DimBuffer ? 1 : image->dim == Dim3D || image->dim == DimCube ? 3 : 2;
}
/* Where a cube's face is a layer. */
static inline uint32_t texel_coordinates(const Image *image) {
  return image->dim == DimCube ? 3 : plane_coordinates(image) + image->arrayed;
}

static inline bool format_is_signed(uint32_t format) {
  return (format >= ImageFormatRgba32i && format <= ImageFormatR8i) || format == ImageFormatR64i;
}
static inline bool format_is_unsigned(uint32_t format) {
  return format >= ImageFormatRgba32ui && format <= ImageFormatR64ui;
}

/* The widths of float coordinates and levels. */
static inline Pattern float_widths(const Validator *v) {
  return BITS(val_has(v, CapabilityFloat16ImageAMD) ? 16 | 32 : 32);
}

void val_check_coordinate(Validator *v, uint32_t word, Pattern pattern, uint32_t least_count);
void val_check_texel_access(Validator *v, const Inst *inst, uint32_t access);
/* The optional mask at the word, and what follows it. */
void val_check_image_operands(Validator *v, uint32_t word, const Image *image, uint32_t access, const Shape *texel);

#endif
