/* Image instructions from extensions. */
#include "val/operations/image.h"

#define IMAGE TYPE(OpTypeImage)
#define SAMPLED TYPE(OpTypeSampledImage)
#define FLOAT_PAIR (VECTOR_OF(2) | OF_FLOAT)
#define INT_PAIR (VECTOR_OF(2) | OF_INT)
#define BLOCK_MATCH ANYTHING, SAMPLED, INT_PAIR, SAMPLED, INT_PAIR, INT_PAIR

static const Pattern signatures[][7] = {
    {OpColorAttachmentReadEXT | ONLY_IN(MODEL_FRAGMENT), NUMBERS, IMAGE, I32},
    {OpDepthAttachmentReadEXT | ONLY_IN(MODEL_FRAGMENT), F32, I32},
    {OpStencilAttachmentReadEXT | ONLY_IN(MODEL_FRAGMENT), I32, I32},
    {OpImageSampleWeightedQCOM, ANYTHING, SAMPLED, FLOAT_PAIR, SAMPLED},
    {OpImageBoxFilterQCOM, ANYTHING, SAMPLED, FLOAT_PAIR, FLOAT_PAIR},
    {OpImageBlockMatchSSDQCOM, BLOCK_MATCH},
    {OpImageBlockMatchSADQCOM, BLOCK_MATCH},
    {OpImageBlockMatchWindowSSDQCOM, BLOCK_MATCH},
    {OpImageBlockMatchWindowSADQCOM, BLOCK_MATCH},
    {OpImageBlockMatchGatherSSDQCOM, BLOCK_MATCH},
    {OpImageBlockMatchGatherSADQCOM, BLOCK_MATCH},
    {OpImageGatherQCOM, ANYTHING, SAMPLED, ANYTHING, I32, I32 | CONSTANT},
    {OpImageSampleFootprintNV, FORM_STRUCT, SAMPLED, FORM_VECTOR | OF_FLOAT, INT, BOOL | CONSTANT},
    {OpFragmentMaskFetchAMD, INT, FORM_OTHER, INTS},
    {OpFragmentFetchAMD, VECTOR_OF(4) | OF_NUMBER, FORM_OTHER, INTS, INT},
    {OpSubgroupImageBlockReadINTEL, NUMBERS, IMAGE, INTS},
    {OpSubgroupImageBlockWriteINTEL, IMAGE, INTS, NUMBERS},
    {OpSubgroupImageMediaBlockReadINTEL, NUMBERS, IMAGE, FORM_VECTOR | OF_INT, INT, INT},
    {OpSubgroupImageMediaBlockWriteINTEL, IMAGE, FORM_VECTOR | OF_INT, INT, INT, NUMBERS},
};

/* The pointer that the image or sampler in a sampled image was loaded from; 0 if there is none. */
static uint32_t loaded_from(const Validator *v, uint32_t id, bool sampler) {
  const Inst *inst = val_def(v, id);
  if (inst->opcode == OpSampledImage) inst = val_def(v, inst->words[sampler ? 4 : 3]);
  return inst->opcode == OpLoad ? inst->words[3] : 0;
}

static void require_decorated(Validator *v, uint32_t word, uint32_t decoration) {
  uint32_t pointer = loaded_from(v, v->inst->words[word], decoration == DecorationBlockMatchSamplerQCOM);
  const Inst *chain = val_def(v, pointer);
  bool is_element = chain->opcode == OpAccessChain && val_decoration(v, chain->words[3], decoration);
  val_require(v, is_element || val_decoration(v, pointer, decoration), NULL,
              "%s: %s must be loaded from a variable decorated %s", opcode_name(v->inst->opcode),
              val_operand_name(v, v->inst, word), grammar_name(KindDecoration, decoration));
  map_put(v->arena, &operation_state(v)->processed_textures, pointer, 1);
}

static void check_processing(Validator *v, const Inst *inst) {
  bool windowed = inst->opcode == OpImageBlockMatchWindowSSDQCOM || inst->opcode == OpImageBlockMatchWindowSADQCOM;
  for (uint32_t word = 3; word <= (inst->opcode == OpImageBoxFilterQCOM ? 3 : 5); word += 2) {
    Image image = val_sampled_image_operand(v, word);
    require_image(v, &image, !image.multisampled, "that is not multisampled");
    if (inst->opcode == OpImageSampleWeightedQCOM) {
      if (word == 5) require_decorated(v, word, DecorationWeightTextureQCOM);
    } else if (inst->opcode != OpImageBoxFilterQCOM) {
      require_decorated(v, word, DecorationBlockMatchTextureQCOM);
      if (windowed) require_decorated(v, word, DecorationBlockMatchSamplerQCOM);
    }
  }
}

void val_check_processed_textures(Validator *v) {
  const Map *processed = &v->operations->processed_textures;
  if (!processed->count) return;
  for (const Inst *inst = v->index.insts; inst != v->index.insts + v->index.inst_count; inst++) {
    if (inst->opcode > OpImageSparseRead || inst->opcode == OpSampledImage || inst->opcode == OpImage) continue;
    if (grammar_opcode(inst->opcode)->opcode_class != CLASS_IMAGE || !inst->type) continue;
    if (map_get(processed, loaded_from(v, inst->words[3], false)) ||
        map_get(processed, loaded_from(v, inst->words[3], true)))
      val_report(v, inst, NULL, "%s cannot use a texture or sampler that is decorated for QCOM image processing",
                 opcode_name(inst->opcode));
  }
}

static void check_footprint(Validator *v) {
  static const Pattern members[] = {BOOL, UINTS, UINTS, VECTOR_OF(2) | OF_UINT, UINT, UINT};
  const Shape *result = result_type(v);
  Image image = val_sampled_image_operand(v, 3);
  require_image(v, &image, (image.dim == Dim2D || image.dim == Dim3D) && !image.arrayed && !image.multisampled,
                "that is 2D or 3D, and neither arrayed nor multisampled");
  require_operand(v, 1, result->count == COUNT_OF(members), "a struct of six members");
  for (uint32_t i = 0; i < COUNT_OF(members); i++)
    val_expect_type(v, val_member(v, result, i), members[i], "a member of Result Type");
}

bool val_check_image_extension(Validator *v, const Inst *inst) {
  if (!LISTED_SIGNATURE(v, signatures)) return false;
  if (inst->opcode == OpColorAttachmentReadEXT) {
    Image image = val_image_operand(v, 3);
    require_image(v, &image, image.dim == DimTileImageDataEXT, "with Dim TileImageDataEXT");
    require_operand(v, 1, shape_component(result_type(v)) == image.texel, "made of the image's Sampled Type");
  } else if (inst->opcode == OpImageGatherQCOM) {
    Image image = val_sampled_image_operand(v, 3);
    uint64_t mode = 0;
    require_image(v, &image, image.dim == Dim2D || image.dim == DimRect, "that is 2D or Rect");
    val_constant(v, inst->words[6], &mode);
    val_require(v, grammar_find(KindGatherModes, (uint32_t)mode), NULL, "%u is not a gather mode", (uint32_t)mode);
    val_check_texel_access(v, inst, TEXELS_GATHER);
  } else if (inst->opcode >= OpImageSampleWeightedQCOM && inst->opcode <= OpImageBlockMatchGatherSADQCOM) {
    check_processing(v, inst);
  } else if (inst->opcode == OpImageSampleFootprintNV) {
    check_footprint(v);
  }
  return true;
}
