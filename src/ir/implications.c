#include "ir/implications.h"

#include "ir/attributes.h"
#include "ir/operations.h"
#include "ir/types.h"

uint32_t decoration_implies(uint32_t decoration) {
  switch (decoration) {
    // clang-format off
    /* The input goes on to the next stage, or turns on shading per sample; the output is captured. */
    case DecorationPassthroughNV: case DecorationSample: case DecorationXfbBuffer: case DecorationXfbStride:
      return IMPLIES_USE | IMPLIES_WHOLE;
    /* The host, the runtime or another module finds it. */
    case DecorationHostAccessINTEL: case DecorationInitModeALTERA: case DecorationImplementInRegisterMapALTERA:
    case DecorationReferencedIndirectlyINTEL: case DecorationGlobalVariableOffsetINTEL:
    case DecorationVectorComputeCallableFunctionINTEL: case DecorationIOPipeStorageALTERA:
    case DecorationConditionalINTEL:
      return IMPLIES_USE | IMPLIES_WHOLE;
    /* Whether these are uses depends on their values: see has_using_decoration. */
    case DecorationBuiltIn: case DecorationLinkageAttributes:
      return IMPLIES_WHOLE;
    /* For reflection alone. */
    case DecorationCounterBuffer:
      return IMPLIES_WEAK_OPERANDS;
    /* Hints, promises and freedoms, which may be lost with their target. */
    case DecorationRelaxedPrecision: case DecorationNoContraction: case DecorationNonUniform:
    case DecorationFPFastMathMode: case DecorationNoSignedWrap: case DecorationNoUnsignedWrap: case DecorationUniform:
    case DecorationUniformId: case DecorationRestrict: case DecorationAliased: case DecorationRestrictPointer:
    case DecorationAliasedPointer: case DecorationConstant: case DecorationCoherent: case DecorationNonWritable:
    case DecorationNonReadable: case DecorationInvariant: case DecorationAlignment: case DecorationAlignmentId:
    case DecorationMaxByteOffset: case DecorationMaxByteOffsetId: case DecorationFuncParamAttr:
    case DecorationUserSemantic: case DecorationUserTypeGOOGLE: case DecorationAliasScopeINTEL:
    case DecorationNoAliasINTEL: case DecorationUTFEncodedKHR:
      return 0;
    /* Where a descriptor, a constant or a member is. The others stay in their places without it. */
    case DecorationSpecId: case DecorationBinding: case DecorationDescriptorSet: case DecorationInputAttachmentIndex:
    case DecorationBlock: case DecorationBufferBlock: case DecorationOffset: case DecorationOffsetIdEXT:
    case DecorationRowMajor: case DecorationColMajor: case DecorationArrayStride: case DecorationArrayStrideIdEXT:
    case DecorationMatrixStride:
      return 0;
    /* A layout that follows from the members. */
    case DecorationGLSLShared: case DecorationGLSLPacked: case DecorationCPacked: case DecorationMemberOffsetNV:
    case DecorationBankNV:
      return IMPLIES_WHOLE;
    /* How the variables of two stages meet. */
    case DecorationLocation: case DecorationComponent: case DecorationIndex: case DecorationStream:
    case DecorationNoPerspective: case DecorationFlat: case DecorationPatch: case DecorationCentroid:
    case DecorationExplicitInterpAMD: case DecorationOverrideCoverageNV: case DecorationViewportRelativeNV:
    case DecorationSecondaryViewportRelativeNV: case DecorationPerPrimitiveEXT: case DecorationPerViewNV:
    case DecorationPerTaskNV: case DecorationPerVertexKHR:
      return IMPLIES_WHOLE;
    /* What an instruction computes, or how memory is accessed. */
    case DecorationVolatile: case DecorationSaturatedConversion: case DecorationFPRoundingMode:
    case DecorationSaturatedToLargestFloat8NormalConversionEXT: case DecorationFPMaxErrorDecorationINTEL:
    case DecorationCooperativeMatrixTransposeEXT: case DecorationCacheControlLoadINTEL:
    case DecorationCacheControlStoreINTEL: case DecorationWeightTextureQCOM: case DecorationBlockMatchTextureQCOM:
    case DecorationBlockMatchSamplerQCOM: case DecorationHitObjectShaderRecordBufferNV:
    case DecorationHitObjectShaderRecordBufferEXT: case DecorationBindlessSamplerNV: case DecorationBindlessImageNV:
    case DecorationBoundSamplerNV: case DecorationBoundImageNV:
      return IMPLIES_WHOLE;
    /* The payloads of work graphs. */
    case DecorationNodeSharesPayloadLimitsWithAMDX: case DecorationNodeMaxPayloadsAMDX:
    case DecorationTrackFinishWritingAMDX: case DecorationPayloadNodeNameAMDX: case DecorationPayloadNodeBaseIndexAMDX:
    case DecorationPayloadNodeSparseArrayAMDX: case DecorationPayloadNodeArraySizeAMDX:
    case DecorationPayloadDispatchIndirectAMDX:
      return IMPLIES_WHOLE;
    /* How a function, a parameter or a variable is built for one kind of device. */
    case DecorationSIMTCallINTEL: case DecorationClobberINTEL: case DecorationSideEffectsINTEL:
    case DecorationVectorComputeVariableINTEL: case DecorationFuncParamIOKindINTEL:
    case DecorationVectorComputeFunctionINTEL: case DecorationStackCallINTEL: case DecorationFunctionRoundingModeINTEL:
    case DecorationFunctionDenormModeINTEL: case DecorationRegisterALTERA: case DecorationMemoryALTERA:
    case DecorationNumbanksALTERA: case DecorationBankwidthALTERA: case DecorationMaxPrivateCopiesALTERA:
    case DecorationSinglepumpALTERA: case DecorationDoublepumpALTERA: case DecorationMaxReplicatesALTERA:
    case DecorationSimpleDualPortALTERA: case DecorationMergeALTERA: case DecorationBankBitsALTERA:
    case DecorationForcePow2DepthALTERA: case DecorationStridesizeALTERA: case DecorationWordsizeALTERA:
    case DecorationTrueDualPortALTERA: case DecorationBurstCoalesceALTERA: case DecorationCacheSizeALTERA:
    case DecorationDontStaticallyCoalesceALTERA: case DecorationPrefetchALTERA: case DecorationStallEnableALTERA:
    case DecorationFuseLoopsInFunctionALTERA: case DecorationMathOpDSPModeALTERA:
    case DecorationInitiationIntervalALTERA: case DecorationMaxConcurrencyALTERA: case DecorationPipelineEnableALTERA:
    case DecorationBufferLocationALTERA: case DecorationFunctionFloatingPointModeINTEL:
    case DecorationSingleElementVectorINTEL: case DecorationMediaBlockIOINTEL: case DecorationStallFreeALTERA:
    case DecorationLatencyControlLabelALTERA: case DecorationLatencyControlConstraintALTERA:
    case DecorationConduitKernelArgumentALTERA: case DecorationRegisterMapKernelArgumentALTERA:
    case DecorationMMHostInterfaceAddressWidthALTERA: case DecorationMMHostInterfaceDataWidthALTERA:
    case DecorationMMHostInterfaceLatencyALTERA: case DecorationMMHostInterfaceReadWriteModeALTERA:
    case DecorationMMHostInterfaceMaxBurstALTERA: case DecorationMMHostInterfaceWaitRequestALTERA:
    case DecorationStableKernelArgumentALTERA: case DecorationIntrinsicSAMSUNG:
      return IMPLIES_WHOLE;
    // clang-format on
    default: return IMPLIES_EVERYTHING;
  }
}

