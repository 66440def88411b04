/* How the shape of a type is made. */
#ifndef SPRY_VAL_SHAPES_H
#define SPRY_VAL_SHAPES_H

#include "val/core.h"

/* A pointer that is declared forward has its shape before the scan gets to it. */
static ALWAYS_INLINE Shape *shape_for(Validator *v, const Inst *inst, Facts *facts) {
  if (UNLIKELY(facts->role == ROLE_TYPE)) return v->types.items[facts->slot];
  Shape *shape = arena_array(v->arena, Shape, 1);
  *shape = v->no_shape;
  shape->inst = inst;
  shape->id = inst->id;
  shape->opcode = inst->opcode;
  *facts = (Facts){&v->no_shape, .role = ROLE_TYPE, .slot = v->types.count};
  vec_push(v->arena, v->types, shape);
  return shape;
}

static ALWAYS_INLINE void make_scalar(Shape *shape, uint32_t scalar, uint32_t width, uint32_t holds) {
  shape->form = FORM_SCALAR;
  shape->scalar = (uint16_t)scalar;
  shape->width = width;
  shape->count = 1;
  shape->holds = holds;
}

static ALWAYS_INLINE void make_container(Shape *shape, const Shape *element, uint32_t form, uint32_t count,
                                         uint32_t holds) {
  shape->form = (uint16_t)form;
  shape->element = element;
  shape->count = count;
  shape->holds = element->holds | holds;
  if (form & (FORM_ANY_ARRAY | FORM_OTHER)) return;
  shape->scalar = element->scalar;
  shape->width = element->width;
  shape->encoding = element->encoding;
}

static ALWAYS_INLINE void make_void(Shape *shape) {
  shape->form = FORM_VOID;
  shape->holds = HOLDS_NO_NULL;
}

static ALWAYS_INLINE void make_function_type(Shape *shape, const Shape *result) {
  make_container(shape, result, FORM_OTHER, shape->inst->word_count - 3u, 0);
  shape->holds = HOLDS_NO_NULL;
}

static ALWAYS_INLINE void make_pointer(Shape *shape) {
  shape->form = FORM_POINTER;
  shape->storage = shape->inst->words[2];
  shape->holds = shape->storage == StorageClassPhysicalStorageBuffer ? HOLDS_PHYSICAL_POINTER : HOLDS_LOGICAL_POINTER;
  if (shape->storage == StorageClassPhysicalStorageBuffer) shape->holds |= HOLDS_NO_NULL;
  if (shape->opcode == OpTypeUntypedPointerKHR) shape->holds |= HOLDS_UNTYPED_POINTER;
}

/* types.c. Fails if a type that may not be repeated has been declared before. */
void compare_with_earlier_types(Validator *v, const Inst *inst);

/* A type whose bit in a small filter is still clear is new. Most modules never need more than that. */
static inline void require_unique_type(Validator *v, const Inst *inst) {
  uint32_t hash = inst->words[0];
  for (uint32_t word = 2; word < inst->word_count; word++) hash = hash * 37 + inst->words[word];
  if (!bits_add(v->type_filter, hash * 0x9E3779B1u >> 22)) compare_with_earlier_types(v, inst);
}

#endif
