/* What Vulkan and OpenCL ask of each built-in. */
#ifndef SPRY_VAL_BUILTIN_TABLE_H
#define SPRY_VAL_BUILTIN_TABLE_H

#include "val/validator.h"

enum { BUILT_IN_INPUT = 1, BUILT_IN_OUTPUT = 2, BUILT_IN_HEAP = 4 };

enum {
  PER_VERTEX = 1,    /* as a variable, it may be an array of its type */
  PER_PRIMITIVE = 2, /* the same, in a mesh shader */
  NOT_A_MEMBER = 4,
  IN_ANY_BLOCK = 8, /* compilers put it in the per-vertex block of stages that cannot use it */
};

typedef struct BuiltInType {
  uint8_t scalar, components; /* SCALAR_ bits; 0 for any type */
  uint8_t columns;            /* 0 unless it is a matrix */
  uint8_t arrays, length;     /* a length of 0 means any */
  bool any_width;             /* else 32 bits */
} BuiltInType;

/* Each `vuid` here is the number in VUID-Name-Name-number. */
typedef struct Limit {
  uint32_t allowed;
  uint16_t vuid;
} Limit;

typedef struct BuiltInRule {
  uint16_t built_in;
  Limit models, storage;
  BuiltInType type;
  uint16_t type_vuid;
  uint8_t flags;
} BuiltInRule;

typedef enum Need {
  NEED_STORAGE,               /* where a function uses it */
  NEED_MODE,                  /* where a function uses it, or for a mesh shader where it is listed */
  NEED_DECORATION,            /* and the rest: where it is listed */
  NEED_TYPE,                  /* an array of its type, or a member of a block */
  NEED_PRIMITIVE_COUNT,       /* as a variable, it has an element for each primitive */
  NEED_BLOCK_PRIMITIVE_COUNT, /* as a member, its variable has */
} Need;

/* A further rule, in some stages. */
typedef struct StageRule {
  uint16_t built_in;
  uint32_t models;
  uint8_t need;
  uint16_t value, vuid;
} StageRule;

typedef struct StageRules {
  const StageRule *first, *end;
} StageRules;

/* NULL where the environment says nothing of it. */
const BuiltInRule *vulkan_built_in(uint32_t built_in);
const BuiltInRule *opencl_built_in(uint32_t built_in);
StageRules vulkan_stage_rules(uint32_t built_in);

#endif
