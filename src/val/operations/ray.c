/* Ray tracing, ray queries and hit objects. */
#include "val/core.h"
#include "val/operations/families.h"
#include "val/operations/signature.h"

#define TRACING ONLY_IN(MODEL_RAY_GENERATION | MODEL_CLOSEST_HIT | MODEL_MISS)
#define CALLING ONLY_IN(MODEL_RAY_GENERATION | MODEL_CLOSEST_HIT | MODEL_MISS | MODEL_CALLABLE)
#define REORDERING ONLY_IN(MODEL_RAY_GENERATION)
#define FETCHING ONLY_IN(MODEL_RAY_GENERATION | MODEL_MESH | MODEL_GL_COMPUTE)

#define SCENE TYPE(OpTypeAccelerationStructureKHR)
#define QUERY (POINTER | TYPE(OpTypeRayQueryKHR))
#define HIT_NV (POINTER | TYPE(OpTypeHitObjectNV))
#define HIT (POINTER | TYPE(OpTypeHitObjectEXT))
#define POINT F32_VECTOR(3)
#define TRANSFORM (FORM_MATRIX | OF_FLOAT | BITS(32))
#define INTERSECTION QUERY, I32 | CONSTANT
#define RAY POINT, F32, POINT, F32                /* origin, Tmin, direction, Tmax */
#define TRACE SCENE, I32, I32, I32, I32, I32, RAY /* flags, cull mask, SBT offset and stride, miss index */
#define PRIMITIVE SCENE, I32, I32, I32, U32       /* instance, primitive, geometry, hit kind */
#define REORDER_HINT I32, I32 | PRESENT

static const Pattern query_signatures[][9] = {
    {OpRayQueryInitializeKHR, QUERY, SCENE, I32, I32, RAY},
    {OpRayQueryTerminateKHR, QUERY},
    {OpRayQueryGenerateIntersectionKHR, QUERY, F32},
    {OpRayQueryConfirmIntersectionKHR, QUERY},
    {OpRayQueryProceedKHR, BOOL, QUERY},
    {OpRayQueryGetRayTMinKHR, F32, QUERY},
    {OpRayQueryGetRayFlagsKHR, I32, QUERY},
    {OpRayQueryGetWorldRayDirectionKHR, POINT, QUERY},
    {OpRayQueryGetWorldRayOriginKHR, POINT, QUERY},
    {OpRayQueryGetIntersectionCandidateAABBOpaqueKHR, BOOL, QUERY},
    {OpRayQueryGetIntersectionTypeKHR, I32, INTERSECTION},
    {OpRayQueryGetIntersectionTKHR, F32, INTERSECTION},
    {OpRayQueryGetIntersectionInstanceCustomIndexKHR, I32, INTERSECTION},
    {OpRayQueryGetIntersectionInstanceIdKHR, I32, INTERSECTION},
    {OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR, I32, INTERSECTION},
    {OpRayQueryGetIntersectionGeometryIndexKHR, I32, INTERSECTION},
    {OpRayQueryGetIntersectionPrimitiveIndexKHR, I32, INTERSECTION},
    {OpRayQueryGetIntersectionBarycentricsKHR, F32_VECTOR(2), INTERSECTION},
    {OpRayQueryGetIntersectionFrontFaceKHR, BOOL, INTERSECTION},
    {OpRayQueryGetIntersectionObjectRayDirectionKHR, POINT, INTERSECTION},
    {OpRayQueryGetIntersectionObjectRayOriginKHR, POINT, INTERSECTION},
    {OpRayQueryGetIntersectionObjectToWorldKHR, TRANSFORM, INTERSECTION},
    {OpRayQueryGetIntersectionWorldToObjectKHR, TRANSFORM, INTERSECTION},
    {OpRayQueryGetIntersectionTriangleVertexPositionsKHR, ARRAY_OF(3) | POINT, INTERSECTION},
    {OpRayQueryGetIntersectionClusterIdNV, I32, INTERSECTION},
    {OpRayQueryGetIntersectionSpherePositionNV, POINT, INTERSECTION},
    {OpRayQueryGetIntersectionSphereRadiusNV, F32, INTERSECTION},
    {OpRayQueryGetIntersectionLSSPositionsNV, ARRAY_OF(2) | POINT, INTERSECTION},
    {OpRayQueryGetIntersectionLSSRadiiNV, ARRAY_OF(2) | F32, INTERSECTION},
    {OpRayQueryGetIntersectionLSSHitValueNV, F32, INTERSECTION},
    {OpRayQueryIsSphereHitNV, BOOL, INTERSECTION},
    {OpRayQueryIsLSSHitNV, BOOL, INTERSECTION},
};

