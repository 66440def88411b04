#include "analysis/effects.h"

#include "analysis/memory.h"
#include "ir/attributes.h"
#include "ir/types.h"

static Effect extended_effect(const Ir *ir, Ref inst) {
  switch (ir_set_of(ir, inst)) {
    case SET_AMD_MINMAX: return EFFECT_NONE;
    case SET_AMD_GCN: return ir_literal(ir, inst, 0) == AmdTimeAMD ? EFFECT_STAYS : EFFECT_NONE;
    case SET_AMD_BALLOT: return EFFECT_GROUP;
    case SET_AMD_VERTEX: return EFFECT_READS;
    case SET_OPENCL:
      /* All that reach memory do so through a pointer operand. */
      for (uint32_t i = 1; i < ir_arg_count(ir, inst); i++)
        if (ir_is_pointer_type(ir, ir_type(ir, ir_arg(ir, inst, i)))) return EFFECT_ANY;
      return EFFECT_GUARDED;
    default:
      return set_is_non_semantic(ir_set_of(ir, inst)) || set_is_debug_info(ir_set_of(ir, inst)) ? EFFECT_STAYS
                                                                                                : EFFECT_ANY;
  }
}

static Effect glsl_effect(uint32_t number) {
  if (number == GlslModf || number == GlslFrexp) return EFFECT_ANY;
  if (number >= GlslInterpolateAtCentroid && number <= GlslInterpolateAtOffset) return EFFECT_DERIVATIVE;
  return EFFECT_NONE;
}

static Effect image_read_effect(const Ir *ir, Ref inst, Effect otherwise) {
  uint32_t ordered = ImageOperandsVolatileTexel | ImageOperandsMakeTexelVisible;
  if (ir_literal(ir, inst, 0) & ordered) return EFFECT_ANY;
  Ref image = ir_arg(ir, inst, 0);
  bool is_volatile =
      ir_op(ir, image) == OpLoad && ir_has_flag(ir, pointer_root(ir, ir_arg(ir, image, 0)), NODE_VOLATILE);
  return is_volatile ? EFFECT_STAYS : otherwise;
}

static Effect effect_by_class(uint32_t op) {
  switch (opcode_class_of(op)) {
    case CLASS_ARITHMETIC:
    case CLASS_BIT:
    case CLASS_COMPOSITE:
    case CLASS_CONVERSION:
    case CLASS_RELATIONAL_AND_LOGICAL: return op <= OpBitCount ? EFFECT_NONE : EFFECT_GROUP;
    case CLASS_DERIVATIVE: return EFFECT_DERIVATIVE;
    case CLASS_NON_UNIFORM: return EFFECT_GROUP;
    default: return opcode_is_terminator(op) && op != OpEmitMeshTasksEXT ? EFFECT_STAYS : EFFECT_ANY;
  }
}

/* Breaking that promise is undefined behaviour, not just an undefined value. */
static bool promises_not_to_wrap(const Ir *ir, Ref inst) {
  return ir_has_decoration(ir, inst, DecorationNoSignedWrap) || ir_has_decoration(ir, inst, DecorationNoUnsignedWrap);
}

Effect effect_of(const Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  switch (node->op) {
    case OpLoad:
      if (node_literal(node, 0) & MemoryAccessMakePointerVisible) return EFFECT_ANY;
      return access_is_volatile(ir, inst) ? EFFECT_STAYS : EFFECT_READS;
    case OpStore: return node_literal(node, 0) & MemoryAccessMakePointerAvailable ? EFFECT_ANY : EFFECT_STORES;
    case OpCopyMemory: return node->literal_count ? EFFECT_ANY : EFFECT_STORES;
    case OpCompositeExtract:
    case OpCompositeInsert:
    case OpCompositeConstruct:
    case OpVectorShuffle:
    case OpCopyObject:
    case OpCopyLogical:
    case OpCompositeConstructReplicateEXT:
    case OpFmaKHR:
    case OpSDot:
    case OpUDot:
    case OpSUDot:
    case OpSDotAccSat:
    case OpUDotAccSat:
    case OpSUDotAccSat:
    case OpImageSparseTexelsResident:
    case OpPhi: return EFFECT_NONE;
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
    case OpRawAccessChainNV:
    case OpImageTexelPointer:
    case OpArrayLength:
    case OpUntypedArrayLengthKHR:
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff:
    case OpUDiv:
    case OpSDiv:
    case OpUMod:
    case OpSRem:
    case OpSMod:
    case OpConvertFToU:
    case OpConvertFToS:
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic:
    case OpSampledImage:
    case OpImage:
    case OpImageQueryFormat:
    case OpImageQueryOrder:
    case OpImageQuerySizeLod:
    case OpImageQuerySize:
    case OpImageQueryLevels:
    case OpImageQuerySamples:
    case OpCooperativeMatrixLengthKHR:
    case OpConvertUToAccelerationStructureKHR: return EFFECT_GUARDED;
    case OpImageSampleExplicitLod:
    case OpImageSampleDrefExplicitLod:
    case OpImageSampleProjExplicitLod:
    case OpImageSampleProjDrefExplicitLod:
    case OpImageSparseSampleExplicitLod:
    case OpImageSparseSampleDrefExplicitLod:
    case OpImageFetch:
    case OpImageSparseFetch:
      return image_read_effect(ir, inst,
                               node_literal(node, 0) & ImageOperandsNonPrivateTexel ? EFFECT_READS : EFFECT_GUARDED);
    case OpImageGather: /* with a bias, an extension gives these an implicit level of detail */
    case OpImageDrefGather:
    case OpImageSparseGather:
    case OpImageSparseDrefGather:
    case OpImageSampleImplicitLod:
    case OpImageSampleDrefImplicitLod:
    case OpImageSampleProjImplicitLod:
    case OpImageSampleProjDrefImplicitLod:
    case OpImageSparseSampleImplicitLod:
    case OpImageSparseSampleDrefImplicitLod:
    case OpImageQueryLod: return image_read_effect(ir, inst, EFFECT_DERIVATIVE);
    case OpImageRead:
    case OpImageSparseRead: return image_read_effect(ir, inst, EFFECT_READS);
    case OpSubgroupBallotKHR:
    case OpSubgroupFirstInvocationKHR:
    case OpSubgroupAllKHR:
    case OpSubgroupAnyKHR:
    case OpSubgroupAllEqualKHR:
    case OpSubgroupReadInvocationKHR:
    case OpGroupNonUniformRotateKHR: return EFFECT_GROUP;
    case OpVariable:
    case OpUntypedVariableKHR:
    case OpIsHelperInvocationEXT:
    case OpFragmentFetchAMD:
    case OpFragmentMaskFetchAMD: return EFFECT_READS;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR: return extended_effect(ir, inst);
    default:
      if (node->flags & NODE_DECORATED && promises_not_to_wrap(ir, inst)) return EFFECT_GUARDED;
      if (node->op >= OP_GLSL) return glsl_effect(node->op - OP_GLSL);
      if (node->op >= OpRayQueryGetRayTMinKHR && node->op <= OpRayQueryGetIntersectionWorldToObjectKHR)
        return EFFECT_READS;
      return node->op == OpRayQueryGetIntersectionTypeKHR ? EFFECT_READS : effect_by_class(node->op);
  }
}
