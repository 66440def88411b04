/* What a program needs to know of a module to build pipelines from it. The module need not be valid. */
#ifndef SPRY_REFLECT_REFLECT_H
#define SPRY_REFLECT_REFLECT_H

#include "base/keep.h"
#include "binary/type_layout.h"

/* Where a reflected thing stands in the index. It lasts as long as the arena. */
typedef struct Declared {
  const Inst *variable;
  const TypeLayout *type; /* of an input or output, without the array that has an element for each vertex */
} Declared;

/* Each public struct of these three kinds is the start of one of these. */
typedef struct ReflectedDescriptor {
  SpryDescriptor shown;
  Declared declared;
} ReflectedDescriptor;

typedef struct ReflectedPushConstants {
  SpryPushConstants shown;
  Declared declared;
} ReflectedPushConstants;

typedef struct ReflectedStageVariable {
  SpryStageVariable shown;
  Declared declared;
} ReflectedStageVariable;

#define declared_of(Type, public_struct) (&((const Type *)(public_struct))->declared)

static inline uint32_t first_interface_word(const Inst *entry) { return 3 + string_word_count(inst_string(entry, 3)); }

/* Entry points come in the module's order. Adds a warning for each resource that Vulkan could not bind. */
const SpryReflection *reflect_module(Job *job, Arena *arena, Keep *keep, const Index *index);

#endif
