/* The families of rules on operations, and what they share. Each function checks the instruction in hand. One that
 * returns a bool may be given any instruction, and says whether it was of its family. */
#ifndef SPRY_VAL_OPERATIONS_FAMILIES_H
#define SPRY_VAL_OPERATIONS_FAMILIES_H

#include "val/operations/scopes.h"

/* The words of a cooperative matrix type. The NV type has no use. */
enum { MATRIX_SCOPE = 3, MATRIX_ROWS, MATRIX_COLUMNS, MATRIX_USE };

typedef struct OperationState {
  Map homogeneous_structs;      /* those known to have one member type */
  Map processed_textures;       /* variables that QCOM image processing reads */
  Vec(const Inst *) mesh_sizes; /* each OpSetMeshOutputsEXT */
  Map kernel_names;             /* for clspv: an entry point's function and the hash of its name */
  uint32_t handle_width;        /* of bindless images and samplers */
} OperationState;

static inline OperationState *operation_state(Validator *v) {
  if (!v->operations) v->operations = arena_new(v->arena, OperationState);
  return v->operations;
}

/* A few rules that established tools have never enforced apply only to a module that is meant for a driver.
 * docs/validator.md lists them. */
static inline bool has_client(const Validator *v) { return v->target->client != CLIENT_NONE; }

/* Core opcodes. */
void val_check_arithmetic(Validator *v, const Inst *inst); /* bit, relational and derivative ones too */
void val_check_conversion(Validator *v, const Inst *inst);
void val_check_composite(Validator *v, const Inst *inst);
void val_check_image(Validator *v, const Inst *inst);
void val_check_atomic(Validator *v, const Inst *inst);
void val_check_barrier(Validator *v, const Inst *inst);
void val_check_image_type(Validator *v, const Inst *inst);
void val_check_sampled_image_type(Validator *v, const Inst *inst);
void val_check_texel_pointer(Validator *v, const Inst *inst);

bool val_check_arithmetic_extension(Validator *v, const Inst *inst);
bool val_check_conversion_extension(Validator *v, const Inst *inst);
bool val_check_image_extension(Validator *v, const Inst *inst);
bool val_check_group(Validator *v, const Inst *inst);
bool val_check_kernel(Validator *v, const Inst *inst);
bool val_check_ray(Validator *v, const Inst *inst);
bool val_check_cooperative_matrix(Validator *v, const Inst *inst);
bool val_check_cooperative_vector(Validator *v, const Inst *inst);
bool val_check_tensor(Validator *v, const Inst *inst);
bool val_check_miscellaneous(Validator *v, const Inst *inst);

/* Extended instruction sets. */
void val_check_glsl(Validator *v, const Inst *inst);
/* Whether its only rule is that the result and all operands are of one type, which may be made of 32-bit floats. */
bool val_glsl_keeps_float_type(uint32_t number);
void val_check_amd(Validator *v, const Inst *inst);
void val_check_opencl(Validator *v, const Inst *inst);
void val_check_clspv_import(Validator *v, const Inst *inst);
void val_check_clspv(Validator *v, const Inst *inst);

/* For any instruction, in a module with types that only some instructions may touch. */
void val_check_restricted_types(Validator *v, const Inst *inst);

/* Once for the module. */
void val_check_mesh_sizes(Validator *v);
void val_check_processed_textures(Validator *v);

/* Shared rules. */
void val_require_derivatives(Validator *v);
void val_expect_64_bits(Validator *v, uint32_t word); /* unsigned, whole or in two halves */
void val_check_replicate(Validator *v);
/* No operand in this range of words may come from OpSampledImage. */
void val_refuse_sampled_images(Validator *v, const Inst *inst, uint32_t first_word, uint32_t end);
/* If this one does, it must be made in the same block. */
void val_require_local_sampled_image(Validator *v, uint32_t id);
/* The operand must name a function; gives its OpTypeFunction. */
const Shape *val_function_operand(Validator *v, uint32_t word);
static inline const Shape *parameter_type(const Validator *v, const Shape *function_type, uint32_t parameter) {
  return val_type(v, inst_word(function_type->inst, 3 + parameter));
}
/* `swapped` compares rows with columns. Uses are not compared. */
void val_require_same_matrix_size(Validator *v, const Shape *a, const Shape *b, bool swapped);
void val_check_matrix_use_change(Validator *v, const Shape *result, const Shape *source);

#endif
