#include "grammar/texel_access.h"

static const uint16_t texel_accesses[] = {
    [OpImageSampleImplicitLod] = TEXELS_IMPLICIT_LOD,
    [OpImageSampleExplicitLod] = TEXELS_EXPLICIT_LOD,
    [OpImageSampleDrefImplicitLod] = TEXELS_IMPLICIT_LOD | TEXELS_DREF,
    [OpImageSampleDrefExplicitLod] = TEXELS_EXPLICIT_LOD | TEXELS_DREF,
    [OpImageSampleProjImplicitLod] = TEXELS_IMPLICIT_LOD | TEXELS_PROJECTIVE,
    [OpImageSampleProjExplicitLod] = TEXELS_EXPLICIT_LOD | TEXELS_PROJECTIVE,
    [OpImageSampleProjDrefImplicitLod] = TEXELS_IMPLICIT_LOD | TEXELS_DREF | TEXELS_PROJECTIVE,
    [OpImageSampleProjDrefExplicitLod] = TEXELS_EXPLICIT_LOD | TEXELS_DREF | TEXELS_PROJECTIVE,
    [OpImageFetch] = TEXELS_FETCH,
    [OpImageGather] = TEXELS_GATHER,
    [OpImageDrefGather] = TEXELS_GATHER | TEXELS_DREF,
    [OpImageRead] = TEXELS_READ,
    [OpImageWrite] = TEXELS_WRITE,
    [OpImageSparseSampleImplicitLod] = TEXELS_IMPLICIT_LOD | TEXELS_SPARSE,
    [OpImageSparseSampleExplicitLod] = TEXELS_EXPLICIT_LOD | TEXELS_SPARSE,
    [OpImageSparseSampleDrefImplicitLod] = TEXELS_IMPLICIT_LOD | TEXELS_DREF | TEXELS_SPARSE,
    [OpImageSparseSampleDrefExplicitLod] = TEXELS_EXPLICIT_LOD | TEXELS_DREF | TEXELS_SPARSE,
    [OpImageSparseSampleProjImplicitLod] = TEXELS_IMPLICIT_LOD | TEXELS_PROJECTIVE | TEXELS_SPARSE,
    [OpImageSparseSampleProjExplicitLod] = TEXELS_EXPLICIT_LOD | TEXELS_PROJECTIVE | TEXELS_SPARSE,
    [OpImageSparseSampleProjDrefImplicitLod] = TEXELS_IMPLICIT_LOD | TEXELS_DREF | TEXELS_PROJECTIVE | TEXELS_SPARSE,
    [OpImageSparseSampleProjDrefExplicitLod] = TEXELS_EXPLICIT_LOD | TEXELS_DREF | TEXELS_PROJECTIVE | TEXELS_SPARSE,
    [OpImageSparseFetch] = TEXELS_FETCH | TEXELS_SPARSE,
    [OpImageSparseGather] = TEXELS_GATHER | TEXELS_SPARSE,
    [OpImageSparseDrefGather] = TEXELS_GATHER | TEXELS_DREF | TEXELS_SPARSE,
    [OpImageSparseRead] = TEXELS_READ | TEXELS_SPARSE,
};

uint32_t opcode_texel_access(uint32_t opcode) { return opcode < COUNT_OF(texel_accesses) ? texel_accesses[opcode] : 0; }

uint32_t opcode_of_texel_access(uint32_t access) {
  for (uint32_t opcode = 0; opcode < COUNT_OF(texel_accesses); opcode++)
    if (texel_accesses[opcode] == access) return opcode;
  return OpNop;
}