uint32_t storage_class_implies(uint32_t storage_class) {
  switch (storage_class) {
    // clang-format off
    /* A node of a work graph declares its input record by such a variable. */
    case StorageClassNodePayloadAMDX:
      return IMPLIES_USE;
    /* OpTraceNV and OpExecuteCallableNV name no variable. */
    case StorageClassRayPayloadKHR: case StorageClassIncomingRayPayloadKHR: case StorageClassCallableDataKHR:
    case StorageClassIncomingCallableDataKHR:
      return IMPLIES_NV_LOCATION;
    /* The next stage reads it, or another block that shares the memory. */
    case StorageClassOutput: case StorageClassWorkgroup:
      return IMPLIES_VISIBLE_START;
    /* Only instructions use these. */
    case StorageClassUniformConstant: case StorageClassInput: case StorageClassUniform: case StorageClassCrossWorkgroup:
    case StorageClassPrivate: case StorageClassFunction: case StorageClassGeneric: case StorageClassPushConstant:
    case StorageClassAtomicCounter: case StorageClassImage: case StorageClassStorageBuffer:
    case StorageClassTileImageEXT: case StorageClassTileAttachmentQCOM: case StorageClassHitAttributeKHR:
    case StorageClassShaderRecordBufferKHR: case StorageClassPhysicalStorageBuffer:
    case StorageClassHitObjectAttributeNV: case StorageClassTaskPayloadWorkgroupEXT:
    case StorageClassHitObjectAttributeEXT: case StorageClassCodeSectionINTEL: case StorageClassDeviceOnlyALTERA:
    case StorageClassHostOnlyALTERA:
      return 0;
    // clang-format on
    default: return IMPLIES_EVERYTHING;
  }
}

