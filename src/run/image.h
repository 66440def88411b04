/* What the instructions on images share. */
#ifndef SPRY_RUN_IMAGE_H
#define SPRY_RUN_IMAGE_H

#include "grammar/texel_access.h"
#include "run/texture.h"

typedef struct ImageView {
  Cell handle;
  const Texture *texture;                /* NULL for an image that comes from the seed */
  uint32_t dimension, axes, coordinates; /* the coordinates include the layer */
} ImageView;

ImageView image_operand(Machine *machine, const Inst *inst, uint32_t at);
static inline uint32_t image_operand_words(uint32_t bit) {
  if (bit == ImageOperandsGrad) return 2;
  return bit <= ImageOperandsMakeTexelVisible || bit == ImageOperandsOffsets;
}
/* The word of the first value of an image operand, given that of the mask; 0 if it is absent. */
uint32_t image_operand_at(const Inst *inst, uint32_t mask_at, uint32_t bit);
/* Sets the residency code of a sparse result, and returns its texel; or any other result as it is. */
Value texel_of_result(Machine *machine, Value result, uint64_t residency, bool undefined);

/* seeded_images.c, sampling.c */
void sample_seeded_image(Machine *machine, Tangle tangle, const Inst *inst, ImageView image);
void sample_texture(Machine *machine, Tangle tangle, const Inst *inst, ImageView view);

static inline double number_at(const EvalValue *numbers, uint32_t lane) {
  uint32_t width = numbers->type.width;
  return numbers->type.kind == EVAL_FLOAT ? eval_float_value(numbers->lanes[lane], width)
                                          : (double)sign_extend(numbers->lanes[lane], width);
}

#endif
