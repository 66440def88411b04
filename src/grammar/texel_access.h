/* How each core image instruction reaches texels. */
#ifndef SPRY_GRAMMAR_TEXEL_ACCESS_H
#define SPRY_GRAMMAR_TEXEL_ACCESS_H

#include "grammar/grammar.h"

enum {
  TEXELS_IMPLICIT_LOD = 1 << 0,
  TEXELS_EXPLICIT_LOD = 1 << 1,
  TEXELS_GATHER = 1 << 2,
  TEXELS_FETCH = 1 << 3,
  TEXELS_READ = 1 << 4,
  TEXELS_WRITE = 1 << 5,
  /* These come on top of one of the above. */
  TEXELS_DREF = 1 << 6,
  TEXELS_PROJECTIVE = 1 << 7,
  TEXELS_SPARSE = 1 << 8,
  TEXELS_WITH_SAMPLER = TEXELS_IMPLICIT_LOD | TEXELS_EXPLICIT_LOD | TEXELS_GATHER,
};

/* 0 for any other opcode. */
uint32_t opcode_texel_access(uint32_t opcode);
/* The opcode with exactly that access, or OpNop. */
uint32_t opcode_of_texel_access(uint32_t access);

static inline bool opcode_has_implicit_lod(uint32_t opcode) {
  return opcode_texel_access(opcode) & TEXELS_IMPLICIT_LOD;
}

#endif