uint32_t mode_implies(uint32_t mode) {
  switch (mode) {
    // clang-format off
    /* These are about variables that a decoration or a storage class already keeps. */
    case ExecutionModeXfb: case ExecutionModeCoalescingAMDX: case ExecutionModeSharesInputWithAMDX:
    /* These are about what a shader writes, if it does. */
    case ExecutionModeDepthReplacing: case ExecutionModeDepthGreater: case ExecutionModeDepthLess:
    case ExecutionModeDepthUnchanged: case ExecutionModeOutputVertices: case ExecutionModeOutputPoints:
    case ExecutionModeOutputLineStrip: case ExecutionModeOutputTriangleStrip: case ExecutionModeStencilRefReplacingEXT:
    case ExecutionModeStencilRefUnchangedFrontAMD: case ExecutionModeStencilRefGreaterFrontAMD:
    case ExecutionModeStencilRefLessFrontAMD: case ExecutionModeStencilRefUnchangedBackAMD:
    case ExecutionModeStencilRefGreaterBackAMD: case ExecutionModeStencilRefLessBackAMD:
    case ExecutionModeOutputLinesEXT: case ExecutionModeOutputPrimitivesEXT: case ExecutionModeOutputTrianglesEXT:
    /* These name no variable. */
    case ExecutionModeInvocations: case ExecutionModeSpacingEqual: case ExecutionModeSpacingFractionalEven:
    case ExecutionModeSpacingFractionalOdd: case ExecutionModeVertexOrderCw: case ExecutionModeVertexOrderCcw:
    case ExecutionModePixelCenterInteger: case ExecutionModeOriginUpperLeft: case ExecutionModeOriginLowerLeft:
    case ExecutionModeEarlyFragmentTests: case ExecutionModePointMode: case ExecutionModeLocalSize:
    case ExecutionModeLocalSizeHint: case ExecutionModeInputPoints: case ExecutionModeInputLines:
    case ExecutionModeInputLinesAdjacency: case ExecutionModeTriangles: case ExecutionModeInputTrianglesAdjacency:
    case ExecutionModeQuads: case ExecutionModeIsolines: case ExecutionModeVecTypeHint:
    case ExecutionModeContractionOff: case ExecutionModeInitializer: case ExecutionModeFinalizer:
    case ExecutionModeSubgroupSize: case ExecutionModeSubgroupsPerWorkgroup: case ExecutionModeSubgroupsPerWorkgroupId:
    case ExecutionModeLocalSizeId: case ExecutionModeLocalSizeHintId:
    case ExecutionModeNonCoherentColorAttachmentReadEXT: case ExecutionModeNonCoherentDepthAttachmentReadEXT:
    case ExecutionModeNonCoherentStencilAttachmentReadEXT: case ExecutionModeSubgroupUniformControlFlowKHR:
    case ExecutionModePostDepthCoverage: case ExecutionModeDenormPreserve: case ExecutionModeDenormFlushToZero:
    case ExecutionModeSignedZeroInfNanPreserve: case ExecutionModeRoundingModeRTE: case ExecutionModeRoundingModeRTZ:
    case ExecutionModeNonCoherentTileAttachmentReadQCOM: case ExecutionModeTileShadingRateQCOM:
    case ExecutionModeEarlyAndLateFragmentTestsAMD: case ExecutionModeIsApiEntryAMDX:
    case ExecutionModeMaxNodeRecursionAMDX: case ExecutionModeStaticNumWorkgroupsAMDX:
    case ExecutionModeShaderIndexAMDX: case ExecutionModeMaxNumWorkgroupsAMDX: case ExecutionModeQuadDerivativesKHR:
    case ExecutionModeRequireFullQuadsKHR: case ExecutionModeArithmeticPoisonKHR:
    case ExecutionModeDerivativeGroupQuadsKHR: case ExecutionModeDerivativeGroupLinearKHR:
    case ExecutionModePixelInterlockOrderedEXT: case ExecutionModePixelInterlockUnorderedEXT:
    case ExecutionModeSampleInterlockOrderedEXT: case ExecutionModeSampleInterlockUnorderedEXT:
    case ExecutionModeShadingRateInterlockOrderedEXT: case ExecutionModeShadingRateInterlockUnorderedEXT:
    case ExecutionModeShader64BitIndexingEXT: case ExecutionModeSharedLocalMemorySizeINTEL:
    case ExecutionModeRoundingModeRTPINTEL: case ExecutionModeRoundingModeRTNINTEL:
    case ExecutionModeFloatingPointModeALTINTEL: case ExecutionModeFloatingPointModeIEEEINTEL:
    case ExecutionModeMaxWorkgroupSizeINTEL: case ExecutionModeMaxWorkDimINTEL: case ExecutionModeNoGlobalOffsetINTEL:
    case ExecutionModeNumSIMDWorkitemsINTEL: case ExecutionModeSchedulerTargetFmaxMhzINTEL:
    case ExecutionModeMaximallyReconvergesKHR: case ExecutionModeFPFastMathDefault:
    case ExecutionModeOpacityMicromapIdKHR: case ExecutionModeStreamingInterfaceINTEL:
    case ExecutionModeRegisterMapInterfaceINTEL: case ExecutionModeNamedBarrierCountINTEL:
    case ExecutionModeMaximumRegistersINTEL: case ExecutionModeMaximumRegistersIdINTEL:
    case ExecutionModeNamedMaximumRegistersINTEL:
      return 0;
    // clang-format on
    default: return IMPLIES_EVERYTHING;
  }
}