/* Each of these has one POINTER, which is a payload variable. */
static const Pattern payload_signatures[][16] = {
    {OpTraceRayKHR | TRACING, TRACE, POINTER},
    {OpTraceRayMotionNV | TRACING, TRACE, F32, POINTER},
    {OpHitObjectTraceRayNV | TRACING, HIT_NV, TRACE, POINTER},
    {OpHitObjectTraceRayMotionNV | TRACING, HIT_NV, TRACE, F32, POINTER},
    {OpHitObjectExecuteShaderNV | TRACING, HIT_NV, POINTER},
    {OpHitObjectTraceRayEXT | TRACING, HIT, TRACE, POINTER},
    {OpHitObjectTraceRayMotionEXT | TRACING, HIT, TRACE, F32, POINTER},
    {OpHitObjectExecuteShaderEXT | TRACING, HIT, POINTER},
    {OpHitObjectReorderExecuteShaderEXT | REORDERING, HIT, POINTER, REORDER_HINT},
    {OpHitObjectTraceReorderExecuteEXT | REORDERING, HIT, TRACE, POINTER, REORDER_HINT},
    {OpHitObjectTraceMotionReorderExecuteEXT | REORDERING, HIT, TRACE, F32, POINTER, REORDER_HINT},
};

/* Here it is a variable for a hit object's attributes. */
static const Pattern attribute_signatures[][15] = {
    {OpHitObjectRecordHitNV | TRACING, HIT_NV, PRIMITIVE, I32, I32, RAY, POINTER},
    {OpHitObjectRecordHitMotionNV | TRACING, HIT_NV, PRIMITIVE, I32, I32, RAY, F32, POINTER},
    {OpHitObjectRecordHitWithIndexNV | TRACING, HIT_NV, PRIMITIVE, U32, RAY, POINTER},
    {OpHitObjectRecordHitWithIndexMotionNV | TRACING, HIT_NV, PRIMITIVE, U32, RAY, F32, POINTER},
    {OpHitObjectGetAttributesNV | TRACING, HIT_NV, POINTER},
    {OpHitObjectRecordFromQueryEXT | TRACING, HIT, QUERY, I32, POINTER, U32},
    {OpHitObjectGetAttributesEXT | TRACING, HIT, POINTER},
};

#define GETTERS(name, result) \
  {name##NV | TRACING, (result), HIT_NV}, { name##EXT | TRACING, (result), HIT }

static const Pattern signatures[][13] = {
    {OpExecuteCallableKHR | CALLING, U32, POINTER},
    {OpReportIntersectionKHR | ONLY_IN(MODEL_INTERSECTION), BOOL, F32, U32},
    {OpIgnoreIntersectionKHR | ONLY_IN(MODEL_ANY_HIT)},
    {OpTerminateRayKHR | ONLY_IN(MODEL_ANY_HIT)},
    {OpTraceNV | TRACING, TRACE, I32},
    {OpTraceMotionNV | TRACING, TRACE, F32},
    {OpExecuteCallableNV | CALLING, I32, I32},
    {OpIgnoreIntersectionNV | ONLY_IN(MODEL_ANY_HIT)},
    {OpTerminateRayNV | ONLY_IN(MODEL_ANY_HIT)},
    {OpFetchMicroTriangleVertexPositionNV | FETCHING, POINT, SCENE, I32, I32, I32, VECTOR_OF(2) | OF_INT},
    {OpFetchMicroTriangleVertexBarycentricNV | FETCHING, F32_VECTOR(2), SCENE, I32, I32, I32, VECTOR_OF(2) | OF_INT},

    {OpHitObjectRecordEmptyNV | TRACING, HIT_NV},
    {OpHitObjectRecordMissNV | TRACING, HIT_NV, U32, RAY},
    {OpHitObjectRecordMissMotionNV | TRACING, HIT_NV, U32, RAY, F32},
    {OpReorderThreadWithHitObjectNV | REORDERING, HIT_NV, REORDER_HINT},
    {OpReorderThreadWithHintNV | REORDERING, REORDER_HINT},
    {OpHitObjectGetClusterIdNV | TRACING, I32, HIT_NV},
    {OpHitObjectGetSpherePositionNV | TRACING, POINT, HIT_NV},
    {OpHitObjectGetSphereRadiusNV | TRACING, F32, HIT_NV},
    {OpHitObjectGetLSSPositionsNV | TRACING, ARRAY_OF(2) | POINT, HIT_NV},
    {OpHitObjectGetLSSRadiiNV | TRACING, ARRAY_OF(2) | F32, HIT_NV},
    {OpHitObjectIsSphereHitNV | TRACING, BOOL, HIT_NV},
    {OpHitObjectIsLSSHitNV | TRACING, BOOL, HIT_NV},

    {OpHitObjectRecordEmptyEXT | TRACING, HIT},
    {OpHitObjectRecordMissEXT | TRACING, HIT, I32, U32, RAY},
    {OpHitObjectRecordMissMotionEXT | TRACING, HIT, I32, U32, RAY, F32},
    {OpReorderThreadWithHitObjectEXT | REORDERING, HIT, REORDER_HINT},
    {OpReorderThreadWithHintEXT | REORDERING, REORDER_HINT},
    {OpHitObjectSetShaderBindingTableRecordIndexEXT | TRACING, HIT, I32},
    {OpHitObjectGetIntersectionTriangleVertexPositionsEXT | TRACING, ARRAY_OF(3) | POINT, HIT},
    {OpHitObjectGetRayFlagsEXT | TRACING, I32, HIT},

    GETTERS(OpHitObjectGetWorldToObject, TRANSFORM),
    GETTERS(OpHitObjectGetObjectToWorld, TRANSFORM),
    GETTERS(OpHitObjectGetObjectRayDirection, POINT),
    GETTERS(OpHitObjectGetObjectRayOrigin, POINT),
    GETTERS(OpHitObjectGetWorldRayDirection, POINT),
    GETTERS(OpHitObjectGetWorldRayOrigin, POINT),
    GETTERS(OpHitObjectGetShaderRecordBufferHandle, I32_VECTOR(2)),
    GETTERS(OpHitObjectGetShaderBindingTableRecordIndex, I32),
    GETTERS(OpHitObjectGetHitKind, I32),
    GETTERS(OpHitObjectGetPrimitiveIndex, I32),
    GETTERS(OpHitObjectGetGeometryIndex, I32),
    GETTERS(OpHitObjectGetInstanceId, I32),
    GETTERS(OpHitObjectGetInstanceCustomIndex, I32),
    GETTERS(OpHitObjectGetCurrentTime, F32),
    GETTERS(OpHitObjectGetRayTMax, F32),
    GETTERS(OpHitObjectGetRayTMin, F32),
    GETTERS(OpHitObjectIsEmpty, BOOL),
    GETTERS(OpHitObjectIsHit, BOOL),
    GETTERS(OpHitObjectIsMiss, BOOL),
};

/* The last pointer among the operands. */
static void check_variable(Validator *v, uint32_t storage, uint32_t other_storage) {
  uint32_t word = v->inst->word_count - 1u;
  while (operand_type(v, word)->form != FORM_POINTER) word--;
  val_expect_storage(v, word, NULL, (const uint32_t[]){storage, other_storage}, storage == other_storage ? 1 : 2);
  require_operand(v, word, val_global(v, v->inst->words[word]), "a variable itself");
}

static void check_flags(Validator *v, uint32_t word) {
  uint64_t flags = 0;
  val_constant(v, v->inst->words[word], &flags);
  val_require(v, !(flags & RayFlagsForceOpacityMicromap2StateKHR) || val_has(v, CapabilityRayTracingOpacityMicromapKHR),
              NULL, "the ForceOpacityMicromap2StateKHR ray flag needs the RayTracingOpacityMicromapKHR capability");
}

bool val_check_ray(Validator *v, const Inst *inst) {
  if (LISTED_SIGNATURE(v, payload_signatures)) {
    check_variable(v, StorageClassRayPayloadKHR, StorageClassIncomingRayPayloadKHR);
  } else if (LISTED_SIGNATURE(v, attribute_signatures)) {
    bool nv = operand_type(v, 1)->element->opcode == OpTypeHitObjectNV;
    uint32_t storage = nv ? StorageClassHitObjectAttributeNV : StorageClassHitObjectAttributeEXT;
    check_variable(v, storage, storage);
  } else if (!LISTED_SIGNATURE(v, query_signatures) && !LISTED_SIGNATURE(v, signatures)) {
    return false;
  }
  const Shape *result = result_type(v);
  require_operand(v, 1, result->form != FORM_MATRIX || (result->count == 4 && result->element->count == 3),
                  "a matrix of 4 columns and 3 rows");
  if (inst->opcode == OpExecuteCallableKHR)
    check_variable(v, StorageClassCallableDataKHR, StorageClassIncomingCallableDataKHR);
  if (v->target->client == CLIENT_VULKAN && opcode_repacks_invocations(inst->opcode))
    val_require(v, !val_reconverges_maximally(v, v->function), RUNTIME("MaximallyReconvergesKHR-09565"),
                "an entry point with MaximallyReconvergesKHR cannot use an instruction that repacks invocations");
  if (inst->opcode == OpTraceRayKHR) check_flags(v, 2);
  if (inst->opcode == OpRayQueryInitializeKHR) check_flags(v, 3);
  return true;
}