uint32_t implications_of_decorations(const Ir *ir, Ref target) {
  uint32_t implications = 0;
  ir_each_attribute (ir, each, target)
    if (ir_attribute_member(ir, each) == NO_MEMBER && ir_attribute_decoration(ir, each) != NO_DECORATION)
      implications |= decoration_implies((uint32_t)ir_attribute_decoration(ir, each));
  return implications;
}

static uint32_t linkage_type(const Ir *ir, Ref decoration) {
  return ir_literal(ir, decoration, ir_literals(ir, decoration).count - 1);
}

/* Its members' decorations count too. */
static bool has_using_decoration(const Ir *ir, Ref target) {
  if (!ir_has_flag(ir, target, NODE_DECORATED)) return false;
  ir_each_attribute (ir, each, target) {
    int32_t decoration = ir_attribute_decoration(ir, each);
    if (decoration == NO_DECORATION) continue;
    uint32_t value = ir_attribute_value(ir, each);
    /* These two built-ins turn on shading per sample. */
    if (decoration == DecorationBuiltIn && (value == BuiltInSampleId || value == BuiltInSamplePosition)) return true;
    if (decoration == DecorationLinkageAttributes && linkage_type(ir, each) != LinkageTypeImport) return true;
    if (decoration_implies((uint32_t)decoration) & IMPLIES_USE) return true;
  }
  return false;
}

bool ir_has_hidden_use(const Ir *ir, Ref ref) {
  if (has_using_decoration(ir, ref)) return true;
  if (!op_has(ir_op(ir, ref), OP_DECLARES)) return false;
  bool is_typed = ir_op(ir, ref) == OpVariable;
  uint32_t storage_class = ir_storage_class(ir, ref), implications = storage_class_implies(storage_class);
  Ref block = is_typed ? ir_pointee(ir, ref) : untyped_variable_data_type(ir, ref);
  Ref initializer = is_typed ? variable_initializer(ir, ref) : untyped_variable_initializer(ir, ref);
  while (ir_is_array_type(ir, block)) block = array_type_element(ir, block);
  if (implications & IMPLIES_NV_LOCATION) return ir_has_capability(ir, CapabilityRayTracingNV);
  if (implications & IMPLIES_VISIBLE_START && initializer &&
      (storage_class == StorageClassOutput || ir_has_flag(ir, block, NODE_BLOCK)))
    return true;
  bool meets_a_stage = storage_class == StorageClassInput || storage_class == StorageClassOutput;
  return implications & IMPLIES_USE || (meets_a_stage && has_using_decoration(ir, block));
}

bool ir_modes_use_interfaces(const Ir *ir) {
  ir_each (ir, mode, ir->modes)
    if (mode_implies(mode_kind(ir, mode)) & IMPLIES_USE) return true;
  return false;
}

bool ir_is_replaceable(const Ir *ir, Ref ref) {
  Ref linkage = ir->has_linkage ? ir_find_decoration(ir, ref, NO_MEMBER, DecorationLinkageAttributes) : 0;
  return linkage && linkage_type(ir, linkage) == LinkageTypeWeakAMD;
}
